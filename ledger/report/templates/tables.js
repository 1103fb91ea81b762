"use strict";
// Sortable tables, and the filters above them. Both keep their settings in the address.

// A column has a title and a `value` to sort by. It may also have:
//   show       a function of the value and the row that gives the cell's text or element;
//   numeric    to sort as numbers, and to save all their digits;
//   decides    to mark it as what orders the table, and to keep it on a phone's screen;
//   prominent  to put it next after those on a phone;
//   savedOnly  to have it in the CSV alone.
const column = (title, key, more = {}) => ({ title, value: (row) => row[key] ?? null, ...more });

// The nearest heading above a table or a chart names it, and the files that it is saved as.
const headingOf = (place) => place.closest(".card, section").querySelector("h2, h3").textContent.trim();

// Gives a function that shows columns and rows. The first two columns should say which row is which.
function sortableTable(place, { limit = Infinity, choose, isChosen, name = () => headingOf(place) } = {}) {
  const [sortKey, allKey] = [`${place.id}.sort`, `${place.id}.all`];
  const head = element("tr"), body = element("tbody");
  const box = element("div", { className: "scroll" }, element("table", {}, element("thead", {}, head), body));
  const empty = element("p", { className: "quiet" }, "Nothing here matches the filters.");
  const more = element("button", { className: "more", onclick: () => change({ [allKey]: view.get(allKey) ? null : "1" }) });
  const save = saveButton("CSV", headingOf(place), () => saveCsv(name(), toCsv(savedRows())));
  let columns = [], rows = [], visible = [];
  place.replaceChildren(box, empty, element("div", { className: "tools" }, more, save));

  function change(settings) {
    view.set(settings, place);
    draw();
  }

  function sorting() {
    const wanted = view.get(sortKey) ?? "", descending = wanted.startsWith("-");
    return [columns.find(({ title }) => title === wanted.slice(descending ? 1 : 0)), descending ? -1 : 1];
  }

  function ordered() {
    const [sorted, direction] = sorting();
    return !sorted ? rows : [...rows].sort((one, other) => {
      const [a, b] = [sorted.value(one), sorted.value(other)];
      if (a === null || b === null) return (a === null) - (b === null);
      return direction * (sorted.numeric ? a - b : collator.compare(a, b));
    });
  }

  function savedRows() {
    const cell = (column, row) => {
      const value = column.value(row), shown = value === null || column.numeric ? value : column.show?.(value, row);
      return typeof shown === "string" ? shown : value;
    };
    return [columns.map(({ title }) => title), ...ordered().map((row) => columns.map((column) => cell(column, row)))];
  }

  function arranged() {
    const shown = columns.filter((column) => !column.savedOnly);
    const urgency = (column) => (shown.indexOf(column) < 2 ? 0 : column.decides ? 1 : column.prominent ? 2 : 3);
    return PHONE.matches ? [...shown].sort((a, b) => urgency(a) - urgency(b)) : shown;
  }

  const classOf = (column) => [column.numeric ? "n" : "", column.decides ? "decides" : ""].join(" ").trim();

  function heading(column) {
    const [sorted, direction] = sorting();
    const onclick = () => {
      change({ [sortKey]: sorted === column && direction > 0 ? `-${column.title}` : column.title });
      head.querySelector("[aria-sort] button").focus({ preventScroll: true });
    };
    const cell = element("th", { className: classOf(column), scope: "col" }, element("button", { onclick }, column.title));
    if (sorted === column) cell.ariaSort = direction > 0 ? "ascending" : "descending";
    return cell;
  }

  function line(row, shown) {
    const made = element("tr", {}, ...shown.map((column) => {
      const value = column.value(row);
      return element("td", { className: classOf(column) }, value === null ? "–" : (column.show ?? String)(value, row));
    }));
    if (!choose) return made;
    const onclick = () => { choose(row); markChosen(); };
    const onkeydown = (event) => {
      const next = { ArrowDown: made.nextSibling, ArrowUp: made.previousSibling, Home: body.firstChild, End: body.lastChild };
      if (event.key === "Enter" || event.key === " ") onclick();
      else if (event.key in next) next[event.key]?.focus();
      else return;
      event.preventDefault();
    };
    return Object.assign(made, { onclick, onkeydown });
  }

  // Tab stops at one row only, so that it does not take a press for each row to get past a table.
  function markChosen() {
    const chosen = visible.findIndex(isChosen);
    [...body.children].forEach((made, index) => {
      made.ariaCurrent = String(index === chosen);
      made.tabIndex = index === Math.max(chosen, 0) ? 0 : -1;
    });
  }

  function draw() {
    const shown = arranged(), expanded = Boolean(view.get(allKey)), hadFocus = [...body.children].indexOf(document.activeElement);
    visible = ordered().slice(0, expanded ? Infinity : limit);
    head.replaceChildren(...shown.map(heading));
    body.replaceChildren();
    for (const row of visible) body.append(line(row, shown));
    if (choose) markChosen();
    body.children[hadFocus]?.focus({ preventScroll: true });
    box.classList.toggle("long", expanded);
    [empty.hidden, save.hidden, more.hidden] = [rows.length > 0, !rows.length, rows.length <= limit];
    more.textContent = expanded ? "Show fewer" : `Show all ${whole(rows.length)}`;
    more.ariaExpanded = String(expanded);
  }

  PHONE.addEventListener("change", draw);
  view.follow(draw);
  return Object.assign((newColumns, newRows) => { [columns, rows] = [newColumns, newRows]; draw(); }, { markChosen });
}

// Shows the chosen result's figures, as `listed` gives them to `facts`, and its checks. Gives a table's options for choosing.
function resultPanel(place, results, listed) {
  const key = `${place.closest("section").id}.entry`, chosen = () => results.find(({ id }) => id === view.get(key)) ?? results[0];
  const draw = () => place.replaceChildren(element("p", {}, element("code", {}, chosen().id)), facts(listed(chosen())), checksOf(chosen().id));
  view.follow(draw);
  return {
    isChosen: (result) => result === chosen(),
    choose(result) {
      view.set({ [key]: result.id }, place);
      draw();
    },
  };
}

// Case, accents, subscripts and the kind of dash make no difference to a search.
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replace(/[\p{Pd}_]/gu, "-").toLowerCase();

// Every word must occur. A short one, such as C2, is not looked for inside a digest.
function hasWords(text, words) {
  const plain = text.replace(/(sha256-)?[0-9a-f]{12,}/g, "");
  return words.every((word) => (word.length < 6 ? plain : text).includes(word));
}

// Calls `changed` with the rows that pass: at once, and after each change. `choices` maps titles to readers.
// The search covers what `searched` gives, and what the readers give.
function filters(place, rows, { choices, searched, noun, changed }) {
  const section = place.closest("section").id, keyOf = (control) => `${section}.${control.name}`;
  const texts = rows.map((row) => folded([searched, ...Object.values(choices)].map((read) => read(row)).join(" ")));
  const menus = Object.entries(choices).flatMap(([title, read]) => {
    const values = distinct(rows.map(read)).map(String).sort(collator.compare);
    if (values.length < 2) return [];
    const options = [new Option("All", ""), ...values.map((value) => new Option(value, value))];
    const select = element("select", { name: title.toLowerCase().replaceAll(" ", "-") }, ...options);
    place.append(element("label", {}, title, select));
    return [{ title, read, select }];
  });
  const search = element("input", { type: "search", name: "search", autocapitalize: "off", spellcheck: false });
  const controls = [...menus.map(({ select }) => select), search], total = element("output");
  const clear = element("button", { className: "tool", name: "clear" }, "Clear");
  place.append(element("label", {}, "Search", search), element("p", {}, total, clear));

  function apply() {
    const words = folded(search.value).match(/\S+/g) ?? [], set = menus.filter(({ select }) => select.value);
    const passing = rows.filter((row, index) =>
      set.every(({ read, select }) => String(read(row)) === select.value) && hasWords(texts[index], words));
    total.textContent = `${whole(passing.length)} of ${whole(rows.length)} ${noun}`;
    const described = [...set.map(({ title, select }) => `${title}: ${select.value}`), ...(words.length ? [`Search: ${search.value.trim()}`] : [])];
    place.dataset.described = described.join("; ");
    clear.ariaDisabled = String(!described.length);
    changed(passing);
  }

  place.oninput = () => {
    view.set(Object.fromEntries(controls.map((control) => [keyOf(control), control.value])), place);
    apply();
  };
  clear.onclick = () => {
    for (const control of controls) control.value = "";
    place.oninput();
  };
  view.follow(() => {
    for (const control of controls) control.value = view.get(keyOf(control)) ?? "";
    for (const { select } of menus) select.selectedIndex = Math.max(select.selectedIndex, 0);
    apply();
  });
}
