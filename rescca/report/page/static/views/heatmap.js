// A zoomable matrix of residue pairs. Supported pairs are in colour on both sides of the diagonal;
// the others are muted, and only above it.
"use strict";

// With more residues than this in view, a cell stands for several pairs. It shows the
// strongest supported one or, if there is none, the strongest.
const MOST_CELLS = 400;
const MOST_DOTS = 1500;
const DOT_PIXELS = 7;
const FEWEST_IN_VIEW = 6;
const TOP_PIXELS = 22;
const BAR_PIXELS = 54;

class Heatmap {
  /** `pairs.a` and `pairs.b` are positions in `residues`. `onPick` gets a row of `pairs`. */
  constructor(figure, residues, pairs, onPick) {
    Object.assign(this, { figure, residues, pairs, onPick });
    this.plot = figure.querySelector(".plot");
    this.view = { x: 0, y: 0, size: residues.length };
    this.selected = -1;
    figure.view = this;
    this.plot.forPaper = (width) => this.forPaper(width);
    for (const button of figure.querySelectorAll("[data-zoom]")) {
      button.onclick = () => this.zoom(Number(button.dataset.zoom));
    }
  }

  /**
   * `values` has one number per pair; `passes`, `supported` and `describe` take a row.
   * Without `supported`, both triangles hold every value. `marked` flags residues to point out.
   */
  show(content) {
    this.content = content;
    const { diverging, sequential, supported, supported_diverging, unsupported, unsupported_diverging } = data.colours;
    const ramps = content.supported ? [supported, supported_diverging] : [sequential, diverging];
    this.ramp = ramps[content.diverging ? 1 : 0];
    this.muted = content.supported && (content.diverging ? unsupported_diverging : unsupported);
    this.high = largest(content.values);
    this.low = content.diverging ? -this.high : 0;
    drawLegend(this.figure, content.title, this.ramp, this.low, this.high, this.muted);
    this.draw();
  }

  /** Marks a pair, and moves the view to it if need be. */
  select(row) {
    this.selected = row;
    if (!this.content) return;
    const [a, b] = this.ends(row);
    if (row < 0 || this.places(row).length) Plotly.relayout(this.plot, { shapes: this.shapes() });
    else this.moveTo(b + 0.5, a + 0.5, this.view.size);
  }

  /** Scales the view about its centre. */
  zoom(factor) {
    const { x, y, size } = this.view;
    this.moveTo(x + size / 2, y + size / 2, size * factor);
  }

  moveTo(middleX, middleY, wanted) {
    const count = this.residues.length;
    const size = Math.min(Math.max(Math.round(wanted), FEWEST_IN_VIEW), count);
    const corner = (middle) => Math.min(Math.max(Math.round(middle - size / 2), 0), count - size);
    this.view = { x: corner(middleX), y: corner(middleY), size };
    this.draw();
  }

  ends(row) {
    const [a, b] = [this.pairs.a[row], this.pairs.b[row]];
    return a < b ? [a, b] : [b, a];
  }

  inView(column, line) {
    const { x, y, size } = this.view;
    return column >= x && column < x + size && line >= y && line < y + size;
  }

  /** Those of a pair's two cells that are in view, as [x, y]. */
  places(row) {
    const [a, b] = this.ends(row);
    return [[b, a], [a, b]].filter((place) => this.inView(...place));
  }

  /** Finds the row that each cell in view shows, and the rows that get a dot. */
  fillCells() {
    const { values, passes, supported } = this.content;
    const { x, y, size } = this.view;
    this.step = Math.ceil(size / MOST_CELLS);
    this.side = Math.ceil(size / this.step);
    const shown = new Int32Array(this.side ** 2).fill(-1);
    const dots = [];
    const rank = (row) => Math.abs(values[row]) + (supported && supported(row) ? 2 : 0);
    const put = (column, line, row) => {
      const cell = Math.floor((line - y) / this.step) * this.side + Math.floor((column - x) / this.step);
      if (shown[cell] < 0 || rank(row) > rank(shown[cell])) shown[cell] = row;
    };
    for (let row = 0; row < values.length; row++) {
      if (!passes(row)) continue;
      const a = Math.min(this.pairs.a[row], this.pairs.b[row]);
      const b = Math.max(this.pairs.a[row], this.pairs.b[row]);
      if (this.inView(b, a)) put(b, a, row);
      if (!this.inView(a, b) || (supported && !supported(row))) continue;
      put(a, b, row);
      if (supported) dots.push(row);
    }
    this.cells = shown;
    this.dots = dots.sort((i, j) => Math.abs(values[i]) - Math.abs(values[j])).slice(-MOST_DOTS);
  }

  traces(cellPixels) {
    const { values, supported } = this.content;
    const middle = (this.step - 1) / 2;
    const grid = { x0: this.view.x + middle, y0: this.view.y + middle, dx: this.step, dy: this.step };
    const layer = (ramp, holds) => {
      const value = (row) => (row >= 0 && holds(row) ? values[row] : null);
      const z = Array.from({ length: this.side }, (_, line) =>
        Array.from(this.cells.subarray(line * this.side, (line + 1) * this.side), value),
      );
      return { type: "heatmap", z, ...grid, colorscale: colourScale(ramp), zmin: this.low, zmax: this.high, showscale: false };
    };
    const layers = supported
      ? [layer(this.muted, (row) => !supported(row)), layer(this.ramp, supported)]
      : [layer(this.ramp, () => true)];
    const marker = {
      color: this.dots.map((row) => values[row]),
      colorscale: colourScale(this.ramp),
      cmin: this.low,
      cmax: this.high,
      size: this.dots.length > 300 ? 4 : DOT_PIXELS,
      opacity: 1,
    };
    const dots = cellPixels < DOT_PIXELS ? this.dots : [];
    const [x, y] = [0, 1].map((end) => dots.map((row) => this.ends(row)[end]));
    return [...layers, { type: "scatter", mode: "markers", x, y, marker, cliponaxis: false }].map((trace) => ({ ...trace, hoverinfo: "skip" }));
  }

  shapes() {
    const reach = Math.max(0.5, (6 * this.view.size) / this.pixels);
    const boxes = (this.selected < 0 ? [] : this.places(this.selected)).map(([x, y]) => ({
      type: "rect",
      name: "selected",
      x0: x - reach,
      x1: x + reach,
      y0: y - reach,
      y1: y + reach,
      line: { color: this.content.diverging ? data.colours.ink : data.colours.orange, width: 2.5 },
    }));
    return [...this.chainLines, ...boxes];
  }

  /** A strip above the matrix, in the colours that the domains have on the structure. */
  domainMarks(pixels) {
    const domain = new Map((data.domains ?? []).flatMap((labels, i) => labels.map((label) => [label, i])));
    const marks = [];
    this.residues.forEach(({ label }, i) => {
      const fillcolor = data.colours.categorical[domain.get(label) + 1];
      if (marks.at(-1)?.fillcolor === fillcolor && marks.at(-1)?.x1 === i - 0.5) marks.at(-1).x1++;
      else if (fillcolor) marks.push({ type: "rect", fillcolor, x0: i - 0.5, x1: i + 0.5, line: { width: 0 } });
    });
    return marks.map((mark) => ({ ...mark, yref: "y domain", y0: 1, y1: 1 + 4 / pixels }));
  }

  /** Bands across the matrix at the `marked` residues, wide enough to be seen. */
  bands(pixels) {
    const [runs, half] = [[], Math.max(0.5, (1.5 * this.view.size) / pixels)];
    this.content.marked?.forEach((on, i, all) => on && (all[i - 1] ? (runs.at(-1)[1] = i) : runs.push([i, i])));
    const look = { type: "rect", fillcolor: data.colours.orange, opacity: 0.25, layer: "below", line: { width: 0 } };
    return runs.flatMap(([first, last]) => [
      { ...look, x0: first - half, x1: last + half, yref: "y domain", y0: 0, y1: 1 },
      { ...look, y0: first - half, y1: last + half, xref: "x domain", x0: 0, x1: 1 },
    ]);
  }

  /** The axes, for a frame of this size; and the square of `pixels` that the matrix gets in it. */
  frame(width, height) {
    const { x, y, size } = this.view;
    const fitting = (edge) => Math.max(Math.min(width, height) - edge - TOP_PIXELS, 50);
    const { named } = residueTicks(this.residues, x, x + size, fitting(54));
    const edge = named ? 54 : 32;
    const pixels = fitting(edge);
    const left = edge + (width - pixels - edge - TOP_PIXELS) / 2;
    const [across, down] = [["x", x], ["y", y]].map(([which, first]) => ({
      ...residueTicks(this.residues, first, first + size, named ? pixels : Math.min(pixels, 12.9 * size)),
      ...chainMarks(this.residues, which, first, first + size),
    }));
    const style = { showgrid: false, automargin: false, fixedrange: false, showline: false, linewidth: 0, ticks: "outside", ticklen: 5 };
    // The border keeps clear of the outer rows, of which a ligand's is one.
    const [low, high] = [-3 / pixels, 1 + 3 / pixels];
    const border = { type: "rect", xref: "paper", yref: "paper", x0: low, x1: high, y0: low, y1: high, layer: "below", line: { color: "#c3ccd5", width: 1 } };
    const layout = {
      xaxis: axis("", { ...style, ...across.ticks, range: [x - 0.5, x + size - 0.5], tickangle: named ? -90 : 0 }),
      yaxis: axis("", { ...style, ...down.ticks, range: [y + size - 0.5, y - 0.5] }),
      margin: { l: left, r: width - left - pixels, t: TOP_PIXELS, b: height - TOP_PIXELS - pixels, autoexpand: false },
      shapes: [border, ...across.shapes, ...down.shapes, ...this.domainMarks(pixels), ...this.bands(pixels)],
      annotations: [...across.annotations, ...down.annotations],
      showlegend: false,
      hovermode: false,
    };
    return { layout, pixels, left };
  }

  /** The view without the choice, over its colour bars. */
  forPaper(width) {
    const { layout, pixels } = this.frame(width, width);
    const { title, supported } = this.content;
    const titles = supported ? ["Not significant", `${title}, q < ${data.supportedQ}`] : [title];
    const traces = this.traces(pixels / this.view.size);
    titles.forEach((text, i) => {
      const place = { x: (i + 0.5) / titles.length, len: 0.46, y: -(layout.margin.b + 2) / pixels, yanchor: "top", xpad: 4, ypad: 0 };
      const colorbar = { ...place, orientation: "h", thickness: 8, outlinewidth: 0.5, nticks: 5, tickangle: 0, title: { text: plainText(text), side: "top" } };
      Object.assign(traces[i], { showscale: true, colorbar });
    });
    layout.margin.b += BAR_PIXELS;
    return { data: traces, layout: { ...layout, height: width + BAR_PIXELS } };
  }

  draw() {
    const { layout, pixels, left } = this.frame(this.plot.clientWidth, this.plot.clientHeight);
    Object.assign(this, { pixels, left, chainLines: layout.shapes });
    this.fillCells();
    const touch = matchMedia("(pointer: coarse)").matches;
    // A finger scrolls the page until the reader has zoomed in.
    const dragmode = touch ? this.view.size < this.residues.length && "pan" : "zoom";
    drawChart(this.plot, this.traces(pixels / this.view.size), { ...layout, shapes: this.shapes(), dragmode });
    const pooled = this.step > 1 ? ` Each cell stands for ${this.step ** 2} pairs.` : "";
    setCaption(this.figure, this.content.caption + pooled, touch ? "" : "Drag to zoom.");
    if (!this.listening) this.listen();
  }

  /** The pair under the pointer: a dot nearby, else what the cell shows, else the cell's own. */
  rowAt({ clientX, clientY }, exhaustive) {
    const box = this.plot.getBoundingClientRect();
    const scale = this.view.size / this.pixels;
    const [u, v] = [(clientX - box.left - this.left) * scale, (clientY - box.top - TOP_PIXELS) * scale];
    const [column, line] = [this.view.x + Math.floor(u), this.view.y + Math.floor(v)];
    if (!this.inView(column, line)) return -1;
    let [nearest, least] = [-1, 4 * scale];
    for (const row of this.dots) {
      const [a, b] = this.ends(row);
      const distance = Math.hypot(a + 0.5 - this.view.x - u, b + 0.5 - this.view.y - v);
      if (distance <= least) [nearest, least] = [row, distance];
    }
    if (nearest >= 0) return nearest;
    const shown = this.cells[Math.floor(v / this.step) * this.side + Math.floor(u / this.step)];
    return shown < 0 && exhaustive ? findPair(this.pairs, column, line) : shown;
  }

  hover(event) {
    const row = event.pointerType === "mouse" && !event.buttons ? this.rowAt(event, false) : -1;
    const names = row >= 0 && this.ends(row).map((position) => this.residues[position].label);
    showTip(this.figure, event, names && `${names.join(" – ")}\n${this.content.describe(row)}`);
  }

  listen() {
    this.listening = true;
    this.plot.onpointermove = (event) => this.hover(event);
    this.plot.onpointerleave = (event) => showTip(this.figure, event);
    // A click's own place is rounded to whole pixels, which can span several cells.
    let pressed;
    this.plot.onpointerdown = (event) => (pressed = event);
    this.plot.onclick = (event) => {
      const row = this.rowAt(pressed ?? event, true);
      if (row >= 0) this.onPick(row);
    };
    this.plot.removeAllListeners("plotly_relayout");
    this.plot.on("plotly_relayout", (change) => {
      if (change.autosize) return this.draw();
      if (!Object.keys(change).some((key) => key.includes("range"))) return;
      const [x, y] = [this.plot.layout.xaxis.range, this.plot.layout.yaxis.range];
      const sizes = [x[1] - x[0], y[0] - y[1]];
      const size = sizes.includes(this.view.size) ? Math.min(...sizes) : Math.max(...sizes);
      this.moveTo((x[0] + x[1] + 1) / 2, (y[0] + y[1] + 1) / 2, size);
    });
  }
}

/** The row of the pair of two positions, or −1. */
function findPair({ a, b }, first, second) {
  if (first < 0 || second < 0) return -1;
  return a.findIndex((own, row) => (own === first && b[row] === second) || (own === second && b[row] === first));
}
