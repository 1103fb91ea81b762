"use strict";
DATA.tasks.boards.forEach(({ models, has_tests: hasTests }, number) => {
  const MARKS = [["●", "circle"], ["■", "square"], ["◆", "diamond"]];
  const percent = (rate) => `${(100 * rate).toFixed(1)}%`;
  const span = (row, k) => row.pass_at_k_intervals[k].map(percent).join(" to ");
  const every = distinct(models.flatMap((row) => Object.keys(row.pass_at_k))).sort((a, b) => a - b);
  const ks = distinct([every[0], every[Math.floor(every.length / 2)], every.at(-1)]).filter(Boolean);

  const traces = ks.map((k, index) => {
    const rows = models.map((row, place) => ({ row, place })).filter(({ row }) => k in row.pass_at_k);
    const reach = (end) => rows.map(({ row }) => 100 * Math.abs(row.pass_at_k_intervals[k][end] - row.pass_at_k[k]));
    const tint = colour(`series-${index}`);
    return {
      type: "scatter", mode: "markers", hoverinfo: "text", marker: { color: tint, size: 9, symbol: MARKS[index][1] },
      x: rows.map(({ row }) => 100 * row.pass_at_k[k]), y: rows.map(({ place }) => place + 0.26 * (index - (ks.length - 1) / 2)),
      error_x: { type: "data", symmetric: false, array: reach(1), arrayminus: reach(0), color: tint, thickness: 1.5, width: 0 },
      text: rows.map(({ row }) => `${label(row.model)}<br>pass@${k}: ${percent(row.pass_at_k[k])} (${span(row, k)})`),
    };
  });
  chart(`tasks-chart-${number}`, traces, {
    height: 100 + (14 + 12 * ks.length) * models.length, key: ks.map((k, index) => [MARKS[index][0], colour(`series-${index}`), `pass@${k}`]),
    notes: ["Each line is a 95% Wilson interval over the tasks."],
    x: { range: [-2, 103], dtick: PHONE.matches ? 50 : 25, ticksuffix: "%", title: "Share of tasks solved within k answers" },
    y: { ...rowAxis(models.map((row) => row.model)), showgrid: false },
  });

  const counted = (title, key) => column(title, key, { numeric: true, show: whole });
  sortableTable(byId(`tasks-table-${number}`), { limit: 25 })([
    column("Rank", "rank", { numeric: true, show: (rank, row) => `${row.tied ? "=" : ""}${rank}` }),
    column("Model", "model"),
    ...ks.flatMap((k, index) => [
      {
        title: `pass@${k}`, numeric: true, decides: index === 0, value: (row) => row.pass_at_k[k] ?? null,
        show: (rate, row) => element("span", {}, percent(rate), " ", element("span", { className: "quiet interval" }, `(${span(row, k)})`)),
      },
      ...["low", "high"].map((end, at) => ({
        title: `pass@${k}, 95% ${end}`, numeric: true, savedOnly: true, value: (row) => row.pass_at_k_intervals[k]?.[at] ?? null,
      })),
    ]),
    ...(hasTests ? [counted("Passed", "passed_count")] : [counted("Equivalent", "equivalent_count"), counted("Undecided", "undecided_count"), counted("Signature", "signature_count")]),
    counted("Answers", "counted_samples"), counted("Tasks", "counted_tasks"), counted("Outages", "outage_count"),
    column("Check", "standing", { show: badge }),
  ], models);
});
