"use strict";
// This runs after the sections' scripts, and gives the controls that they made their common behaviour.

for (const select of document.querySelectorAll("select[id]")) {
  const options = [...select.options];
  select.addEventListener("input", () => view.set({ [select.id]: select.selectedOptions[0].text }, select));
  view.follow(() => {
    const wanted = options.find(({ text }) => text === view.get(select.id)) ?? options.find((each) => each.defaultSelected) ?? options[0];
    if (!wanted || wanted.selected) return;
    wanted.selected = true;
    select.dispatchEvent(new Event("change"));
  });
}

for (const details of document.querySelectorAll("details[id]")) {
  const usual = details.open, isTurned = () => view.get(details.id) !== null;
  view.follow(() => { details.open = usual !== isTurned(); });
  details.ontoggle = () => {
    if (details.open === (usual !== isTurned())) return;
    view.set({ [details.id]: details.open === usual ? null : details.open ? "open" : "closed" }, details);
  };
}

// A table that needs no script carries its own CSV if that has more digits than its cells, and is otherwise saved as it reads.
for (const place of document.querySelectorAll("[data-saved-as]")) {
  const cells = () => [...place.querySelectorAll("tr")].map((row) => [...row.cells].map((cell) => cell.innerText.trim()));
  const onclick = () => saveCsv(place.dataset.savedAs, place.dataset.csv ?? toCsv(cells()));
  place.after(element("div", { className: "tools" }, saveButton("CSV", place.dataset.savedAs, onclick)));
}

for (const text of document.querySelectorAll("pre[data-copied-as]")) {
  const usual = `Copy ${text.dataset.copiedAs}`;
  const button = element("button", { className: "tool", name: "copy", ariaLive: "polite", onblur: () => { button.textContent = usual; } }, usual);
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text.textContent);
      button.textContent = "Copied";
    } catch {  // Browsers keep the clipboard from a page that is framed, or served without TLS.
      getSelection().selectAllChildren(text);
      button.textContent = "Selected, for you to copy";
    }
  };
  text.after(element("div", { className: "tools" }, button));
}

// A link within the page keeps the settings in the address.
document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  view.goTo(link.hash.slice(1));
});

// After a reload, the browser goes back to where the reader was.
if (performance.getEntriesByType("navigation")[0]?.type !== "reload") view.reveal();
