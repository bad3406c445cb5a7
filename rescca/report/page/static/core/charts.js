// Colour scales, and the style that all Plotly charts share.
"use strict";

/** The colour at `share`, from 0 to 1, along a list of #rrggbb colours. */
function colourAt(ramp, share) {
  const place = Math.min(Math.max(share, 0), 1) * (ramp.length - 1);
  const low = Math.min(Math.floor(place), ramp.length - 2);
  const channel = (start) => {
    const [from, to] = [ramp[low], ramp[low + 1]].map((c) => parseInt(c.slice(start, start + 2), 16));
    return Math.round(from + (to - from) * (place - low)).toString(16).padStart(2, "0");
  };
  return `#${[1, 3, 5].map(channel).join("")}`;
}

const colourScale = (ramp) => ramp.map((colour, i) => [i / (ramp.length - 1), colour]);

/** A colour bar or, with `muted`, one for the significant values over one for the others. */
function drawLegend(figure, title, ramp, low, high, muted) {
  const bar = (colours) => element("i", { style: `background: linear-gradient(to right, ${colours.join()})` });
  const lines = (...parts) => element("span", { class: "lines" }, parts.map((part) => element("span", {}, part)));
  const parts = [low ? low.toPrecision(2) : "0", muted ? lines(bar(ramp), bar(muted)) : bar(ramp), high.toPrecision(2)];
  if (muted) parts.push(lines(`q < ${data.supportedQ}`, "not significant"));
  figure.querySelector(".legend").replaceChildren(element("strong", {}, title), element("span", { class: "scale" }, parts));
  figure.legend = { title, ramp, low, high };
}

/** Adds named colours, as [name, colour], to a figure's legend. */
function drawKey(figure, entries) {
  const entry = ([name, colour]) => element("span", { class: "key" }, element("i", { class: "swatch", style: `background: ${colour}` }), name);
  figure.querySelectorAll(".legend .key").forEach((node) => node.remove());
  figure.querySelector(".legend").append(...entries.map(entry));
  figure.key = entries;
}

/** Plotly reads some tags and templates in its texts, so names pass through this. */
const plainText = (text) => text.replace(/[&<>%]/g, (c) => `&#${c.charCodeAt(0)};`);

function axis(title, options = {}) {
  return {
    title: { text: title, standoff: 6 },
    automargin: true,
    fixedrange: true,
    gridcolor: "#edf0f3",
    linecolor: "#c3ccd5",
    zeroline: false,
    ...options,
  };
}

/** The axis of an angle, or of a shift in Å. */
function variableAxis({ name, start, span, unit = "°" }) {
  return axis(name, { range: [start, start + span], dtick: span >= 180 ? 60 : undefined, ticksuffix: unit });
}

function drawChart(node, traces, layout) {
  const shared = {
    font: { family: getComputedStyle(node).fontFamily, size: 12, color: data.colours.ink },
    margin: { l: 10, r: 10, t: 22, b: 10 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    hovermode: "closest",
    dragmode: false,
  };
  const config = { displayModeBar: false, showSendToCloud: false, showTips: false, responsive: true, doubleClick: false };
  const done = Plotly.react(node, traces, { ...shared, ...layout }, config);
  offerChart(node);
  return done;
}

/** Empties a node, and frees the charts in it. */
function clearCharts(node) {
  node.querySelectorAll(".js-plotly-plot").forEach((chart) => Plotly.purge(chart));
  node.replaceChildren();
}

/** A chart whose x are positions among `residues`. */
function drawAlongSequence(node, residues, traces, layout) {
  const xaxis = (pixels) => {
    const { named, ticks } = residueTicks(residues, 0, residues.length, pixels - 70);
    return axis("Residue", { ...ticks, showgrid: false, tickangle: named ? -90 : 0 });
  };
  node.forPaper = (width) => ({ data: node.data, layout: { ...node.layout, xaxis: xaxis(width), height: 240 } });
  const { shapes, annotations } = chainMarks(residues, "x", 0, residues.length);
  const legend = { orientation: "h", x: 0, y: annotations.length ? 1.08 : 1, yanchor: "bottom" };
  drawChart(node, traces, { ...layout, xaxis: xaxis(node.clientWidth), shapes: [...shapes, ...(layout.shapes ?? [])], annotations, legend });
}

/** A dotted line across a chart. */
function levelLine(y) {
  return { type: "line", xref: "x domain", x0: 0, x1: 1, y0: y, y1: y, line: { color: data.colours.muted, width: 1, dash: "dot" } };
}

/** One point per residue along the sequence. `flagged` picks those to draw as diamonds, in the second of `colours`. */
function drawProfile(node, residues, values, { flagged, hover, yaxis, level, colours }) {
  const points = (wanted, marker) => {
    const x = [...indices(residues.length)].filter((i) => flagged(i) === wanted);
    const text = x.map((i) => plainText(`${residues[i].label}: ${hover(i)}`));
    return { x, y: x.map((i) => values[i]), text, mode: "markers", hoverinfo: "text", marker };
  };
  const size = residues.length < 150 ? 7 : 5;
  const traces = [
    points(false, { color: colours[0], size }),
    points(true, { color: colours[1], size: size + 2, symbol: "diamond" }),
  ];
  drawAlongSequence(node, residues, traces, { yaxis, shapes: [levelLine(level)], showlegend: false });
}
