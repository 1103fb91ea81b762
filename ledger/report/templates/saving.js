"use strict";
// Saves rows as CSV, and charts as SVG and PNG. The files are made in the page, with no request.

const fileName = (title, ending) =>
  `${title.toLowerCase().match(/[\p{L}\p{N}]+/gu)?.join("-").slice(0, 80) ?? "report"}.${ending}`;

function download(name, blob) {
  const link = element("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

const saveButton = (form, what, onclick) =>
  element("button", { className: "tool", name: form.toLowerCase(), ariaLabel: `Save ${form}: ${what}`, onclick }, `Save ${form}`);

// A spreadsheet would run text that starts like a formula, so an apostrophe goes before it.
function csvCell(value) {
  if (typeof value !== "string") return String(value ?? "");
  const text = /^\s*[=+\-@]/.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

const toCsv = (rows) => rows.map((row) => `${row.map(csvCell).join(",")}\n`).join("");

// Without the byte order mark, Excel reads UTF-8 as another encoding.
const saveCsv = (title, text) => download(fileName(title, "csv"), new Blob(["\ufeff", text], { type: "text/csv" }));

function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// Lays pieces of text out in lines that wrap. Each piece is a list of [text, colour] that stay together.
function flow(pieces, { top, width, size, weight = 400, gap = size / 3 }) {
  const ruler = element("canvas").getContext("2d"), margin = 12, texts = [];
  ruler.font = `${weight} ${size}px ${SAVED_FONT}`;
  const room = (text) => ruler.measureText(text).width;
  let x = margin, y = top + 1.45 * size;
  for (const piece of pieces) {
    const needed = room(piece.map(([text]) => text).join(" "));
    if (x > margin && x + needed > width - margin) [x, y] = [margin, y + 1.45 * size];
    for (const [text, fill] of piece) {
      texts.push(svgElement("text", { x, y, fill, "font-size": size, "font-weight": weight }, text));
      x += room(text) + size / 3;
    }
    x += gap - size / 3;
  }
  return { texts, bottom: pieces.length ? y + 0.4 * size : top };
}

const SAVED_FONT = 'Arial, "Liberation Sans", Helvetica, sans-serif';
const SAVED_WIDTH = 800;

// A chart leaves the page with its title, its legend and its source, and on white, as a paper needs it.
async function chartAsSvg({ traces, layout, key, title, notes }) {
  const width = SAVED_WIDTH, paper = (value) => inColours(value, byId("light"));
  const [ink, quiet] = paper([colour("ink"), colour("quiet")]);
  const words = (text, fill) => (text.length < 80 ? [text] : text.split(" ")).map((word) => [[word, fill]]);
  const drawn = paper({ data: traces, layout: { ...layout, font: { ...layout.font, family: SAVED_FONT } } });
  const image = await Plotly.toImage(drawn, { format: "svg", width, height: layout.height, imageDataOnly: true });
  const plot = new DOMParser().parseFromString(image, "image/svg+xml").documentElement;

  const heading = flow(words(title, ink), { top: 4, width, size: 16, weight: 700 });
  const legend = flow(paper(key).map(([mark, tint, name]) => [[mark, tint], [name, ink]]), { top: heading.bottom, width, size: 13, gap: 16 });
  let bottom = legend.bottom + layout.height;
  const footer = notes.flatMap((note) => {
    const lines = flow(words(note, quiet), { top: bottom - 4, width, size: 11 });
    bottom = lines.bottom;
    return lines.texts;
  });
  const height = Math.ceil(bottom + 6);
  const picture = svgElement("svg", { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": SAVED_FONT },
    svgElement("title", {}, title), svgElement("rect", { width, height, fill: "#fff" }), ...heading.texts,
    svgElement("g", { class: "legend" }, ...legend.texts),
    svgElement("g", { transform: `translate(0 ${legend.bottom})` }, ...plot.childNodes), ...footer);
  return new XMLSerializer().serializeToString(picture);
}

async function saveSvg(figure) {
  download(fileName(figure.title, "svg"), new Blob([await chartAsSvg(figure)], { type: "image/svg+xml" }));
}

async function savePng(figure) {
  const image = element("img", { src: `data:image/svg+xml,${encodeURIComponent(await chartAsSvg(figure))}` });
  await image.decode();
  // Three times the size gives 300 dpi across a page. Browsers refuse a canvas that is much taller than this.
  const scale = Math.min(3, 16_000 / image.height);
  const canvas = element("canvas", { width: scale * image.width, height: scale * image.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => download(fileName(figure.title, "png"), blob));
}
