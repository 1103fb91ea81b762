"use strict";
(() => {
  const { entries, methods } = DATA.bounds;
  const MARKS = [["●", "circle"], ["■", "square"], ["◆", "diamond"], ["▲", "triangle-up"]];
  const named = (method) => methods[method] ?? method;
  const fixed = (digits) => (value) => value.toFixed(digits);
  const present = (key) => entries.some((entry) => entry[key] !== null);
  const charted = entries.filter((entry) => entry.rank !== null && entry.determinants !== null);
  const problems = distinct(charted.map((entry) => entry.problem));
  const choice = byId("bounds-problem");
  choice.append(...problems.map((problem) => new Option(problem)));

  const level = (at, dash) => ({
    type: "line", xref: "paper", x0: 0, x1: 1, y0: at, y1: at, layer: "below", line: { color: colour("quiet"), width: 1.2, dash },
  });

  function draw() {
    const rows = charted.filter((entry) => entry.problem === problems[choice.selectedIndex]);
    const traces = [], key = [], shapes = [];
    Object.keys(methods).forEach((method, index) => {
      const own = rows.filter((entry) => entry.method === method), tint = colour(`series-${index}`);
      if (!own.length) return;
      key.push([MARKS[index][0], tint, named(method)]);
      traces.push({
        type: "scatter", mode: "markers", hoverinfo: "text", marker: { color: tint, size: 9, opacity: 0.85, symbol: MARKS[index][1] },
        x: own.map((entry) => entry.determinants), y: own.map((entry) => entry.energy_ha),
        text: own.map((entry) => `${named(method)}<br>${entry.energy_ha.toFixed(9)} Ha, ${whole(entry.determinants)} determinants`),
      });
    });
    for (const [field, mark, dash, name] of [["reference_ha", "– –", "dash", "exact"], ["published_ha", "····", "dot", "published, not checked"]]) {
      const values = distinct(rows.map((entry) => entry[field]).filter((value) => value !== null));
      shapes.push(...values.map((value) => level(value, dash)));
      if (values.length) key.push([mark, colour("quiet"), name]);
    }
    chart("bounds-chart", traces, { key, shapes, x: { title: "Determinants", type: "log" }, y: { title: "Upper bound (Ha)", exponentformat: "none" } });
  }

  const choosing = resultPanel(byId("bound"), entries, (entry) => [
    [entry.verdict === "verified" ? "Upper bound" : "Claimed bound", entry.energy_ha, (energy) => `${energy.toFixed(9)} Ha`],
    ["Method", entry.method, named], ["Determinants", entry.determinants, whole],
    ["Published, not checked", entry.published_ha, (energy) => `${energy} Ha`], ["Source of that value", entry.published_source || null],
  ]);
  sortableTable(byId("bounds-table"), { limit: 15, ...choosing })([
    column("Problem", "problem"),
    column("Rank", "rank", { numeric: true }),
    column("Upper bound (Ha)", "energy_ha", { numeric: true, show: fixed(9), decides: true }),
    column("Method", "method", { show: named }),
    column("Determinants", "determinants", { numeric: true, show: whole }),
    column("⟨S²⟩", "spin_squared", { numeric: true, show: fixed(4) }),
    ...(present("gap_mha") ? [column("Gap (mHa)", "gap_mha", { numeric: true, show: fixed(6) }), column("Tier", "tier")] : []),
    ...(present("published_ha") ? [column("Published, not checked", "published_ha", { numeric: true })] : []),
    column("Check", "verdict", { show: badge, prominent: true }),
    column("Entry", "id", { savedOnly: true }),
  ], entries);
  choice.onchange = draw;
  draw();
})();
