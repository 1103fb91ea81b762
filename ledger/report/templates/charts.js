"use strict";
// Charts, which follow the colour scheme and can be saved.

// A colour of the style sheet, by name. It is looked up each time that a chart is drawn or saved.
class Colour {
  constructor(name) { this.name = name; }
  toString() { return `var(--${this.name})`; }
}
const colour = (name) => new Colour(name);

// Copies a value, with each colour as it is on the element `styled`.
function inColours(value, styled) {
  const style = getComputedStyle(styled);
  return JSON.parse(JSON.stringify(value, (_, part) => (part instanceof Colour ? style.getPropertyValue(`--${part.name}`).trim() : part)));
}

// Plotly reads tags and entities in its labels, links among them.
const label = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

// Gives at least three round values between two positive ones, and at most about `most`.
function logTicks(low, high, most) {
  const first = Math.floor(Math.log10(low)), powers = Array.from({ length: Math.ceil(Math.log10(high)) - first + 1 }, (_, i) => first + i);
  const within = (leads) => powers.flatMap((power) => leads.map((lead) => Number(`${lead}e${power}`))).filter((value) => value >= low && value <= high);
  const ticks = [[1], [1, 3], [1, 2, 5], [1, 1.5, 2, 3, 5, 7]].map(within).find((found) => found.length >= 3) ?? within([1, 1.5, 2, 3, 4, 5, 7]);
  const stride = Math.max(1, Math.min(Math.ceil(ticks.length / most), Math.floor((ticks.length - 1) / 2)));
  const from = (anchor) => ticks.filter((_, index) => (index - anchor) % stride === 0), throughOne = from(Math.max(ticks.indexOf(1), 0));
  return throughOne.length >= 3 ? throughOne : from(0);
}

function tickText(value) {
  if (value >= 0.001) return value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 }).replace("K", "k");
  const [lead, power] = value.toExponential().split("e-");
  return `${lead === "1" ? "" : `${lead}×`}10<sup>−${power}</sup>`;
}

// Gives the logarithms of a range around some values. It spans a factor of four or more, to have room for ticks.
function logRange(values) {
  const logs = values.filter((value) => value > 0).map(Math.log10);
  const [low, high] = logs.length ? [logs.reduce((a, b) => Math.min(a, b)), logs.reduce((a, b) => Math.max(a, b))] : [0, 2];
  const margin = Math.max(0.06 * (high - low), 0.35 - (high - low) / 2, 0.05);
  return [low - margin, high + margin];
}

// Plotly's own ticks on a logarithmic axis may be a single one, or bare digits between the powers.
function logAxis(given, values, most) {
  const range = given.range ?? logRange(values), tickvals = logTicks(10 ** range[0], 10 ** range[1], most);
  return { range, tickvals, ticktext: tickvals.map(tickText) };
}

const figures = new Map();
const paint = ({ plot, traces, layout }) =>
  Plotly.react(plot, ...inColours([traces, layout], plot), { responsive: true, displayModeBar: false });
for (const medium of ["(prefers-color-scheme: dark)", "print"]) {
  matchMedia(medium).addEventListener("change", () => figures.forEach(paint));
}

// A saved chart says which rows it shows, and from which report, since it travels without the page.
function describedFigure(id) {
  const { plot, subject, notes, ...figure } = figures.get(id);
  const filtered = subject ? "" : plot.closest("section").querySelector(".filters")?.dataset.described;
  const source = `From the report “${document.querySelector("h1").textContent}” (${document.querySelector("nav .badge").textContent.toLowerCase()}).`;
  const chosen = subject ?? plot.closest(".card")?.querySelector("select")?.selectedOptions[0]?.text;
  return { ...figure, title: [headingOf(plot), chosen].filter(Boolean).join(": "), notes: [...notes, filtered, source].filter(Boolean) };
}

// `key` lists [mark, colour, name]. It is our own element, which wraps on a phone as Plotly's does not.
// A saved copy also bears the `notes`, and the `subject` of a chart that does not follow the filters.
function chart(id, traces, { height = 380, x = {}, y = {}, key = [], notes = [], subject, ...more } = {}) {
  const plot = byId(id);
  if (!figures.has(id)) {
    const saving = (form, save) => saveButton(form, headingOf(plot), () => save(describedFigure(id)));
    plot.before(element("p", { className: "key" }));
    plot.after(element("div", { className: "tools" }, saving("SVG", saveSvg), saving("PNG", savePng)));
    Object.assign(plot, { role: "img", ariaLabel: `Chart: ${headingOf(plot)}` });
  }
  plot.previousElementSibling.replaceChildren(...key.map(([mark, tint, name]) =>
    element("span", {}, element("i", { style: `color: ${tint}` }, mark), name)));
  // On a phone, a long title below a chart is broken into lines, since Plotly would cut it off.
  const axis = ({ title, ...given }, along, most) => ({
    gridcolor: colour("rule"), linecolor: colour("rule"), zeroline: false, automargin: true, fixedrange: true, tickangle: 0, ticks: "",
    title: { text: PHONE.matches && along === "x" ? title?.replace(/(.{16,26}) (?=.{6})/g, "$1<br>") : title, standoff: 8, font: { size: 12.5 } }, ...given,
    ...(given.type === "log" && !given.tickvals ? logAxis(given, traces.flatMap((trace) => trace[along]), most) : {}),
  });
  const isEmpty = !traces.some((trace) => (trace.x ?? trace.z)?.length);
  const layout = {
    height, margin: { l: 10, r: 14, t: 8, b: 10 }, dragmode: false,
    xaxis: axis(x, "x", PHONE.matches ? 4 : 6), yaxis: axis(y, "y", Math.floor(height / 34)),
    font: { family: getComputedStyle(plot).fontFamily, size: 12, color: colour("axis") },
    paper_bgcolor: "transparent", plot_bgcolor: "transparent", hovermode: "closest", showlegend: false,
    hoverlabel: { bgcolor: colour("card"), bordercolor: colour("rule"), font: { color: colour("ink") } },
    annotations: isEmpty ? [{ text: "There is nothing to show.", showarrow: false, xref: "paper", yref: "paper" }] : [],
    ...more,
  };
  plot.style.height = `${height}px`;
  figures.set(id, { plot, traces, layout, key, notes, subject });
  return paint(figures.get(id));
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
