// The network as a flat diagram, which stands in for the structure where there are no coordinates.
"use strict";

const MOST_NAMED_NODES = 60;

/** Such as K16, or A:K16 where there are several chains. Whole labels would overlap. */
function shortName(label) {
  const { chain, name, number, insertion } = parseResidue(label);
  const several = data.residues.some((residue) => residue.chain !== chain);
  return `${several ? `${chain}:` : ""}${data.aminoAcids[name][0] ? data.aminoAcids[name][1] : name}${number}${insertion}`;
}

/** Takes the calls of a `StructureView`. `places` maps labels to [x, y]. */
class Diagram {
  constructor(figure, places, onResidue) {
    Object.assign(this, { figure, places, onResidue });
    this.plot = figure.querySelector(".plot");
    this.selection = { labels: [], rods: [] };
    figure.view = this;
    whenVisible(figure, async () => {
      this.started = true;
      await this.draw();
      this.plot.on("plotly_click", ({ points }) => onResidue(points[0].customdata));
    });
  }

  show(colours, rods, caption, hint) {
    this.scene = { colours, rods };
    setCaption(this.figure, caption, hint);
  }

  select(labels, rods = [], alone = false) {
    this.selection = { labels, rods, alone };
    if (this.started) this.draw();
  }

  /** One trace for each colour and width, as a trace per line would be slow. */
  lines(rods) {
    const traces = new Map();
    for (const { a, b, colour, size } of rods) {
      const line = { color: colour, width: 1 + Math.round(3 * size) };
      const key = JSON.stringify(line);
      if (!traces.has(key)) traces.set(key, { x: [], y: [], mode: "lines", line, hoverinfo: "skip" });
      ["x", "y"].forEach((name, i) => traces.get(key)[name].push(this.places[a][i], this.places[b][i], null));
    }
    return [...traces.values()];
  }

  draw() {
    const labels = [...this.scene.colours.keys()];
    const few = labels.length <= MOST_NAMED_NODES;
    const chosen = new Set(this.selection.labels);
    const named = (label) => few || (chosen.has(label) && chosen.size <= MOST_LABELS);
    const nodes = {
      x: labels.map((label) => this.places[label][0]),
      y: labels.map((label) => this.places[label][1]),
      customdata: labels,
      text: labels.map((label) => (named(label) ? plainText(shortName(label)) : "")),
      hovertext: labels.map(plainText),
      hoverinfo: "text",
      mode: "markers+text",
      textposition: "top center",
      textfont: { size: 10 },
      cliponaxis: false,
      marker: {
        color: [...this.scene.colours.values()],
        size: few ? 12 : 7,
        line: { color: labels.map((label) => (chosen.has(label) ? data.colours.chosen : "white")), width: few ? 2 : 1 },
      },
    };
    const hidden = { visible: false, fixedrange: true };
    const layout = { xaxis: hidden, yaxis: { ...hidden, scaleanchor: "x" }, showlegend: false, margin: { l: 20, r: 20, t: 15, b: 5 } };
    return drawChart(this.plot, [...this.lines(this.scene.rods).map((trace) => ({ ...trace, opacity: this.selection.alone ? 0.25 : 1 })), ...this.lines(this.selection.rods), nodes], layout);
  }
}
