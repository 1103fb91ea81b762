"use strict";
(() => {
  const { entries, interval_sigmas: sigmas } = DATA.measured;
  const fixed = (digits) => (value) => value.toFixed(digits);
  const present = (key) => entries.some((entry) => entry[key]);
  const charted = entries.filter((entry) => entry.largest_gap_mha !== null);
  const problems = distinct(charted.map((entry) => entry.problem));
  const choice = byId("measured-problem");
  choice.append(...problems.map((problem) => new Option(problem)));

  const named = (entry) => `${entry.ansatz}, ${whole(entry.two_qubit_gates)} gates, ${entry.id.slice(-16, -10)}`;
  const described = (entry) =>
    [`${entry.gap_mha.toFixed(3)} ± ${entry.error_mha.toFixed(3)} mHa`, `${whole(entry.shots)} shots`, entry.source, entry.corrections, entry.flags]
      .filter(Boolean).map(label).join("<br>");

  function draw() {
    const rows = charted.filter((entry) => entry.problem === problems[choice.selectedIndex]);
    const traces = [{
      type: "scatter", mode: "markers", hoverinfo: "x", x: rows.map((entry) => entry.ideal_gap_mha), y: rows.map((_, row) => row),
      marker: { color: colour("quiet"), size: 10, symbol: "circle-open" },
    }];
    const key = [["○", colour("quiet"), "the circuit without noise"]];
    for (const [flagged, mark, symbol, tint, name] of [[false, "●", "circle", "series-0", "measured"], [true, "✕", "x", "failed", "flagged"]]) {
      const own = rows.filter((entry) => Boolean(entry.flags) === flagged);
      if (!own.length) continue;
      key.push([mark, colour(tint), name]);
      traces.push({
        type: "scatter", mode: "markers", hoverinfo: "text", marker: { color: colour(tint), size: 8, symbol },
        x: own.map((entry) => entry.gap_mha), y: own.map((entry) => rows.indexOf(entry)), text: own.map(described),
        error_x: { array: own.map((entry) => sigmas * entry.error_mha), color: colour(tint), thickness: 1.5, width: 4 },
      });
    }
    const exact = { type: "line", yref: "paper", x0: 0, x1: 0, y0: 0, y1: 1, layer: "below", line: { color: colour("quiet"), width: 1.2, dash: "dash" } };
    key.push(["– –", colour("quiet"), "exact"]);
    chart("measured-chart", traces, {
      key, notes: ["The bars are 95% intervals."], shapes: [exact], height: 90 + 34 * rows.length, x: { title: "Above the exact energy (mHa)" }, y: rowAxis(rows.map(named)),
    });
  }

  const choosing = resultPanel(byId("measurement"), entries, (entry) => [
    [entry.verdict === "verified" ? "Gap" : "Claimed gap", entry.gap_mha, (gap) => `${gap.toFixed(3)} ± ${entry.error_mha.toFixed(3)} mHa`],
    ["Gap without noise", entry.ideal_gap_mha, (gap) => `${gap.toFixed(3)} mHa`], ["Shots", entry.shots, whole],
    ["Source, not proven", entry.source], ["Corrections", entry.corrections || null], ["Flags", entry.flags || null],
  ]);
  sortableTable(byId("measured-table"), { limit: 15, ...choosing })([
    column("Problem", "problem"),
    column("Rank", "rank", { numeric: true }),
    column("Far end (mHa)", "largest_gap_mha", { numeric: true, show: fixed(3), decides: true }),
    column("Gap (mHa)", "gap_mha", { numeric: true, show: fixed(3) }),
    column("Standard error (mHa)", "error_mha", { numeric: true, show: fixed(3) }),
    column("Ansatz", "ansatz"),
    column("Two-qubit gates", "two_qubit_gates", { numeric: true, show: whole }),
    column("Shots", "shots", { numeric: true, show: whole }),
    column("Agrees with ideal", "agrees_with_ideal", { show: (agrees) => (agrees ? "yes" : "no") }),
    column("Source, not proven", "source"),
    ...(present("corrections") ? [column("Corrections", "corrections")] : []),
    ...(present("flags") ? [column("Flags", "flags")] : []),
    column("Entry", "id", { show: (id) => element("code", {}, id.slice(-16, -10)) }),
    column("Check", "verdict", { show: badge }),
  ], entries);
  choice.onchange = draw;
  draw();
})();
