// The protein in 3D, with coloured residues, rods between residues, and a selection.
"use strict";

const MOST_RODS = 300;
const MOST_LABELS = 12;

// Low enough for rods in the core to show through.
const CARTOON_OPACITY = 0.7;

class StructureView {
  /** `onResidue` gets the label of a residue that was clicked. */
  constructor(figure, onResidue) {
    Object.assign(this, { figure, onResidue });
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

  /** Shows these residues' side chains and names, and these rods. */
  select(labels, rods = []) {
    this.selection = { labels, rods };
    this.figure.querySelector("[data-view=selection]").disabled = !labels.length;
    if (this.viewer) this.drawSelection();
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
    this.model = this.viewer.addModel(data.structure.pdb, "pdb");
    this.indexAtoms();
    // A larger protein is seen from further away.
    this.girth = Math.min(Math.max(Math.cbrt(this.atoms.size / 50), 1), 2);
    this.model.setClickable({}, true, (atom) => this.onResidue(atom.residueLabel));
    const centre = (selection) => this.viewer.zoomTo(selection).render();
    this.figure.querySelector("[data-view=all]").onclick = () => this.fit();
    this.figure.querySelector("[data-view=selection]").onclick = () =>
      centre({ model: this.model, index: this.selectedAtoms().map((atom) => atom.index) });
    this.drawScene(false);
    this.fit();
  }

  /** The model's residues are those of `data.structure.labels`, in order, under other numbers. */
  indexAtoms() {
    this.atoms = new Map();
    let [position, number] = [-1, null];
    for (const atom of this.model.selectedAtoms({})) {
      if (atom.resi !== number) [position, number] = [position + 1, atom.resi];
      atom.residueLabel = data.structure.labels[position];
      if (!this.atoms.has(atom.residueLabel)) this.atoms.set(atom.residueLabel, []);
      this.atoms.get(atom.residueLabel).push(atom);
    }
  }

  /** Fills the frame with the protein's outline, where 3Dmol would fit a sphere around it. */
  fit() {
    this.viewer.zoomTo({ model: this.model });
    const points = this.viewer.modelToScreen(this.model.selectedAtoms({ atom: "CA" }));
    const box = this.figure.querySelector(".viewer").getBoundingClientRect();
    const [middleX, middleY] = [box.x + scrollX + box.width / 2, box.y + scrollY + box.height / 2];
    const reach = points.map(({ x, y }) => Math.max(Math.abs(x - middleX) / box.width, Math.abs(y - middleY) / box.height));
    this.viewer.zoom(Math.min(0.46 / largest(reach), 2)).render();
  }

  anchor(label) {
    const atoms = this.atoms.get(label);
    const atom = atoms?.find(({ atom: name }) => name === "CA") ?? atoms?.[0];
    return atom && { x: atom.x, y: atom.y, z: atom.z };
  }

  selectedAtoms() {
    return this.selection.labels.flatMap((label) => this.atoms.get(label) ?? []);
  }

  addRod({ a, b, colour, size, dashed, onPick }, extra = 0) {
    const [start, end] = [this.anchor(a), this.anchor(b)];
    if (!start || !end) return [];
    const look = { color: colour, radius: this.girth * (0.1 + 0.25 * size + extra), dashed, dashLength: 0.7, gapLength: 0.6 };
    return [this.viewer.addCylinder({ start, end, ...look, clickable: Boolean(onPick), callback: onPick })];
  }

  drawScene(render = true) {
    const plain = data.colours.structure[0];
    const colorfunc = (atom) => this.scene.colours.get(atom.residueLabel) ?? plain;
    this.model.setStyle({}, { cartoon: { colorfunc, thickness: 0.3, opacity: CARTOON_OPACITY } });
    const coloured = (atom) => atom.atom === "CA" && this.scene.colours.has(atom.residueLabel);
    this.model.setStyle({ predicate: coloured }, { sphere: { colorfunc, radius: 0.65 * this.girth } }, true);
    this.model.setStyle({ hetflag: true }, { stick: { radius: 0.2, colorscheme: "grayCarbon" } });
    this.model.setStyle({ hetflag: true, bonds: 0 }, { sphere: { radius: 0.8, color: data.colours.unsupported[1] } });
    this.viewer.removeAllShapes();
    this.rods = this.scene.rods.flatMap((rod) => this.addRod(rod));
    this.selectedRods = [];
    this.drawSelection(render);
  }

  drawSelection(render = true) {
    const { viewer, selection } = this;
    this.selectedRods.forEach((shape) => viewer.removeShape(shape));
    this.selectedRods = selection.rods.flatMap((rod) => this.addRod(rod, 0.1));
    // Side chains get a model of their own, as restyling the protein would rebuild its cartoon.
    if (this.sideChains) viewer.removeModel(this.sideChains);
    this.sideChains = viewer.addModel();
    this.sideChains.addAtoms(this.selectedAtoms().filter(({ atom }) => !["N", "C", "O"].includes(atom)));
    const map = { ...$3Dmol.elementColors.rasmol, C: data.colours.categorical[1] };
    this.sideChains.setStyle({}, { stick: { radius: 0.3, colorscheme: { prop: "elem", map } } });
    viewer.removeAllLabels();
    const named = selection.labels.length > MOST_LABELS ? [] : selection.labels.filter((label) => this.anchor(label));
    const heights = named.map((label) => viewer.modelToScreen(this.anchor(label)).y);
    named.forEach((label, i) => {
      const upper = heights[i] <= heights.reduce((sum, y) => sum + y) / heights.length;
      const look = { fontSize: 12, fontColor: "white", backgroundColor: data.colours.ink, backgroundOpacity: 0.85 };
      const place = { alignment: upper ? "bottomCenter" : "topCenter", screenOffset: { x: 0, y: upper ? 14 : -14 } };
      viewer.addLabel(label, { position: this.anchor(label), inFront: true, ...look, ...place }, undefined, true);
    });
    if (render) viewer.render();
  }
}

/** Colours for a map of labels to positive values, and their legend. */
function shadeResidues(figure, title, values) {
  const [ramp, high] = [data.colours.structure, largest(values.values())];
  if (values.size) drawLegend(figure, title, ramp, 0, high);
  else figure.querySelector(".legend").replaceChildren();
  return new Map([...values].map(([label, value]) => [label, colourAt(ramp, value / high)]));
}
