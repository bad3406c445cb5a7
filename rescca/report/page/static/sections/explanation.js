// One pair in detail: its evidence, its joint rotamers and its canonical functions.
"use strict";

const EVIDENCE_KINDS = {
  direct: "strong",
  dependent: "medium",
  "few transitions": "caution",
  "replicas disagree": "caution",
};
const DOUBTS = {
  "not significant": "Not significant: its scores, and any pattern in its angles, may be chance.",
  "few transitions": "Not a finding: it rests on a few changes of state, which may have coincided by chance.",
  "replicas disagree": "Not a finding: both residues are stuck in different wells in different replicas.",
  "not tested": "Significance was not tested: its scores, and any pattern in its angles, may be chance.",
};
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "triangle-down", "cross"];

function evidenceTag(code) {
  const verdict = data.pairs.verdicts[code];
  return tag(verdict, EVIDENCE_KINDS[verdict]);
}

function pairFacts(row, names) {
  const { pairs } = data;
  const heading = (text, i) => element("th", { class: i > 0 && "number" }, text);
  const line = (score) => {
    const [low, high] = [pairs[`${score}_low`][row], pairs[`${score}_high`][row]];
    const interval = isMissing(low) ? "–" : `${fixed(low)}–${fixed(high)}`;
    const texts = [fixed(pairs[score][row]), interval, fixed(pairs[`${score}_null`][row]), qText(pairs[`${score}_q`][row])];
    return element("tr", {}, element("td", {}, data.scoreNames[score].split(" ")[0]), texts.map((text) => element("td", { class: "number" }, text)));
  };
  const table = element(
    "table",
    {},
    element("thead", {}, element("tr", {}, ["", "Score", "95% interval", "Chance", "q"].map(heading))),
    element("tbody", {}, Object.keys(data.scoreNames).map(line)),
  );
  const notes = [
    !isMissing(pairs.distance[row]) && `${fixed(pairs.distance[row], 1)} Å apart`,
    !isMissing(pairs.transitions[row]) && counted(pairs.transitions[row], "transition"),
  ];
  const title = [names.join(" – "), " ", evidenceTag(pairs.evidence[row]), " "];
  return [
    element("h4", {}, title, element("span", { class: "note" }, notes.filter(Boolean).join(", "))),
    element("div", { class: "scroll" }, table),
  ];
}

function rotamerTable(caption, { rows, columns }, shares, high) {
  const stacked = (name) => name.replace("° ", "°\n");
  const cell = (share) => {
    const style = `background: ${colourAt(data.colours.sequential, share / high)}`;
    return element("td", { style: share / high > 0.62 ? `${style}; color: white` : style }, percent(share));
  };
  const head = element("tr", {}, element("th"), columns.map((name) => element("th", { scope: "col" }, stacked(name))));
  const body = rows.map((name, i) => element("tr", {}, element("th", { scope: "row" }, stacked(name)), shares[i].map(cell)));
  const table = element("table", {}, element("caption", {}, caption), head, body);
  return element("div", { class: "scroll", style: `--least: ${3.4 * (columns.length + 1)}rem` }, table);
}

/** The correlation between being in one row's rotamer and being in one column's. */
function cellCorrelation({ observed, expected }, i, j) {
  const variance = (shares) => {
    const share = shares.reduce((sum, part) => sum + part);
    return share * (1 - share);
  };
  return (observed[i][j] - expected[i][j]) / Math.sqrt(variance(observed[i]) * variance(observed.map((line) => line[j])));
}

function rotamerPanel(explanation, names, dependence) {
  const { rows, columns, observed, expected } = explanation;
  const cells = observed.flatMap((line, i) => line.map((share, j) => ({ i, j, excess: share - expected[i][j] })));
  const { i, j, excess } = cells.reduce((best, cell) => (cell.excess > best.excess ? cell : best));
  const minor = cellCorrelation(explanation, i, j) < dependence / 2;
  const rest = minor ? " That is a small part of their dependence: the plots below show the finer motions." : "";
  const sentence =
    excess < 0.005
      ? "Their rotamers combine about as often as those of independent residues would; any coupling lies within the wells or in rare states."
      : `${names[0]} near ${rows[i]} goes with ${names[1]} near ${columns[j]} in ${percent(observed[i][j])} ` +
        `of the ensemble; independent residues would give ${percent(expected[i][j])}.${rest}`;
  const high = largest([...observed.flat(), ...expected.flat()]);
  const tables = [
    rotamerTable("Observed", explanation, observed, high),
    rotamerTable("If independent", explanation, expected, high),
  ];
  return [
    element("p", {}, sentence),
    element("div", { class: "rotamers" }, tables),
    element("p", { class: "note" }, `Rows: ${names[0]}. Columns: ${names[1]}. Each angle counts towards the nearest well.`),
  ];
}

const binCentres = ({ start, period }, count) => Array.from({ length: count }, (_, i) => start + ((i + 0.5) * period) / count);

function drawCurves(node, { curves, chosen }) {
  const traces = curves.map((curve, i) => ({
    x: binCentres(curve, curve.mean.length),
    y: curve.mean,
    text: curve.share.map(percent),
    name: curve.angle + (curve.period < 360 ? " (folded)" : ""),
    mode: "lines+markers",
    opacity: chosen.includes(i) ? 1 : 0.45,
    line: { color: data.colours.categorical[i], width: 1.5 },
    marker: { size: curve.share.map((share) => 3 + 20 * Math.sqrt(share)), symbol: SYMBOLS[i], opacity: 1 },
    hovertemplate: "%{x}: %{y}, in %{text} of the ensemble",
  }));
  const start = Math.min(...curves.map((curve) => curve.start));
  const stop = Math.max(...curves.map((curve) => curve.start + curve.period));
  drawChart(node, traces, {
    xaxis: angleAxis("Angle", start, stop - start),
    yaxis: axis("Canonical function", { zeroline: true, zerolinecolor: "#c3ccd5" }),
    showlegend: true,
  });
}

/** The function over two angles that act together. */
function drawMap(node, { curves, chosen, map }) {
  const side = Math.sqrt(map.length);
  const [across, up] = chosen.map((i) => curves[i]);
  const trace = {
    type: "heatmap",
    x: binCentres(across, side),
    y: binCentres(up, side),
    z: Array.from({ length: side }, (_, line) => map.slice(line * side, (line + 1) * side)),
    zmid: 0,
    colorscale: colourScale(data.colours.diverging),
    colorbar: { thickness: 10, outlinewidth: 0, title: { text: "Canonical function", side: "right" } },
    hoverongaps: false,
    hovertemplate: "%{x}, %{y}: %{z}<extra></extra>",
  };
  const [xaxis, yaxis] = [across, up].map(({ angle, start, period }) => angleAxis(angle, start, period));
  drawChart(node, [trace], { xaxis, yaxis, plot_bgcolor: data.colours.blank });
}

/** Fills the panels for a row of the pairs, or for none (−1). */
function explainPair(row) {
  const explanation = data.explanations[row];
  const names = row < 0 ? [] : pairLabels(row);
  const prompt = element("p", { class: "note" }, "Choose a pair to see its evidence, its rotamers and its motions.");
  byId("pair-facts").replaceChildren(...(row < 0 ? [prompt] : pairFacts(row, names)));
  byId("pair-rotamers").replaceChildren(...(explanation ? rotamerPanel(explanation, names, data.pairs.dependence[row]) : []));
  byId("unexplained").hidden = row < 0 || Boolean(explanation);
  byId("pair-functions").hidden = !explanation;
  const doubt = row >= 0 && DOUBTS[data.pairs.verdicts[data.pairs.evidence[row]]];
  byId("pair-question").textContent = doubt ? "Is this pair coupled?" : "Why is this pair coupled?";
  if (doubt) byId("pair-facts").append(element("p", { class: "verdict limited" }, doubt));
  byId("pair-functions").querySelectorAll(".side").forEach((node, i) => {
    clearCharts(node);
    if (!explanation) return;
    const side = explanation.sides[i];
    const chart = () => node.appendChild(element("div", { class: "chart" }));
    node.append(element("h4", {}, names[i]));
    drawCurves(chart(), side);
    if (side.map) drawMap(chart(), side);
  });
}
