// The sampling checks: how well parts of the run agree, and how well each residue was sampled.
"use strict";

function drawConvergence(node) {
  const { frames, agreement } = data.convergence;
  const trace = { x: frames, y: agreement, mode: "lines+markers", line: { color: data.colours.blue }, hovertemplate: "%{x:,} conformations: %{y:.2f}<extra></extra>" };
  drawChart(node, [trace], {
    xaxis: axis("Conformations in each part", { rangemode: "tozero" }),
    yaxis: axis("Agreement of the scores", { range: [Math.min(...agreement, 0) - 0.05, 1.03] }),
    shapes: [levelLine(data.agreeing)],
  });
}

function drawSamples(node) {
  const table = data.residueTable;
  const samples = table.effective_samples.filter((_, i) => table.analysed[i]);
  const range = [-0.1, Math.log10(largest(samples, 100)) + 0.2];
  drawProfile(node, data.residues, samples, {
    flagged: (i) => samples[i] < data.fewSamples,
    hover: (i) => whole(samples[i]),
    yaxis: axis("Independent samples", { type: "log", range, dtick: 1, tickformat: "," }),
    level: data.fewSamples,
    colours: [data.colours.blue, data.colours.orange],
  });
}

function drawMethyls(figure) {
  const { residue, methyl, s2, measured } = data.methyls;
  const [along, against] = figure.querySelectorAll(".chart");
  const text = residue.map((label, i) => plainText(`${label} ${methyl[i]}`));
  const sequence = [...new Set([...data.residueTable.residue, ...residue])];
  const shown = sequence.slice(sequence.findIndex((label) => residue.includes(label)), sequence.findLastIndex((label) => residue.includes(label)) + 1);
  const x = residue.map((label) => shown.indexOf(label));
  const points = (name, values, color, symbol) => ({ ...values, name, text, mode: "markers", marker: { color, symbol, size: 6 }, hovertemplate: "%{text}: %{y:.2f}<extra></extra>" });
  const scale = (title) => axis(title, { range: [-0.03, 1.03] });
  const { blue, orange, faint } = data.colours;
  const traces = [points("Ensemble", { x, y: s2 }, blue), measured && points("Measured", { x, y: measured }, orange, "diamond-open")];
  drawAlongSequence(along, shown.map(parseResidue), traces.filter(Boolean), { yaxis: scale("S²") });
  if (!measured) return;
  const diagonal = { type: "line", x0: 0, y0: 0, x1: 1, y1: 1, line: { color: faint, width: 1 } };
  drawChart(against, [points("", { x: measured, y: s2 }, blue)], { xaxis: scale("Measured S²"), yaxis: scale("S² of the ensemble"), shapes: [diagonal] });
}

function showResidueTable() {
  const rows = data.residueTable;
  const well = (title, values) => ({ title, values, show: (share) => (isMissing(share) ? "–" : percent(share)), wide: true });
  const table = new Table(byId("residue-table"), {
    noun: "residue",
    fields: rows,
    faint: (row) => !rows.analysed[row],
    columns: [
      labelColumn(rows.residue),
      numberColumn("Samples", rows.effective_samples, 0, { rising: true, hint: "Independent samples" }),
      numberColumn("Correlation time", rows.correlation_time, 1, { wide: true, hint: "In frames" }),
      numberColumn("χ1 transitions", rows.transitions, 0, { rising: true }),
      well("χ1 60°", rows.chi1_plus),
      well("χ1 180°", rows.chi1_trans),
      well("χ1 300°", rows.chi1_minus),
      { title: "Note", values: rows.reason, text: true, show: (text) => element("span", { class: "wraps" }, text) },
    ],
  });
  table.sortBy({ values: rows.analysed });
  const residues = rows.residue.map(parseResidue);
  byId("residues").querySelector("input").oninput = ({ target }) => {
    const sets = parseQuery(target.value, residues, data.aminoAcids, data.sites);
    table.filter((row) => !sets.length || sets.some(({ flags }) => flags[row]));
  };
}

function showSampling() {
  const charts = { convergence: drawConvergence, samples: drawSamples, methyls: drawMethyls };
  for (const [id, draw] of Object.entries(charts)) {
    if (byId(id)) whenVisible(byId(id), () => draw(byId(id)));
  }
  showResidueTable();
}
