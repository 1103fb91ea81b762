"use strict";
(() => {
  const { models, stated, repeated, prompts, totals } = DATA.programs;
  const star = stated ? "*" : "";
  const RUNGS = [
    ["execution", "Execution"], ["assembly", "Assembly"], ["signature", "Signature"],
    ["ordered", `Ordered${star}`], ["parameter", `Parameter-aware${star}`],
    ...(totals.equivalent_count === null ? [] : [["equivalent", "Equivalent"]]),
  ];
  const COMPONENTS = [
    ["num_qubits_match", "Qubits"], ["num_clbits_match", "Clbits"], ["gate_count_match", "Gate<br>count"],
    ["gate_types_match", "Gate<br>types"], ["signature", "All"],
  ];
  const MARKS = [["●", "circle"], ["■", "square"], ["◆", "diamond"], ["▲", "triangle-up"]];
  const total = (rows, key) => (rows.some((row) => row[key] === null) ? null : rows.reduce((sum, row) => sum + row[key], 0));
  const share = (rows, key) => (total(rows, key) === null || !rows.length ? null : (100 * total(rows, key)) / total(rows, "cells"));
  const percent = (value) => `${value.toFixed(1)}%`;
  const PERCENT_AXIS = { range: [-2, 103], dtick: PHONE.matches ? 50 : 25, ticksuffix: "%", title: "Share of cells" };
  const NOTES = ["Intervals are Wilson's 95% intervals over the prompts.", ...(stated ? ["* As the release states them."] : [])];
  const heightOf = (rows) => Math.max(170, 80 + 28 * rows.length);

  const ranked = (row) => `${row.tied ? "=" : ""}${row.rank}`;

  // Wilson's 95% interval, in percent. Models find the same prompts hard, so only prompts count as draws.
  function interval(value) {
    const [z, rate] = [1.959964, value / 100];
    const reach = z * Math.sqrt((rate * (1 - rate)) / prompts + (z / (2 * prompts)) ** 2);
    return [-reach, reach].map((step) => (100 * (rate + z ** 2 / (2 * prompts) + step)) / (1 + z ** 2 / prompts));
  }
  const withInterval = (value) => `${percent(value)} (${interval(value).map((end) => Math.abs(end).toFixed(0)).join("–")})`;

  // One row for each name, with a mark for each series: on its interval, or on a line that spans the marks.
  function dots(id, names, series, { height, x = PERCENT_AXIS, notes, leads, spanned = false }) {
    const spans = spanned ? names.map((_, row) => series.map(({ values }) => values[row]).filter((value) => value !== null)) : [];
    const line = {
      type: "scatter", mode: "lines", hoverinfo: "skip", line: { color: colour("rule"), width: 5 },
      x: spans.flatMap((span) => [Math.min(...span), Math.max(...span), null]), y: spans.flatMap((_, row) => [row, row, null]),
    };
    const marks = series.map(({ name, values, tint }, index) => {
      const reach = (end) => values.map((value) => (value === null ? 0 : Math.abs(interval(value)[end] - value)));
      const offset = spanned ? 0 : 0.25 * (index - (series.length - 1) / 2);
      return {
        type: "scatter", mode: "markers", x: values, y: names.map((_, row) => row + offset), hoverinfo: "text",
        marker: { color: tint, size: spanned ? 9 : 7, opacity: 0.9, symbol: MARKS[index % 4][1] },
        error_x: { visible: !spanned, type: "data", symmetric: false, array: reach(1), arrayminus: reach(0), color: tint, thickness: 1.2, width: 0 },
        text: values.map((value, row) => (value === null ? "" : `${label(names[row])}<br>${name}: ${(spanned ? percent : withInterval)(value)}`)),
      };
    });
    const key = series.map(({ name, tint }, index) => [MARKS[index % 4][0], tint, name]);
    const footnotes = spanned ? ["A line spans the runs. A † gives the number of requests that failed at the provider."] : NOTES;
    chart(id, [line, ...marks], { height, key, x, notes: footnotes, y: { ...rowAxis(names, notes, leads), showgrid: false } });
  }

  const profile = (groups) => [0, 2, RUNGS.length - 1].map((rung, index) => ({
    name: RUNGS[rung][1], values: groups.map((rows) => share(rows, RUNGS[rung][0])), tint: colour(`series-${index}`),
  })).filter(({ values }) => values.some((value) => value !== null));

  function drawLadder(rows, height) {
    const shares = RUNGS.map(([key]) => share(rows, key));
    const text = RUNGS.map(([key], rung) =>
      (shares[rung] === null ? "not recorded" : `<b>${withInterval(shares[rung])}</b><br>${whole(total(rows, key))} of ${whole(total(rows, "cells"))}`));
    // A phone has no room for the figures on the bars, so they go below the names.
    const beside = PHONE.matches ? text.map((figures) => `<br>${figures}`) : [];
    chart("ladder", [{
      type: "bar", orientation: "h", x: shares.map((value) => value ?? 0), y: RUNGS.map((_, rung) => rung), text: PHONE.matches ? [] : text, hoverinfo: "skip",
      textposition: "auto", constraintext: "none", textangle: 0, insidetextanchor: "end", insidetextfont: { color: "#fff" }, width: 0.8,
      marker: { color: RUNGS.map((_, rung) => (rung > 4 ? "#1d7a5f" : stated && rung > 2 ? "#6b7280" : "#1f5f9e")) },
    }], { height: Math.max(height, PHONE.matches ? 60 + 58 * RUNGS.length : 0), notes: NOTES, x: { ...PERCENT_AXIS, range: [0, 103] }, y: { ...rowAxis(RUNGS.map(([, name]) => name), beside), showgrid: false } });
  }

  function drawComponents(rows) {
    const z = rows.map((row) => COMPONENTS.map(([key]) => share([row], key)));
    chart("components", rows.length ? [{
      type: "heatmap", z, zmin: 0, zmax: 100, xgap: 2, ygap: 2, showscale: false, texttemplate: "%{z:.0f}", hoverinfo: "text",
      colorscale: [[0, "#f2b98a"], [0.5, "#f7f7f4"], [1, "#6aaee0"]], textfont: { size: 11, color: "#1c2430" },
      hovertext: z.map((shares, row) => shares.map((value) => `${label(rows[row].model)}: ${percent(value)}`)),
    }] : [], {
      height: heightOf(rows) + (PHONE.matches ? 70 : 19), y: { ...rowAxis(rows.map((row) => row.model)), showgrid: false, showline: false },
      x: {
        title: "What matches the target, in percent of cells", showgrid: false, showline: false, tickangle: PHONE.matches ? -90 : 0,
        tickvals: COMPONENTS.map((_, i) => i), ticktext: COMPONENTS.map(([, name]) => (PHONE.matches ? name.replace("<br>", " ") : name)),
      },
    });
  }

  function drawRepeatability(rows) {
    const runs = Math.max(0, ...rows.map((row) => row.repeats.signature_rates.length));
    const series = Array.from({ length: runs }, (_, run) => ({
      name: `Run ${run + 1}`, tint: colour(`series-${run % 5}`),
      values: rows.map((row) => (run < row.repeats.signature_rates.length ? 100 * row.repeats.signature_rates[run] : null)),
    }));
    const notes = rows.map(({ repeats }) => (repeats.provider_errors ? ` † ${whole(repeats.provider_errors)}` : ""));
    dots("repeatability", rows.map((row) => row.model), series, {
      notes, spanned: true, height: 80 + 21 * Math.max(rows.length, 4), x: { ticksuffix: "%", autorange: true, title: "Signature matches, as a share of the repeated prompts" },
    });
  }

  const repeats = (title, key, show) => ({ title, numeric: true, value: (row) => row.repeats?.[key] ?? null, show });
  const COLUMNS = [
    column("Rank", "rank", { numeric: true, show: (_, row) => ranked(row) }),
    column("Model", "model"),
    ...RUNGS.map(([key, title]) => ({ title, numeric: true, value: (row) => share([row], key), show: key === "signature" ? withInterval : percent, decides: key === "signature" })),
    ...["Signature, 95% low", "Signature, 95% high"].map((title, end) => ({
      title, numeric: true, savedOnly: true, value: (row) => interval(share([row], "signature"))[end],
    })),
    ...(totals.equivalent_count === null ? [] : [column("Undecided", "undecided", { numeric: true, show: whole })]),
    { title: "ES-gap", numeric: true, value: (row) => share([row], "execution") - share([row], "signature"), show: percent },
    ...(repeated ? [
      repeats("Run range", "signature_range_pp", (points) => `${points.toFixed(1)} pp`),
      repeats("Agreement", "signature_gwet_ac1", (agreement) => agreement.toFixed(2)),
    ] : []),
    column("Cells", "cells", { numeric: true, show: whole }),
    column("Provider", "provider"),
  ];
  const showRows = sortableTable(byId("models"), { limit: 25 });

  filters(byId("programs-filters"), models, {
    choices: { Provider: (row) => row.provider },
    searched: (row) => row.model,
    noun: "models",
    changed(rows) {
      const groups = distinct(rows.map((row) => row.provider)).map((name) => rows.filter((row) => row.provider === name));
      groups.sort((a, b) => share(b, "signature") - share(a, "signature"));
      const height = Math.max(320, heightOf(groups));
      drawLadder(rows, height);
      dots("providers", groups.map((group) => `${group[0].provider} (${group.length})`), profile(groups), { height });
      dots("profiles", rows.map((row) => row.model), profile(rows.map((row) => [row])), { height: heightOf(rows), leads: rows.map((row) => `${ranked(row)}. `) });
      drawComponents(rows);
      if (repeated) drawRepeatability(rows.filter((row) => row.repeats));
      showRows(COLUMNS, rows);
    },
  });
})();
