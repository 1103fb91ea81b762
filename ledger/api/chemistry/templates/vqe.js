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

  const ansatzOf = (entry) => named(entry.ansatz) + (entry.pool ? ` (${entry.pool} pool)` : "");
  const method = (entry) => `${ansatzOf(entry)}, ${named(entry.mapping)}${several ? `, ${named(entry.origin)}` : ""}`;
  const isSound = (entry) => ["verified", "consistent"].includes(entry.standing);

  // Only an entry whose checks passed is called accurate, since the figures of the others are claims.
  function accuracy(entry) {
    if (!entry.ranked) return null;
    if (!entry.chemical_accuracy) return "no";
    return isSound(entry) ? "yes" : "claimed";
  }

  const problemCell = (problem, entry) => element("span", {}, brief(problem),
    element("span", { className: "quiet spare" }, problem.slice(brief(problem).length)),
    element("span", { className: "quiet phone-only" }, method(entry)));

  const columnsOf = (board) => [
    column("Problem", "problem", { show: problemCell }),
    ...(board === "all" || board === "unranked" ? [] : [column("Rank", "rank", { numeric: true })]),
    ...(board === "balanced" ? [column("Mean place", "balance", { numeric: true, show: (place) => place.toFixed(2), decides: true })] : []),
    column("Gap (mHa)", "gap_mha", { numeric: true, show: gapText, decides: board === "accuracy" || board === "research" }),
    { title: "Chemical accuracy", value: accuracy, show: (word) => toned(word, { yes: "passed", claimed: "unchecked" }[word] ?? "recorded"), prominent: board !== "unranked" },
    column("Ansatz", "ansatz", { show: (_, entry) => ansatzOf(entry) }),
    column("Mapping", "mapping", { show: named }),
    ...(several ? [column("Source", "origin", { show: named })] : []),
    column("Qubits", "qubits", { numeric: true }),
    column("Two-qubit gates", "two_qubit_gates", { numeric: true, show: whole, decides: board === "cost" }),
    column("Depth", "depth", { numeric: true, show: whole }),
    column("Check", "standing", { show: badge, decides: board === "unranked" }),
    ...[["Energy (Ha)", "energy_ha"], ["Reference (Ha)", "reference_ha"], ["Tier", "tier"], ["Entry", "id"]]
      .map(([title, key]) => column(title, key, { savedOnly: true })),
  ];
  const boards = Object.keys(RULES).filter((name) => name === "all" || places.some((place) => place.board === name));
  let board, shown = entries, chosen = null;
  const showRows = sortableTable(byId("leaderboard"), {
    limit: 12, choose: (row) => choose(row.id), isChosen: (row) => row.id === chosen?.id, name: () => `Leaderboard ${board}`,
  });

  function rowsOf(name) {
    const ids = new Set(shown.map((entry) => entry.id));
    return name === "all" ? shown : places.filter((place) => place.board === name && ids.has(place.id)).map((place) => ({ ...byEntry.get(place.id), ...place }));
  }

  // Until the reader picks a board, it is the first that has any of the filtered entries.
  function drawBoard() {
    board = boards.find((name) => name === view.get("vqe.board")) ?? boards.find((name) => rowsOf(name).length) ?? boards[0];
    showRows(columnsOf(board), rowsOf(board));
    const ranks = board === "all" || board === "unranked" ? "" : " Ranks hold within one problem, among all its entries.";
    byId("board-rule").textContent = `${RULES[board]}${ranks} Choose a row, by pointer or with the arrow keys and Enter, to see its checks below.`;
    for (const tab of byId("boards").children) {
      tab.ariaPressed = tab.name === board;
      tab.lastChild.textContent = whole(rowsOf(tab.name).length);
    }
  }

  const thresholds = (axis, across) => [[chemical_accuracy_mha, "dot", "passed"], [certified_mha, "dash", "quiet"]].map(([at, dash, tone]) => ({
    type: "line", [`${axis}0`]: at, [`${axis}1`]: at, [`${across}ref`]: "paper", [`${across}0`]: 0, [`${across}1`]: 1,
    layer: "below", line: { color: colour(tone), width: 1.4, dash },
  }));

  const keyOf = (rows, mark) => [
    ...ansatze.flatMap((ansatz, index) => rows.filter((entry) => entry.ansatz === ansatz).slice(0, 1)
      .map((entry) => [mark ?? "●■◆▲▼"[index % 5], tint(entry), named(ansatz)])),
    ...(several && !mark ? [["○", colour("quiet"), "imported"]] : []),
    ["····", colour("passed"), `chemical accuracy, ${chemical_accuracy_mha} mHa`], ["– –", colour("quiet"), `certified, ${certified_mha} mHa`],
  ];
  const notesOn = (rows) => (rows.some((entry) => entry.ansatz === "compact") && byId("exact-state") ? [byId("exact-state").textContent] : []);

  // Both thresholds are always in view.
  const gapAxis = (gaps, title = "Gap (mHa)") => ({ title, type: "log", range: logRange([0.3, 1.5 * certified_mha, ...gaps.map(floored)]) });

  // A logarithmic axis with a place for zero.
  const scaled = (gates) => (gates ? Math.log10(gates) : -0.6);
  function gatesAxis(rows) {
    const counts = rows.map((entry) => entry.two_qubit_gates), hasZero = counts.includes(0);
    const [low, high] = logRange(hasZero ? [1, 10, ...counts] : counts);
    const round = logTicks(10 ** low, 10 ** high, PHONE.matches ? 5 : 7).filter(Number.isInteger);
    const ticks = hasZero ? [0, ...round] : round.length < 3 ? [1, 2, 3, 4].filter((gates) => scaled(gates) >= low) : round;
    const range = [hasZero ? scaled(0) - 0.2 : low, Math.max(high, scaled(ticks.at(-1)) + 0.03)];
    return { title: "Two-qubit gates", range, tickvals: ticks.map(scaled), ticktext: ticks.map((gates) => (gates ? tickText(gates) : "0")) };
  }

  function marks(rows, x, y) {
    return ansatze.flatMap((ansatz, index) => {
      const own = rows.filter((entry) => entry.ansatz === ansatz);
      const symbol = ["circle", "square", "diamond", "triangle-up", "triangle-down"][index % 5];
      return own.length ? [{
        type: "scatter", mode: "markers", x: own.map(x), y: own.map(y), hoverinfo: "text",
        customdata: own.map((entry) => entry.id),
        marker: { color: tint(own[0]), size: 8, opacity: 0.85, symbol: own.map((entry) => symbol + (entry.origin === "ledger" ? "" : "-open")) },
        text: own.map((entry) => [
          entry.problem, method(entry),
          `${gapText(entry.gap_mha)} mHa, ${entry.two_qubit_gates ?? "uncounted"} two-qubit gates`,
        ].map(label).join("<br>")),
      }] : [];
    });
  }

  function drawCharts() {
    const rows = shown.filter((entry) => entry.ranked), gaps = rows.map((entry) => entry.gap_mha);
    const names = distinct(rows.map((entry) => entry.problem)).sort(collator.compare);
    const height = Math.max(PHONE.matches ? 260 : 340, 60 + 21 * names.length), gap = (entry) => floored(entry.gap_mha);
    const line = (entry) => names.indexOf(entry.problem) + 0.2 * ((ansatze.indexOf(entry.ansatz) % 3) - 1);
    chart("gaps", marks(rows, gap, line), {
      height, key: keyOf(rows), notes: notesOn(rows), x: gapAxis(gaps), y: rowAxis(names.map(brief)), shapes: thresholds("x", "y"),
    });
    const counted = rows.filter((entry) => entry.two_qubit_gates !== null);
    chart("cost", marks(counted, (entry) => scaled(entry.two_qubit_gates), gap), {
      height: Math.min(height, 560), key: keyOf(counted), y: gapAxis(gaps), shapes: thresholds("y", "x"),
      x: gatesAxis(counted), notes: notesOn(counted),
    });
  }

  const frontProblem = byId("front-problem");

  function drawFront() {
    const problem = frontProblem.value;
    const rows = entries.filter((entry) => entry.problem === problem && entry.ranked && entry.two_qubit_gates !== null);
    const gates = (entry) => scaled(entry.two_qubit_gates), gap = (entry) => floored(entry.gap_mha);
    const sound = rows.filter((entry) => 100 * entry.leak <= certified_leak_percent);
    const front = [];
    for (const entry of sound.sort((a, b) => gates(a) - gates(b) || gap(a) - gap(b))) {
      if (!front.length || gap(entry) < gap(front.at(-1))) front.push(entry);
    }
    const line = { color: colour("quiet"), width: 1.5, shape: "hv" };
    chart("front", [{ type: "scatter", mode: "lines", x: front.map(gates), y: front.map(gap), line, hoverinfo: "skip" }, ...marks(rows, gates, gap)], {
      height: 320, key: [...keyOf(rows), ["—", colour("quiet"), "front"]], notes: notesOn(rows), subject: problem,
      x: gatesAxis(rows), y: gapAxis(rows.map(gap)), shapes: thresholds("y", "x"),
    });
  }

  // The last step's summary repeats the entry's claims, so it stands alone only if they were checked and hold.
  function stepItem(index, entry) {
    const { step, label: name, summary, after, outputs } = steps[index], isOwn = index === entry.record;
    const files = Object.entries(outputs).map(([file, digest]) => ({ text: `${file} ${digest.slice(0, 12)}`, isNamed: Boolean(FINDINGS.faults[digest]) }));
    const hasFailed = isOwn && entry.standing === "failed", fault = FINDINGS.faults[name];
    const failedChecks = distinct((FINDINGS.results[entry.id]?.others ?? []).filter(({ status }) => status === "failed").map(({ check }) => check));
    const isAtFault = hasFailed && Boolean(FINDINGS.faults[entry.id]);
    let said = summary;
    if (hasFailed) said = failedChecks.length ? `Failed: ${failedChecks.join(", ")}.` : "Failed, so its claims do not stand.";
    else if (isOwn && !isSound(entry)) said = `Claimed, and not checked: ${summary}`;
    return element("li", { className: hasFailed || fault || files.some(({ isNamed }) => isNamed) ? "failed" : "" },
      element("p", {}, element("b", {}, step), aside(` record ${index}${after.length ? `, from ${after.join(", ")}` : ""}`)),
      element("p", { className: hasFailed ? "fault" : "" }, said),
      fault ? element("p", { className: "fault" }, `Failed ${fault}`) : "",
      element("p", { className: "quiet" }, ...files.flatMap(({ text, isNamed }) =>
        [element("code", { className: isNamed || isAtFault ? "fault" : "" }, isNamed ? `✕ ${text} is named in a fault` : text), " "])));
  }

  function drawEntry(entry) {
    const hartree = (value) => `${value.toFixed(8)} Ha`;
    const tier = entry.tier ? aside(isSound(entry) ? `Tier: ${entry.tier}` : `Claimed tier: ${entry.tier}`) : "";
    byId("entry").replaceChildren(
      element("p", {}, element("b", {}, entry.problem), `: ${method(entry)}`),
      element("p", {}, element("code", {}, entry.id)),
      element("p", {}, badge(entry.standing), " ", accuracy(entry) === "yes" ? toned("chemically accurate", "passed") : "", " ", tier),
      checksOf(entry.id),
      isSound(entry) ? "" : element("p", { className: "quiet" }, "The figures below are the entry's own claims."),
      facts([
        ["Energy", entry.energy_ha, hartree], ["Reference", entry.reference_ha, hartree], ["Hartree–Fock", entry.hf_ha, hartree],
        ["Gap", entry.gap_mha, (gap) => `${gapText(gap)} mHa`], ["Leak from the sector", entry.leak, (leak) => `${Math.abs(100 * leak).toFixed(3)}%`],
        ["Qubits", entry.qubits], ["Two-qubit gates", entry.two_qubit_gates, whole], ["Depth", entry.depth, whole],
        ["T gates, estimated", entry.t_estimate, whole],
      ]),
      element("ol", { className: "lineage" }, ...entry.steps.map((index) => stepItem(index, entry))));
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
    chart("convergence", traces, {
      height: 320, key: keyOf(rivals, "━"), notes: notesOn(rivals), subject: entry.problem, shapes: thresholds("y", "x"),
      x: { title: "Recorded point of the search", type: "log", range: logRange([1, 10, ...traces.map((trace) => trace.x.length)]) },
      y: gapAxis(traces.flatMap((trace) => trace.y), "Distance from the reference (mHa)"),
      annotations: traces.length ? [] : [{ text: "No search was recorded.", showarrow: false, xref: "paper", yref: "paper" }],
    });
  }

  // The panel never shows an entry that the filters leave out.
  function drawChosen() {
    const wanted = shown.find((entry) => entry.id === view.get("vqe.entry"));
    const entry = wanted ?? byEntry.get((rowsOf(board)[0] ?? shown[0])?.id) ?? null, isNew = entry !== chosen;
    chosen = entry;
    showRows.markChosen();
    byId("around-entry").hidden = !entry;
    const link = element("a", { href: "#chosen" }, "Go to its checks");
    byId("choice").replaceChildren(...(wanted ? [element("b", {}, brief(entry.problem)), `: ${method(entry)}. `, link] : []));
    if (!entry) byId("entry").replaceChildren(element("p", { className: "quiet" }, "No entry matches the filters."));
    if (!entry || !isNew) return;
    drawEntry(entry);
    drawConvergence(entry);
    const options = [...frontProblem.options];
    options.forEach((option) => { option.defaultSelected = option.value === entry.problem; });
    frontProblem.value = options.find(({ text }) => text === view.get(frontProblem.id))?.value ?? entry.problem;
    drawFront();
  }

  function choose(id) {
    if (!shown.some((entry) => entry.id === id)) return;
    view.set({ "vqe.entry": id, [frontProblem.id]: null }, frontProblem);
    chosen = null;
    drawChosen();
  }

  for (const name of boards) {
    const onclick = () => {
      view.set({ "vqe.board": name }, byId("boards"));
      drawBoard();
      drawChosen();
    };
    byId("boards").append(element("button", { name, onclick }, `${name[0].toUpperCase()}${name.slice(1)} `, element("small")));
  }
  frontProblem.append(...[...problems.keys()].sort(collator.compare).map((problem) => new Option(brief(problem), problem)));
  frontProblem.onchange = drawFront;
  for (const id of ["gaps", "cost", "front"]) {
    chart(id, []);
    byId(id).on("plotly_click", ({ points }) => choose(points[0].customdata));
  }
  filters(byId("vqe-filters"), entries, {
    choices: {
      Molecule: (entry) => entry.molecule ?? "unknown", Mapping: (entry) => named(entry.mapping), Ansatz: (entry) => named(entry.ansatz),
      "Chemical accuracy": (entry) => accuracy(entry) ?? "unranked",
      Tier: (entry) => entry.tier ?? "none", Source: (entry) => named(entry.origin), Check: (entry) => entry.standing,
    },
    searched: (entry) => `${entry.id} ${entry.problem} ${accuracy(entry) === "yes" ? "chemically accurate" : ""}`,
    noun: "entries",
    changed(passing) {
      shown = passing;
      drawCharts();
      drawBoard();
      drawChosen();
    },
  });

  // Each scan: its energies along the coordinate, and beside them each circuit's gap.
  DATA.vqe.curves.forEach(({ title, variable, points }, index) => {
    const figure = (id, heading, caption) => element("figure", { className: "card" },
      element("h3", {}, heading), element("div", { id }), element("figcaption", {}, caption));
    byId("curves").append(element("div", { className: "pair" },
      figure(`curve-${index}`, `Energy along ${variable}`, `${title}.`),
      figure(`curve-gap-${index}`, `Gap along ${variable}`, `${title}. The best entry of each ansatz at each point, whatever the filters.`)));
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
      x, y: { title: "Energy (Ha)" }, subject: title, notes: notesOn(points),
      key: [
        ["—", ink, "Exact in the active space"], ["····", quiet, "Hartree–Fock"], ...series.map(([row]) => ["●", tint(row), named(row.ansatz)]),
        ...(points.some((row) => row.excited_state) ? [["✕", failed, "The reference is an excited state"]] : []),
      ],
    });
    chart(`curve-gap-${index}`, series.map((rows) => trace(rows, (row) => floored(row.gap_mha), tint(rows[0]), { mode: "lines+markers" })), {
      x, y: gapAxis(points.map((row) => row.gap_mha)), shapes: thresholds("y", "x"), key: keyOf(points, "●"), subject: title, notes: notesOn(points),
    });
  });
})();
