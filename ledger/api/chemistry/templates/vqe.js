"use strict";
(() => {
  const { entries, places, steps, certified_mha, chemical_accuracy_mha, certified_leak_percent } = DATA.vqe;
  const FLOOR_MHA = 1e-6;
  const NAMES = new Map(Object.entries({
    jordan_wigner: "Jordan–Wigner", parity: "Parity", bravyi_kitaev: "Bravyi–Kitaev", uccsd: "UCCSD",
    hea: "Hardware-efficient", adapt: "ADAPT", compact: "Compact*", submitted: "Submitted",
    ledger: "This ledger", qencode: "QEncode",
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
  const ansatze = distinct(["uccsd", "hea", "adapt", "compact", ...entries.map((entry) => entry.ansatz)]);
  const tint = (entry) => colour(`series-${Math.min(ansatze.indexOf(entry.ansatz), 4)}`);
  const several = distinct(entries.map((entry) => entry.origin)).length > 1;

  // A molecule's name is enough for its problem, unless two problems share it or the state is excited.
  const problems = new Map(entries.map((entry) => [entry.problem, entry.molecule ?? entry.problem]));
  const molecules = [...problems.values()];
  const excited = new Set(entries.filter((entry) => entry.excited_state).map((entry) => entry.problem));
  const brief = (problem) =>
    (excited.has(problem) || molecules.filter((name) => name === problems.get(problem)).length > 1 ? problem : problems.get(problem));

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
      .map((entry) => [mark ?? "●■◆▲▼"[index % 5], tint(entry), named(ansatz)])),
    ...(several && !mark ? [["○", colour("quiet"), "imported"]] : []),
    ["····", colour("quiet"), `${chemical_accuracy_mha} mHa`], ["– –", colour("quiet"), `${certified_mha} mHa`],
  ];

  const gapAxis = (gaps, title = "Gap (mHa)") => ({
    title, type: "log", exponentformat: "power", dtick: 1,
    range: [Math.log10(floored(gaps.reduce((a, b) => Math.min(a, b), 0.1))) - 0.4, Math.log10(gaps.reduce((a, b) => Math.max(a, b), 30)) + 0.3],
  });

  // A logarithmic axis with a place for zero.
  const scaled = (gates) => (gates ? Math.log10(gates) : -0.6);
  const gatesAxis = {
    title: "Two-qubit gates", tickvals: [0, 1, 10, 100, 1e3, 1e4, 1e5, 1e6].map(scaled), ticktext: ["0", "1", "10", "100", "1k", "10k", "100k", "1M"],
  };

  function marks(rows, x, y) {
    return ansatze.flatMap((ansatz, index) => {
      const own = rows.filter((entry) => entry.ansatz === ansatz);
      const symbol = ["circle", "square", "diamond", "triangle-up", "triangle-down"][index % 5];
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
    const counted = rows.filter((entry) => entry.two_qubit_gates !== null);
    chart("cost", marks(counted, (entry) => scaled(entry.two_qubit_gates), gap), {
      height: Math.min(height, 560), key: keyOf(counted), y: gapAxis(gaps), shapes: thresholds("y", "x"),
      x: gatesAxis,
    });
  }

  function drawFront(problem) {
    const rows = entries.filter((entry) => entry.problem === problem && entry.ranked && entry.two_qubit_gates !== null);
    const gates = (entry) => scaled(entry.two_qubit_gates), gap = (entry) => floored(entry.gap_mha);
    const sound = rows.filter((entry) => 100 * entry.leak <= certified_leak_percent);
    const front = [];
    for (const entry of sound.sort((a, b) => gates(a) - gates(b) || gap(a) - gap(b))) {
      if (!front.length || gap(entry) < gap(front.at(-1))) front.push(entry);
    }
    const line = { color: colour("quiet"), width: 1.5, shape: "hv" };
    byId("front-problem").selectedIndex = [...problems.keys()].indexOf(problem);
    chart("front", [{ type: "scatter", mode: "lines", x: front.map(gates), y: front.map(gap), line, hoverinfo: "skip" }, ...marks(rows, gates, gap)], {
      height: 340, key: keyOf(rows), x: gatesAxis, y: gapAxis(rows.map(gap)), shapes: thresholds("y", "x"),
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
    drawFront(byEntry.get(id).problem);
    drawBoard();
    if (reveal) byId("entry").scrollIntoView({ block: "nearest" });
  }

  for (const name of boards) {
    const onclick = () => { board = name; drawBoard(); };
    byId("boards").append(element("button", { name, onclick }, name[0].toUpperCase() + name.slice(1)));
  }
  byId("front-problem").append(...[...problems.keys()].map((problem) => new Option(brief(problem))));
  byId("front-problem").onchange = ({ target }) => drawFront([...problems.keys()][target.selectedIndex]);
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
  for (const id of ["gaps", "cost", "front"]) byId(id).on("plotly_click", ({ points }) => choose(points[0].customdata, true));

  // Each scan: its energies along the coordinate, and beside them each circuit's gap.
  DATA.vqe.curves.forEach(({ title, variable, points }, index) => {
    const figure = (id, heading, caption) => element("figure", { className: "card" },
      element("h3", {}, heading), element("div", { id }), element("figcaption", {}, caption));
    byId("chosen").before(element("div", { className: "pair" },
      figure(`curve-${index}`, `Energy along ${variable}`, `${title}. A cross marks a reference that is an excited state.`),
      figure(`curve-gap-${index}`, `Gap along ${variable}`, "The best entry of each ansatz at each point.")));
    const trace = (rows, y, tone, more) => ({
      x: rows.map((row) => row.coordinate), y: rows.map(y), line: { color: tone, width: 1.5 }, marker: { color: tone, size: 7 },
      hovertemplate: "%{x}: %{y:.6f}<extra></extra>", ...more,
    });
    const best = (rows) => rows.filter((row, at) => row.coordinate !== rows[at - 1]?.coordinate);
    const series = distinct(points.map((point) => point.ansatz)).map((ansatz) => best(points.filter((point) => point.ansatz === ansatz)));
    const [x, [ink, quiet, failed]] = [{ title: label(variable) }, ["ink", "quiet", "failed"].map(colour)];
    chart(`curve-${index}`, [
      trace(best(points), (row) => row.hf_ha, quiet, { mode: "lines", line: { color: quiet, width: 1.2, dash: "dot" } }),
      trace(best(points), (row) => row.reference_ha, ink, { mode: "lines" }),
      ...series.map((rows) => trace(rows, (row) => row.energy_ha, tint(rows[0]), { mode: "markers" })),
      trace(points.filter((row) => row.excited_state), (row) => row.reference_ha, failed, { mode: "markers", marker: { color: failed, symbol: "x", size: 11 } }),
    ], {
      x, y: { title: "Energy (Ha)" },
      key: [["—", ink, "Exact in the active space"], ["····", quiet, "Hartree–Fock"], ...series.map(([row]) => ["●", tint(row), named(row.ansatz)])],
    });
    chart(`curve-gap-${index}`, series.map((rows) => trace(rows, (row) => floored(row.gap_mha), tint(rows[0]), { mode: "lines+markers" })), {
      x, y: gapAxis(points.map((row) => row.gap_mha)), shapes: thresholds("y", "x"), key: keyOf(points, "●"),
    });
  });
})();
