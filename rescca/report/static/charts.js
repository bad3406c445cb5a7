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

function drawLegend(figure, title, ramp, low, high) {
  const bar = element("i", { style: `background: linear-gradient(to right, ${ramp.join()})` });
  const parts = [element("strong", {}, title), fixed(low, low ? 2 : 0), bar, fixed(high, 2)];
  figure.querySelector(".legend").replaceChildren(...parts);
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

function drawChart(node, traces, layout) {
  const shared = {
    font: { family: getComputedStyle(node).fontFamily, size: 12, color: data.colours.ink },
    margin: { l: 10, r: 10, t: 10, b: 10 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    hovermode: "closest",
    dragmode: false,
  };
  const config = { displayModeBar: false, showSendToCloud: false, showTips: false, responsive: true, doubleClick: false };
  return Plotly.react(node, traces, { ...shared, ...layout }, config);
}

/** Empties a node, and frees the charts in it. */
function clearCharts(node) {
  node.querySelectorAll(".js-plotly-plot").forEach((chart) => Plotly.purge(chart));
  node.replaceChildren();
}
