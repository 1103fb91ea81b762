"use strict";
(() => {
  const { entries, places, steps, certified_mha, chemical_accuracy_mha } = DATA.vqe;
  const FLOOR_MHA = 1e-6;
  const NAMES = new Map(Object.entries({
    jordan_wigner: "Jordan–Wigner", parity: "Parity", bravyi_kitaev: "Bravyi–Kitaev", uccsd: "UCCSD",
    hea: "Hardware-efficient", adapt: "ADAPT", submitted: "Submitted", ledger: "This ledger", qencode: "QEncode",
  }));
  const RULES = {
    accuracy: "Certified entries, by gap.",
    cost: "Certified entries that beat Hartree–Fock, by two-qubit gates and then depth.",
    balanced: "The entries of the cost board, by their mean place in gap and in cost.",
    research: "Entries that are not certified, by gap.",
    unranked: "Entries that failed a check, or are only claimed. Their figures are claims.",
    all: "Every entry.",
  };
  const named = (key) => NAMES.get(key) ?? key ?? "unknown";
  const gapText = (gap) => (gap < FLOOR_MHA ? "< 0.000001" : gap.toFixed(6));
  const floored = (gap) => Math.max(gap, FLOOR_MHA);
  const byEntry = new Map(entries.map((entry) => [entry.id, entry]));
  const ansatze = distinct(["uccsd", "hea", "adapt", ...entries.map((entry) => entry.ansatz)]);
  const tint = (entry) => colour(`series-${Math.min(ansatze.indexOf(entry.ansatz), 4)}`);
  const several = distinct(entries.map((entry) => entry.origin)).length > 1;

  // A molecule's name is enough for its problem, unless two problems share it.
  const problems = new Map(entries.map((entry) => [entry.problem, entry.molecule ?? entry.problem]));
  const molecules = [...problems.values()];
  const brief = (problem) => (molecules.filter((name) => name === problems.get(problem)).length > 1 ? problem : problems.get(problem));

  const problemCell = (problem) =>
    element("span", {}, brief(problem), element("span", { className: "quiet spare" }, problem.slice(brief(problem).length)));
  const COLUMNS = [
    column("Problem", "problem", { show: problemCell }),
    column("Rank", "rank", { numeric: true }),
    column("Gap (mHa)", "gap_mha", { numeric: true, show: gapText }),
    column("Ansatz", "ansatz", { show: named }),
    column("Mapping", "mapping", { show: named }),
    ...(several ? [column("Source", "origin", { show: named })] : []),
    column("Qubits", "qubits", { numeric: true }),
    column("Two-qubit gates", "two_qubit_gates", { numeric: true, show: whole }),
    column("Depth", "depth", { numeric: true, show: whole }),
    column("Check", "standing", { show: badge }),
  ];
  const boards = Object.keys(RULES).filter((name) => name === "all" || places.some((place) => place.board === name));
  let board = boards[0], shown = entries, chosen = null;
  const showRows = sortableTable(byId("leaderboard"), {
    limit: 12, choose: (row) => choose(row.id, true), isChosen: (row) => row.id === chosen,
  });

  function drawBoard() {
    const ids = new Set(shown.map((entry) => entry.id));
    const placed = places.filter((place) => place.board === board && ids.has(place.id));
    const rows = board === "all" ? shown : placed.map((place) => ({ ...byEntry.get(place.id), ...place }));
    const ranked = board !== "all" && board !== "unranked";
    showRows(COLUMNS.filter((each) => ranked || each.title !== "Rank"), rows);
    const ranks = ranked ? " Ranks hold within one problem, among all its entries." : "";
    byId("board-rule").textContent = `${RULES[board]}${ranks} Choose a row to see its lineage.`;
    for (const tab of byId("boards").children) tab.ariaPressed = tab.name === board;
  }

  const thresholds = (axis, across) => [[chemical_accuracy_mha, "dot"], [certified_mha, "dash"]].map(([at, dash]) => ({
    type: "line", [`${axis}0`]: at, [`${axis}1`]: at, [`${across}ref`]: "paper", [`${across}0`]: 0, [`${across}1`]: 1,
    layer: "below", line: { color: colour("quiet"), width: 1.2, dash },
  }));

  const keyOf = (rows, mark) => [
    ...ansatze.flatMap((ansatz, index) => rows.filter((entry) => entry.ansatz === ansatz).slice(0, 1)
      .map((entry) => [mark ?? "●■◆▲"[index % 4], tint(entry), named(ansatz)])),
    ...(several && !mark ? [["○", colour("quiet"), "imported"]] : []),
    ["····", colour("quiet"), `${chemical_accuracy_mha} mHa`], ["– –", colour("quiet"), `${certified_mha} mHa`],
  ];

  const gapAxis = (gaps, title = "Gap (mHa)") => ({
    title, type: "log", exponentformat: "power", dtick: 1,
    range: [Math.log10(floored(gaps.reduce((a, b) => Math.min(a, b), 0.1))) - 0.4, Math.log10(gaps.reduce((a, b) => Math.max(a, b), 30)) + 0.3],
  });

  function marks(rows, x, y) {
    return ansatze.flatMap((ansatz, index) => {
      const own = rows.filter((entry) => entry.ansatz === ansatz);
      const symbol = ["circle", "square", "diamond", "triangle-up"][index % 4];
      return own.length ? [{
        type: "scatter", mode: "markers", x: own.map(x), y: own.map(y), hoverinfo: "text",
        customdata: own.map((entry) => entry.id),
        marker: { color: tint(own[0]), size: 8, opacity: 0.85, symbol: own.map((entry) => symbol + (entry.origin === "ledger" ? "" : "-open")) },
        text: own.map((entry) => [
          entry.problem, `${named(entry.ansatz)}, ${named(entry.mapping)}${several ? `, ${named(entry.origin)}` : ""}`,
          `${gapText(entry.gap_mha)} mHa, ${entry.two_qubit_gates ?? "uncounted"} two-qubit gates`,
        ].map(label).join("<br>")),
      }] : [];
    });
  }

  function drawCharts() {
    const rows = shown.filter((entry) => entry.ranked), gaps = rows.map((entry) => entry.gap_mha);
    const names = distinct(rows.map((entry) => entry.problem)).sort(collator.compare);
    const height = Math.max(340, 60 + 21 * names.length), gap = (entry) => floored(entry.gap_mha);
    const line = (entry) => names.indexOf(entry.problem) + 0.2 * ((ansatze.indexOf(entry.ansatz) % 3) - 1);
    chart("gaps", marks(rows, gap, line), {
      height, key: keyOf(rows), x: { ...gapAxis(gaps), dtick: 2 }, y: rowAxis(names.map(brief)), shapes: thresholds("x", "y"),
    });
    // A logarithmic axis with a place for zero.
    const scaled = (gates) => (gates ? Math.log10(gates) : -0.6), ticks = [0, 1, 10, 100, 1e3, 1e4, 1e5, 1e6];
    const counted = rows.filter((entry) => entry.two_qubit_gates !== null);
    chart("cost", marks(counted, (entry) => scaled(entry.two_qubit_gates), gap), {
      height: Math.min(height, 560), key: keyOf(counted), y: gapAxis(gaps), shapes: thresholds("y", "x"),
      x: { title: "Two-qubit gates", tickvals: ticks.map(scaled), ticktext: ["0", "1", "10", "100", "1k", "10k", "100k", "1M"] },
    });
  }

  function drawEntry(entry) {
    const hartree = (value) => `${value.toFixed(8)} Ha`;
    const facts = [
      ["Energy", entry.energy_ha, hartree], ["Reference", entry.reference_ha, hartree], ["Hartree–Fock", entry.hf_ha, hartree],
      ["Gap", entry.gap_mha, (gap) => `${gapText(gap)} mHa`], ["Leak from the sector", entry.leak, (leak) => `${Math.abs(100 * leak).toFixed(3)}%`],
      ["T gates, estimated", entry.t_estimate, whole],
    ].filter(([, value]) => value !== null);
    const lineage = entry.steps.map((index) => {
      const { step, summary, after, outputs } = steps[index];
      const from = after.length ? `, from ${after.join(", ")}` : "";
      const files = Object.entries(outputs).flatMap(([name, digest]) => [element("code", { title: digest }, `${name} ${digest.slice(0, 12)}`), " "]);
      return element("li", {}, element("p", {}, element("b", {}, step), element("span", { className: "quiet" }, ` record ${index}${from}`)),
        element("p", {}, summary), element("p", { className: "quiet" }, ...files));
    });
    byId("entry").replaceChildren(
      element("p", {}, element("code", {}, entry.id)),
      element("p", {}, badge(entry.standing), " ", entry.tier ? element("span", { className: "quiet" }, `Tier: ${entry.tier}`) : ""),
      element("dl", {}, ...facts.map(([name, value, show]) => element("div", {}, element("dt", {}, name), element("dd", {}, show(value))))),
      element("ol", { className: "lineage" }, ...lineage));
  }

  function drawConvergence(entry) {
    const search = (each) => each.steps.find((index) => steps[index].energies_ha);
    const rivals = entries.filter((each) => each.problem === entry.problem && each.ranked && search(each) !== undefined);
    const traces = distinct(rivals.map(search)).map((index) => {
      const users = rivals.filter((each) => search(each) === index), own = index === search(entry);
      const y = steps[index].energies_ha.map((energy) => floored(1000 * Math.abs(energy - entry.reference_ha)));
      const name = named(users[0].ansatz) + (users.length > 1 ? "" : `, ${named(users[0].mapping)}`);
      return {
        type: "scatter", mode: y.length < 30 ? "lines+markers" : "lines", x: y.map((_, i) => i + 1), y, hoverinfo: "text",
        text: y.map((gap) => label(`${name}: ${gapText(gap)} mHa`)),
        opacity: own ? 1 : 0.6, line: { color: tint(users[0]), width: own ? 3 : 1.4 },
      };
    });
    byId("convergence-title").textContent = `Convergence on ${entry.problem}`;
    chart("convergence", traces, {
      height: innerWidth < 860 ? 380 : 520, key: keyOf(rivals, "━"), shapes: thresholds("y", "x"),
      x: { title: "Recorded point of the search", type: "log", tickvals: [1, 2, 5, 10, 20, 50, 100, 200, 500, 2000] },
      y: gapAxis(traces.flatMap((trace) => trace.y), "Distance from the reference (mHa)"),
      annotations: traces.length ? [] : [{ text: "No search was recorded.", showarrow: false, xref: "paper", yref: "paper" }],
    });
  }

  function choose(id, reveal) {
    chosen = id;
    drawEntry(byEntry.get(id));
    drawConvergence(byEntry.get(id));
    drawBoard();
    if (reveal) byId("entry").scrollIntoView({ block: "nearest" });
  }

  for (const name of boards) {
    const onclick = () => { board = name; drawBoard(); };
    byId("boards").append(element("button", { name, onclick }, name[0].toUpperCase() + name.slice(1)));
  }
  filters(byId("vqe-filters"), entries, {
    choices: {
      Molecule: (entry) => entry.molecule ?? "unknown", Mapping: (entry) => named(entry.mapping), Ansatz: (entry) => named(entry.ansatz),
      Tier: (entry) => entry.tier ?? "none", Source: (entry) => named(entry.origin), Check: (entry) => entry.standing,
    },
    searched: (entry) => `${entry.id} ${entry.problem}`,
    noun: "entries",
    changed(passing) {
      shown = passing;
      drawCharts();
      if (shown.length && !shown.some((entry) => entry.id === chosen)) choose(shown[0].id, false);
      else drawBoard();
    },
  });
  for (const id of ["gaps", "cost"]) byId(id).on("plotly_click", ({ points }) => choose(points[0].customdata, true));
})();
