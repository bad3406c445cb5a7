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
  const count = isMissing(pairs.direct_q[row]) ? 1 : 3;
  const heading = (text, i) => element("th", { class: i > 0 && "number" }, text);
  const line = (score) => {
    const texts = [fixed(pairs[score][row]), fixed(pairs[`${score}_null`][row]), qText(pairs[`${score}_q`][row])];
    return element("tr", {}, element("td", {}, data.scoreNames[score].split(" ")[0]), texts.slice(0, count).map((text) => element("td", { class: "number" }, text)));
  };
  const table = element(
    "table",
    {},
    element("thead", {}, element("tr", {}, ["", "Score", "Chance", "q"].slice(0, count + 1).map(heading))),
    element("tbody", {}, Object.keys(data.scoreNames).map(line)),
  );
  const [strength, low, high] = ["", "_low", "_high"].map((part) => pairs[`strength${part}`][row]);
  const limits = isMissing(low) ? "" : `, 95% interval ${fixed(low, 2)} to ${fixed(high, 2)}`;
  const fast = isSupported(pairs.dependence_q[row]) && low === 0 ? " The data shows that they are coupled, but hardly how strongly." : "";
  const measured = !isMissing(strength) && element("p", {}, element("strong", {}, `Strength ${fixed(strength, 2)}`), `${limits}.${fast}`);
  const notes = [
    !isMissing(pairs.distance[row]) && `${fixed(pairs.distance[row], 1)} Å apart`,
    !isMissing(pairs.transitions[row]) && counted(pairs.transitions[row], "transition"),
    CARRIERS[pairs.carriers?.[pairs.carrier[row]]],
  ];
  const title = [names.join(" – "), " ", evidenceTag(pairs.verdicts[pairs.evidence[row]]), " "];
  return [
    element("h4", {}, title, element("span", { class: "note" }, notes.filter(Boolean).join(", "))),
    measured,
    element("div", { class: "scroll" }, table),
  ].filter(Boolean);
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

/** A residue's variables with their `codes` in the page's sample; only those of a `kind`, if it has such. */
function sampledVariables(position, kind) {
  const { weights, codes, variables } = data.sample;
  const first = variables.slice(0, position).flat().length;
  const all = variables[position].map((own, i) => ({ ...own, codes: codes.subarray((first + i) * weights.length, (first + i + 1) * weights.length) }));
  const kept = all.filter(({ angle }) => kind?.startsWith(angle ? "angle" : "position"));
  return kept.length ? kept : all;
}

/** The share of the sample in each cell of a grid over two variables. `cell` takes a code. */
function sampledShares([first, second], sizes, cell) {
  const grid = Array.from({ length: sizes[0] }, () => new Array(sizes[1]).fill(0));
  data.sample.weights.forEach((weight, frame) => (grid[cell(first.codes[frame])][cell(second.codes[frame])] += weight));
  return grid;
}

/** For any pair: the joint states of the two `variables`, among its carriers, that tell most of each other. */
function jointStates(row) {
  const { pairs, sample } = data;
  const kinds = pairs.carriers?.[pairs.carrier[row]].split("-") ?? [];
  const [ours, theirs] = [sampledVariables(pairs.a[row], kinds[0]), sampledVariables(pairs.b[row], kinds.at(-1))];
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  const options = ours.flatMap((one) => theirs.map((other) => [one, other])).map((variables) => {
    const joint = sampledShares(variables, variables.map(({ states }) => states.length), (code) => Math.floor(code / sample.bins));
    const own = [joint.map(sum), joint[0].map((_, j) => sum(joint.map((line) => line[j])))];
    const kept = own.map((shares) => [...shares.keys()].filter((i) => shares[i] >= RAREST_STATE));
    const grid = (share) => kept[0].map((i) => kept[1].map((j) => share(i, j)));
    const [rows, columns] = kept.map((states, end) => states.map((i) => variables[end].states[i]));
    const information = sum(grid((i, j) => joint[i][j] && joint[i][j] * Math.log(joint[i][j] / own[0][i] / own[1][j])).flat());
    const excess = information - ((rows.length - 1) * (columns.length - 1)) / (2 * sample.weights.length);
    return { variables, excess, rows, columns, observed: grid((i, j) => joint[i][j]), expected: grid((i, j) => own[0][i] * own[1][j]) };
  });
  return nearest(options, ({ excess }) => -excess, Infinity);
}

function rotamerPanel(explanation, names, strength) {
  const { rows, columns, observed, expected } = explanation;
  const cells = observed.flatMap((line, i) => line.map((share, j) => ({ i, j, excess: share - expected[i][j] })));
  const { i, j, excess } = cells.reduce((best, cell) => (cell.excess > best.excess ? cell : best));
  const minor = cellCorrelation(explanation, i, j) < strength / 2;
  const rest = minor ? " That is a small part of their coupling, most of which lies in finer motions." : "";
  const sentence =
    excess < 0.005
      ? "Their states combine about as often as those of independent residues would; any coupling lies within these states or in rare ones."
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
    xaxis: variableAxis({ name: unit === "°" ? "Angle" : "Shift", start, span, unit }),
    yaxis: axis("Value of the motion", { zeroline: true, zerolinecolor: "#c3ccd5" }),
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
    colorbar: { thickness: 10, outlinewidth: 0, title: { text: "Value of the motion", side: "right" } },
    hoverongaps: false,
    hovertemplate: "%{x}, %{y}: %{z}<extra></extra>",
  };
  const [xaxis, yaxis] = [across, up].map(variableAxis);
  drawChart(node, [trace], { xaxis, yaxis, plot_bgcolor: data.colours.blank });
}

/** How often two `variables` take each two values: their `density`, or else that in the page's sample. */
function drawDensity(node, { variables, density }, names) {
  const { bins, weights } = data.sample;
  const side = density?.length ?? (weights.length < 1000 ? bins / 2 : bins);
  const z = density ?? sampledShares(variables, [side, side], (code) => Math.floor(((code % bins) * side) / bins));
  const [y, x] = variables.map((own) => binCentres(own, side));
  const colorbar = { thickness: 10, outlinewidth: 0, tickformat: ".1%", title: { text: "Share of the ensemble", side: "right" } };
  const trace = { type: "heatmap", x, y, z, colorscale: colourScale(data.colours.sequential), colorbar, hovertemplate: "%{x}, %{y}: %{z:.1%}<extra></extra>" };
  const [yaxis, xaxis] = variables.map((own, i) => variableAxis({ ...own, name: plainText(`${names[i]}, ${own.name}`) }));
  node.dataset.title = names.join(" – ");
  drawChart(node, [trace], { xaxis, yaxis });
}

/** Fills the panels for a row of the pairs, or for none (−1). */
function explainPair(row) {
  const explanation = data.explanations[row];
  const names = row < 0 ? [] : pairLabels(row);
  const states = explanation ?? (row >= 0 && data.sample && jointStates(row));
  const prompt = element("p", { class: "note" }, "Choose a pair to see its evidence, its states and its motion.");
  byId("pair-facts").replaceChildren(...(row < 0 ? [prompt] : pairFacts(row, names)));
  byId("pair-rotamers").replaceChildren(...(states ? rotamerPanel(states, names, data.pairs.strength[row] || 0) : []));
  byId("pair-density").hidden = !states?.variables;
  byId("pair-terms").hidden = !states;
  byId("pair-functions").hidden = !explanation?.sides;
  const doubt = row >= 0 && DOUBTS[data.pairs.verdicts[data.pairs.evidence[row]]];
  byId("pair-question").textContent = doubt ? "Is this pair coupled?" : "Why is this pair coupled?";
  if (doubt) byId("pair-facts").append(element("p", { class: "verdict limited" }, doubt));
  // The plots often lie below the screen, and take longer than all the rest.
  const figure = byId(states?.variables ? "pair-density" : "pair-functions");
  const draw = () => (states.variables ? drawDensity(figure.querySelector(".chart"), states, names) : drawMotion(figure, explanation.sides, names));
  figure.draw = draw;
  if (states) whenVisible(figure, () => figure.draw === draw && draw());
}

function drawMotion(figure, sides, names) {
  figure.querySelectorAll(".side").forEach((node, i) => {
    clearCharts(node);
    const chart = (kind) => node.appendChild(element("div", { class: "chart", "data-file": `${names[i]}-${kind}`, "data-title": `the motion of ${names[i]} that follows ${names[1 - i]}` }));
    const { curves, chosen, map } = sides[i];
    const carrying = chosen.map((index) => curves[index]);
    node.append(element("h4", {}, names[i]));
    for (const unit of new Set([...carrying, ...curves].map((curve) => curve.unit))) {
      drawCurves(chart("function"), curves.filter((curve) => curve.unit === unit), carrying);
    }
    if (map) drawMap(chart("map"), sides[i]);
  });
}
