// One pair in detail: its evidence, its joint rotamers and its canonical functions.
"use strict";

const EVIDENCE_KINDS = {
  direct: "strong",
  dependent: "medium",
  "few transitions": "caution",
  "replicas disagree": "caution",
  drift: "caution",
};
const DOUBTS = {
  "not significant": "Not significant: its scores, and any pattern in its angles, may be chance.",
  "few transitions": "Not a finding: it rests on a few changes of state, which may have coincided by chance.",
  "replicas disagree": "Not a finding: both residues are stuck in different wells in different replicas.",
  drift: "Not a finding: both residues relax from the starting state.",
  "not tested": "Significance was not tested: its scores, and any pattern in its angles, may be chance.",
};
const CARRIERS = {
  positions: "carried by their positions",
  angles: "carried by their angles",
  "position-angles": "carried by the first one’s position and the second one’s angles",
  "angles-position": "carried by the first one’s angles and the second one’s position",
};
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "x"];

// A state with less of the ensemble than this is not listed.
const RAREST_STATE = 0.002;

const evidenceTag = (verdict) => tag(verdict, EVIDENCE_KINDS[verdict]);

function pairFacts(row, names) {
  const { pairs } = data;
  const count = isMissing(pairs.direct_q[row]) ? 1 : 4;
  const heading = (text, i) => element("th", { class: i > 0 && "number" }, text);
  const line = (score) => {
    const [low, high] = [pairs[`${score}_low`][row], pairs[`${score}_high`][row]];
    const interval = isMissing(low) ? "–" : `${fixed(low)}–${fixed(high)}`;
    const texts = [fixed(pairs[score][row]), interval, fixed(pairs[`${score}_null`][row]), qText(pairs[`${score}_q`][row])];
    return element("tr", {}, element("td", {}, data.scoreNames[score].split(" ")[0]), texts.slice(0, count).map((text) => element("td", { class: "number" }, text)));
  };
  const table = element(
    "table",
    {},
    element("thead", {}, element("tr", {}, ["", "Score", "95% interval", "Chance", "q"].slice(0, count + 1).map(heading))),
    element("tbody", {}, Object.keys(data.scoreNames).map(line)),
  );
  const notes = [
    !isMissing(pairs.distance[row]) && `${fixed(pairs.distance[row], 1)} Å apart`,
    !isMissing(pairs.transitions[row]) && counted(pairs.transitions[row], "transition"),
    CARRIERS[pairs.carriers?.[pairs.carrier[row]]],
  ];
  const title = [names.join(" – "), " ", evidenceTag(pairs.verdicts[pairs.evidence[row]]), " "];
  return [
    element("h4", {}, title, element("span", { class: "note" }, notes.filter(Boolean).join(", "))),
    element("div", { class: "scroll" }, table),
  ];
}

function rotamerTable(caption, { rows, columns }, shares, high) {
  const cell = (share) => {
    const style = `background: ${colourAt(data.colours.sequential, share / high)}`;
    return element("td", { style: share / high > 0.62 ? `${style}; color: white` : style }, percent(share));
  };
  const head = element("tr", {}, element("th"), columns.map((name) => element("th", { scope: "col" }, name)));
  const body = rows.map((name, i) => element("tr", {}, element("th", { scope: "row" }, name), shares[i].map(cell)));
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

/** The joint states of any pair, from the states that the page holds for each residue. */
function jointStates(row) {
  const { weights, codes, names } = data.states;
  const ends = [data.pairs.a[row], data.pairs.b[row]];
  const [first, second] = ends.map((i) => codes.subarray(i * weights.length, (i + 1) * weights.length));
  const own = ends.map((i) => names[i].map(() => 0));
  const joint = own[0].map(() => own[1].slice());
  weights.forEach((weight, frame) => {
    own[0][first[frame]] += weight;
    own[1][second[frame]] += weight;
    joint[first[frame]][second[frame]] += weight;
  });
  const kept = own.map((shares) => [...shares.keys()].filter((i) => shares[i] >= RAREST_STATE));
  const grid = (share) => kept[0].map((i) => kept[1].map((j) => share(i, j)));
  const [rows, columns] = kept.map((states, end) => states.map((i) => names[ends[end]][i]));
  return { rows, columns, observed: grid((i, j) => joint[i][j]), expected: grid((i, j) => own[0][i] * own[1][j]) };
}

function rotamerPanel(explanation, names, dependence) {
  const { rows, columns, observed, expected } = explanation;
  const cells = observed.flatMap((line, i) => line.map((share, j) => ({ i, j, excess: share - expected[i][j] })));
  const { i, j, excess } = cells.reduce((best, cell) => (cell.excess > best.excess ? cell : best));
  const minor = cellCorrelation(explanation, i, j) < dependence / 2;
  const rest = minor ? " That is a small part of their dependence, most of which lies in finer motions." : "";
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
    element("p", {}, sentence.replaceAll("\n", " ")),
    element("div", { class: "rotamers" }, tables),
    element("p", { class: "note" }, `Rows: ${names[0]}. Columns: ${names[1]}. Each conformation counts towards the nearest state.`),
  ];
}

const binCentres = ({ start, span }, count) => Array.from({ length: count }, (_, i) => start + ((i + 0.5) * span) / count);

/** The function over each of the variables that share an axis. */
function drawCurves(node, curves, chosen) {
  const traces = curves.map((curve, i) => ({
    x: binCentres(curve, curve.mean.length),
    y: curve.mean,
    text: curve.share.map(percent),
    name: curve.name + (curve.span === 180 ? " (folded)" : ""),
    mode: "lines+markers",
    opacity: chosen.includes(curve) ? 1 : 0.45,
    line: { color: data.colours.categorical[i % SYMBOLS.length], width: 1.5 },
    marker: { size: curve.share.map((share) => 3 + 20 * Math.sqrt(share)), symbol: SYMBOLS[i % SYMBOLS.length], opacity: 1 },
    hovertemplate: "%{x}: %{y}, in %{text} of the ensemble",
  }));
  const start = Math.min(...curves.map((curve) => curve.start));
  const span = Math.max(...curves.map((curve) => curve.start + curve.span)) - start;
  const { unit } = curves[0];
  drawChart(node, traces, {
    xaxis: variableAxis({ name: unit === "°" ? "Angle" : "Shift along the direction that matters", start, span, unit }),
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
  const [xaxis, yaxis] = [across, up].map(variableAxis);
  drawChart(node, [trace], { xaxis, yaxis, plot_bgcolor: data.colours.blank });
}

/** Fills the panels for a row of the pairs, or for none (−1). */
function explainPair(row) {
  const explanation = data.explanations[row];
  const names = row < 0 ? [] : pairLabels(row);
  const states = explanation ?? (row >= 0 && data.states && jointStates(row));
  const prompt = element("p", { class: "note" }, "Choose a pair to see its evidence, its rotamers and its motions.");
  byId("pair-facts").replaceChildren(...(row < 0 ? [prompt] : pairFacts(row, names)));
  byId("pair-rotamers").replaceChildren(...(states ? rotamerPanel(states, names, data.pairs.dependence[row]) : []));
  byId("unexplained").hidden = row < 0 || Boolean(explanation);
  byId("unexplained").querySelector("code").textContent = `result.plot_pair(${names.map((name) => JSON.stringify(name)).join(", ")})`;
  byId("pair-functions").hidden = !explanation;
  const doubt = row >= 0 && DOUBTS[data.pairs.verdicts[data.pairs.evidence[row]]];
  byId("pair-question").textContent = doubt ? "Is this pair coupled?" : "Why is this pair coupled?";
  if (doubt) byId("pair-facts").append(element("p", { class: "verdict limited" }, doubt));
  byId("pair-functions").querySelectorAll(".side").forEach((node, i) => {
    clearCharts(node);
    if (!explanation) return;
    const side = explanation.sides[i];
    const chart = (kind) => node.appendChild(element("div", { class: "chart", "data-file": `${names[i]}-${kind}` }));
    const chosen = side.chosen.map((index) => side.curves[index]);
    node.append(element("h4", {}, names[i]));
    for (const unit of new Set([...chosen, ...side.curves].map((curve) => curve.unit))) {
      drawCurves(chart("function"), side.curves.filter((curve) => curve.unit === unit), chosen);
    }
    if (side.map) drawMap(chart("map"), side);
  });
}
