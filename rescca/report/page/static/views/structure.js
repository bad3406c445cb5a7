// The protein in 3D, with coloured residues, rods between residues, and a selection.
"use strict";

const MOST_RODS = 300;
const MOST_LABELS = 12;

// Low enough for rods in the core to show through.
const CARTOON_OPACITY = 0.7;
const DIMMED_OPACITY = 0.45;

class StructureView {
  /** `onResidue` gets the label of a residue that was clicked. */
  constructor(figure, onResidue, structure = data.structure) {
    Object.assign(this, { figure, onResidue, structure });
    this.scene = { colours: new Map(), rods: [] };
    this.selection = { labels: [], rods: [] };
    figure.view = this;
    whenVisible(figure, () => this.start());
  }

  /**
   * `colours` maps labels to colours. A rod has the labels `a` and `b`, a `colour`, a `size` from
   * 0 to 1, and optionally `dashed` and `onPick`. Give the most important rods first.
   */
  show(colours, rods, caption) {
    this.scene = { colours, rods: rods.slice(0, MOST_RODS) };
    const cut = rods.length > MOST_RODS ? ` The strongest ${MOST_RODS} of ${whole(rods.length)} are drawn.` : "";
    this.figure.querySelector("figcaption").textContent = caption + cut;
    if (this.viewer) this.drawScene();
  }

  /** Shows these residues' side chains and names, and these rods; if `alone`, over a dimmed rest. */
  select(labels, rods = [], alone = false) {
    const restyle = alone || this.selection.alone;
    this.selection = { labels, rods, alone };
    this.figure.querySelector("[data-view=selection]").disabled = !labels.length;
    if (!this.viewer) return;
    if (!restyle) return this.drawSelection();
    this.drawScene(false);
    this.fit(alone);
  }

  /** Shows another structure, from the same side. */
  load(structure) {
    if (structure === this.structure) return;
    this.structure = structure;
    if (!this.viewer) return;
    this.viewer.removeModel(this.model);
    this.indexAtoms();
    this.drawScene(false);
  }

  start() {
    const node = this.figure.querySelector(".viewer");
    if (!document.createElement("canvas").getContext("webgl2")) {
      node.append(element("p", { class: "note" }, "The 3D view needs WebGL, which this browser has turned off."));
      return;
    }
    // The wheel scrolls the page until the reader has clicked into the view.
    let engaged = false;
    node.addEventListener("pointerdown", () => (engaged = true));
    node.addEventListener("pointerleave", () => (engaged = false));
    node.addEventListener("wheel", (event) => engaged || event.stopPropagation(), { capture: true, passive: true });
    this.viewer = $3Dmol.createViewer(node, { backgroundColor: "white", cartoonQuality: 5, disableFog: true });
    this.indexAtoms();
    // A larger protein is seen from further away.
    this.girth = Math.min(Math.max(Math.cbrt(this.atoms.size / 50), 1), 2);
    let pressed;
    node.addEventListener("pointerdown", (event) => (pressed = event), true);
    node.addEventListener("pointerup", (event) => {
      const still = pressed && Math.hypot(event.pageX - pressed.pageX, event.pageY - pressed.pageY) < 4;
      if (still && event.target.matches("canvas")) this.pick({ x: event.pageX, y: event.pageY });
    }, true);
    this.figure.querySelector("[data-view=all]").onclick = () => this.fit();
    this.figure.querySelector("[data-view=selection]").onclick = () => this.fit(true);
    node.parentNode.append(saveButtons({ PNG: () => this.save() }));
    this.drawScene(false);
    this.fit(this.selection.alone);
  }

  /** A rod takes a click before the ribbon in front of it does. */
  pick(point) {
    const onScreen = (labels) => this.viewer.modelToScreen(labels.map((label) => this.anchor(label)));
    const drawn = [...this.selection.rods, ...this.shownRods()];
    const rods = drawn.filter(({ a, b, onPick }) => onPick && this.atoms.has(a) && this.atoms.has(b));
    const [starts, ends] = ["a", "b"].map((end) => onScreen(rods.map((rod) => rod[end])));
    const rod = nearest(rods, (_, i) => distanceToRod(point, starts[i], ends[i]), ROD_PIXELS);
    if (rod) return rod.onPick();
    const labels = [...this.atoms.keys()];
    const places = onScreen(labels);
    const apart = (label, i) => Math.hypot(places[i].x - point.x, places[i].y - point.y) - 4 * this.scene.colours.has(label);
    const label = nearest(labels, apart, RESIDUE_PIXELS);
    if (label) this.onResidue(label);
  }

  /** The view as a large picture, over its colour bar. */
  save() {
    const { viewer } = this;
    const node = this.figure.querySelector(".viewer");
    const [width, { legend }] = [picturePixels(), this.figure];
    const zoom = width / node.clientWidth;
    const drawAt = (scale) => {
      viewer.setWidth(node.clientWidth * scale).setHeight(node.clientHeight * scale);
      this.drawSelection(true, scale);
    };
    const height = Math.round(node.clientHeight * zoom);
    const unit = PICTURE_DPI / 72;
    const canvas = element("canvas", { width, height: height + (legend ? Math.round(30 * unit) : 0) });
    const pen = canvas.getContext("2d");
    pen.fillStyle = "white";
    pen.fillRect(0, 0, canvas.width, canvas.height);
    drawAt(zoom / (node.querySelector("canvas").width / node.clientWidth));
    pen.drawImage(node.querySelector("canvas"), 0, 0, width, height);
    drawAt(1);
    if (legend) paintLegend(pen, legend, width / 2, height, unit);
    saveCanvas(this.figure.id, canvas);
  }

  /** The model's residues are those of `this.structure.labels`, in order, under other numbers. */
  indexAtoms() {
    this.model = this.viewer.addModel(this.structure.pdb, "pdb");
    this.atoms = new Map();
    const [traced, beaded] = [new Set(this.structure.traced), new Set(this.structure.beaded)];
    let [position, number] = [-1, null];
    for (const atom of this.model.selectedAtoms({})) {
      if (atom.resi !== number) [position, number] = [position + 1, atom.resi];
      atom.residueLabel = this.structure.labels[position];
      atom.traced = traced.has(atom.residueLabel);
      atom.loose = beaded.has(atom.residueLabel) || !atom.bonds.length;
      // Without this, 3Dmol breaks a trace at every step over 4 Å.
      if (atom.traced) atom.reschain = atom.chain;
      if (!this.atoms.has(atom.residueLabel)) this.atoms.set(atom.residueLabel, []);
      this.atoms.get(atom.residueLabel).push(atom);
    }
  }

  /** Fills the frame with the protein's outline or, turned to face the reader, with the `chosen`. */
  fit(chosen = false) {
    const { viewer, model } = this;
    const mine = chosen ? this.selectedAtoms() : [];
    const atoms = mine.length ? mine : model.selectedAtoms({});
    viewer.zoomTo(mine.length ? { model, index: mine.map(({ index }) => index) } : { model });
    const anchors = this.selection.labels.map((label) => this.anchor(label)).filter(Boolean);
    const turn = mine.length && facing(anchors, { x: 0, y: 0, z: 0 });
    if (turn) viewer.setView([...viewer.getView().slice(0, 4), turn.x, turn.y, turn.z, turn.w]);
    // 3Dmol would fit a sphere, and cut off what lies outside it.
    viewer.setSlab(-500, 500);
    const box = this.figure.querySelector(".viewer").getBoundingClientRect();
    const [middleX, middleY] = [box.x + scrollX + box.width / 2, box.y + scrollY + box.height / 2];
    const points = viewer.modelToScreen(atoms.filter(({ atom }) => mine.length || atom === "CA"));
    const reach = points.map(({ x, y }) => Math.max(Math.abs(x - middleX) / box.width, Math.abs(y - middleY) / box.height));
    viewer.zoom(Math.min((mine.length ? 0.33 : 0.46) / largest(reach), 2));
    this.drawSelection();
  }

  shownRods() {
    return this.selection.alone ? [] : this.scene.rods;
  }

  anchor(label) {
    const atoms = this.atoms.get(label);
    const atom = atoms?.find(({ atom: name }) => name === "CA") ?? atoms?.[atoms.length >> 1];
    return atom && { x: atom.x, y: atom.y, z: atom.z };
  }

  selectedAtoms() {
    return this.selection.labels.flatMap((label) => this.atoms.get(label) ?? []);
  }

  addRod({ a, b, colour, size, dashed }, extra = 0) {
    const [start, end] = [this.anchor(a), this.anchor(b)];
    if (!start || !end) return [];
    const look = { color: colour, radius: this.girth * (0.1 + 0.25 * size + extra), dashed, dashLength: 0.7, gapLength: 0.6 };
    return [this.viewer.addCylinder({ start, end, ...look })];
  }

  drawScene(render = true) {
    const plain = data.colours.structure[0];
    const { alone } = this.selection;
    const colorfunc = (atom) => (!alone && this.scene.colours.get(atom.residueLabel)) || plain;
    const opacity = alone ? DIMMED_OPACITY : this.structure === data.structure ? CARTOON_OPACITY : 1;
    this.model.setStyle({}, { cartoon: { colorfunc, thickness: 0.3, opacity } });
    const trace = { style: "trace", colorfunc, thickness: 0.4 * this.girth, opacity };
    this.model.setStyle({ traced: true }, { cartoon: trace });
    const coloured = (atom) => !alone && atom.atom === "CA" && this.scene.colours.has(atom.residueLabel);
    // A study's own structure has no rods to see through to, and its ribbon shows the colours.
    const sphere = { colorfunc, radius: 0.65 * this.girth };
    if (this.structure === data.structure) this.model.setStyle({ predicate: coloured }, { sphere }, true);
    this.model.setStyle({ hetflag: true }, { stick: { radius: 0.2, colorscheme: "grayCarbon" } });
    this.model.setStyle({ hetflag: true, loose: true }, { sphere: { radius: 0.8, color: data.colours.unsupported[1] } });
    this.viewer.removeAllShapes();
    this.rods = this.shownRods().flatMap((rod) => this.addRod(rod));
    this.selectedRods = [];
    this.drawSelection(render);
  }

  drawSelection(render = true, scale = 1) {
    const { viewer, selection } = this;
    this.selectedRods.forEach((shape) => viewer.removeShape(shape));
    this.selectedRods = selection.rods.flatMap((rod) => this.addRod(rod, 0.1));
    // Side chains get a model of their own, as restyling the protein would rebuild its cartoon.
    if (this.sideChains) viewer.removeModel(this.sideChains);
    this.sideChains = viewer.addModel();
    this.sideChains.addAtoms(this.selectedAtoms().filter(({ atom }) => !["N", "C", "O"].includes(atom)));
    const map = { ...$3Dmol.elementColors.rasmol, C: selection.alone ? data.colours.chosen : data.colours.categorical[1] };
    this.sideChains.setStyle({}, { stick: { radius: 0.3, colorscheme: { prop: "elem", map } } });
    this.sideChains.setStyle({ loose: true }, { sphere: { radius: 0.9, color: map.C } });
    viewer.removeAllLabels();
    const named = selection.labels.length > MOST_LABELS ? [] : selection.labels.filter((label) => this.anchor(label));
    const heights = named.map((label) => viewer.modelToScreen(this.anchor(label)).y);
    named.forEach((label, i) => {
      const upper = heights[i] <= heights.reduce((sum, y) => sum + y) / heights.length;
      const look = { fontSize: 11 * scale, fontColor: "white", backgroundColor: data.colours.ink, backgroundOpacity: 0.85 };
      const place = { alignment: upper ? "bottomCenter" : "topCenter", screenOffset: { x: 0, y: (upper ? 14 : -14) * scale } };
      viewer.addLabel(label, { position: this.anchor(label), inFront: true, ...look, ...place }, undefined, true);
    });
    if (render) viewer.render();
  }
}

/** A colour bar on a canvas, centred on `x` and below `top`. A `unit` is one point. */
function paintLegend(pen, { title, ramp, low, high }, x, top, unit) {
  const half = 50 * unit;
  const gradient = pen.createLinearGradient(x - half, 0, x + half, 0);
  colourScale(ramp).forEach((stop) => gradient.addColorStop(...stop));
  pen.fillStyle = gradient;
  pen.fillRect(x - half, top + 16 * unit, 2 * half, 7 * unit);
  Object.assign(pen, { fillStyle: data.colours.ink, font: `${8 * unit}px Arial, sans-serif`, textAlign: "center" });
  pen.fillText(title, x, top + 12 * unit);
  [low, high].forEach((value, i) => pen.fillText(+value.toPrecision(2), x + (2 * i - 1) * (half + 12 * unit), top + 22.5 * unit));
}

/** Colours for a map of labels to values, from 0 up, and their legend. */
function shadeResidues(figure, title, values) {
  const [ramp, high] = [data.colours.structure, Math.max(0.01, ...values.values())];
  figure.querySelector(".legend").replaceChildren();
  figure.legend = null;
  if (values.size) drawLegend(figure, title, ramp, 0, high);
  return new Map([...values].map(([label, value]) => [label, colourAt(ramp, value / high)]));
}
