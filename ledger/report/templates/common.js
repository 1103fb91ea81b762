"use strict";
// Elements, tables, filters and charts for the sections. Data only ever becomes text nodes.

const DATA = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const distinct = (values) => [...new Set(values)];
const whole = (value) => value.toLocaleString("en-US");
const collator = new Intl.Collator("en", { numeric: true });

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const badge = (text) => element("span", { className: `badge ${text}` }, text);

// Plotly reads tags and entities in its labels, links among them.
const label = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

// A column has a title, a `value` to sort by, and optionally `show` and `numeric`.
const column = (title, key, more = {}) => ({ title, value: (row) => row[key] ?? null, ...more });

function sortableTable(place, { limit = Infinity, choose, isChosen } = {}) {
  let columns = [], rows = [], sorted = null, direction = 1, expanded = false;

  function compare(one, other) {
    const [a, b] = [sorted.value(one), sorted.value(other)];
    if (a === null || b === null) return (a === null) - (b === null);
    return direction * (sorted.numeric ? a - b : collator.compare(a, b));
  }

  function heading(column) {
    const onclick = () => {
      direction = sorted === column ? -direction : 1;
      sorted = column;
      draw();
      place.querySelector("th[aria-sort] button").focus();
    };
    const cell = element("th", { className: column.numeric ? "n" : "" }, element("button", { onclick }, column.title));
    if (sorted === column) cell.ariaSort = direction > 0 ? "ascending" : "descending";
    return cell;
  }

  function line(row) {
    const made = element("tr", {}, ...columns.map((column) => {
      const value = column.value(row);
      const shown = value === null ? "–" : (column.show ?? String)(value, row);
      return element("td", { className: column.numeric ? "n" : "" }, shown);
    }));
    if (choose) {
      const onkeydown = (event) => event.key === "Enter" && choose(row);
      Object.assign(made, { tabIndex: 0, ariaCurrent: isChosen(row), onclick: () => choose(row), onkeydown });
    }
    return made;
  }

  function draw() {
    const ordered = columns.includes(sorted) ? [...rows].sort(compare) : rows;
    const body = element("tbody");
    for (const row of expanded ? ordered : ordered.slice(0, limit)) body.append(line(row));
    const head = element("thead", {}, element("tr", {}, ...columns.map(heading)));
    const scrolled = place.firstChild?.scrollLeft ?? 0;
    place.replaceChildren(element("div", { className: "scroll" }, element("table", {}, head, body)));
    place.firstChild.scrollLeft = scrolled;
    if (!rows.length) place.append(element("p", { className: "quiet" }, "Nothing here matches the filters."));
    if (rows.length > limit) {
      const onclick = () => { expanded = !expanded; draw(); };
      place.append(element("button", { className: "more", onclick }, expanded ? "Show fewer" : `Show all ${whole(rows.length)}`));
    }
  }

  return (newColumns, newRows) => { [columns, rows] = [newColumns, newRows]; draw(); };
}

// Calls `changed` with the rows that pass: at once, and after each change. `choices` maps titles to readers.
function filters(place, rows, { choices, searched, noun, changed }) {
  const tests = [], total = element("output");
  for (const [title, read] of Object.entries(choices)) {
    const values = distinct(rows.map(read)).sort(collator.compare);
    if (values.length < 2) continue;
    const select = element("select", { name: title.toLowerCase() }, ...["All", ...values].map((value) => new Option(value)));
    tests.push((row) => !select.selectedIndex || read(row) === values[select.selectedIndex - 1]);
    place.append(element("label", {}, title, select));
  }
  const search = element("input", { type: "search", name: "search" });
  tests.push((row) => searched(row).toLowerCase().includes(search.value.trim().toLowerCase()));
  place.append(element("label", {}, "Search", search), total);
  place.oninput = () => {
    const passing = rows.filter((row) => tests.every((test) => test(row)));
    total.textContent = `${whole(passing.length)} of ${whole(rows.length)} ${noun}`;
    changed(passing);
  };
  place.oninput();
}

// `key` lists [mark, colour, name]. It is our own element, which wraps on a phone as Plotly's does not.
function chart(id, traces, { height = 380, x = {}, y = {}, key = [], ...layout } = {}) {
  const plot = byId(id);
  if (!plot.previousElementSibling.matches(".key")) plot.before(element("p", { className: "key" }));
  plot.previousElementSibling.replaceChildren(...key.map(([mark, tint, name]) =>
    element("span", {}, element("i", { style: `color: ${tint}` }, mark), name)));
  const axis = ({ title, ...given }) => ({
    gridcolor: colour("rule"), linecolor: colour("rule"), zeroline: false, automargin: true, fixedrange: true, tickangle: 0, ticks: "",
    title: { text: title, standoff: 8, font: { size: 12.5 } }, ...given,
  });
  plot.style.height = `${height}px`;
  return Plotly.react(id, traces, {
    height, margin: { l: 10, r: 14, t: 8, b: 10 }, xaxis: axis(x), yaxis: axis(y), dragmode: false,
    font: { family: colour("sans"), size: 12, color: colour("quiet") },
    paper_bgcolor: "transparent", plot_bgcolor: "transparent", hovermode: "closest", showlegend: false,
    hoverlabel: { bgcolor: colour("card"), bordercolor: colour("rule"), font: { color: colour("ink") } },
    ...layout,
  }, { responsive: true, displayModeBar: false });
}

// Rows as categories on the y axis. Positions, not names, so that equal or numeric names stay apart.
// A long name loses its vendor and then its middle, since models often differ only at the end. Two names never become one.
function rowAxis(names, notes = [], leads = []) {
  const half = innerWidth < 600 ? 10 : 17;
  const cut = (name) => (name.length > 2 * half + 1 ? `${name.slice(0, half)}…${name.slice(-half)}` : name);
  const short = names.map((name) => cut(name.length > 2 * half + 1 ? name.split("/").at(-1) : name));
  const shown = names.map((name, i) => (short.some((other, j) => other === short[i] && names[j] !== name) ? name : short[i]));
  return { tickvals: names.map((_, i) => i), ticktext: shown.map((name, i) => `${leads[i] ?? ""}${label(name)}${notes[i] ?? ""} `), range: [names.length - 0.5, -0.5] };
}
