// The linked views of the pairs: one set of filters and one selection for all of them.
"use strict";

// Without significance tests, this many of the strongest pairs are drawn on the structure.
const UNTESTED_RODS = 20;

const pairLabels = (row) => [data.pairs.a[row], data.pairs.b[row]].map((position) => data.labels[position]);

class PairViews {
  constructor() {
    const { pairs } = data;
    const pick = (row) => this.select(row);
    this.form = byId("filters");
    this.tested = !isMissing(pairs.direct_q[0]);
    Object.assign(this, { selected: -1, score: "direct", q: pairs.direct_q });
    this.heatmap = new Heatmap(byId("pair-heatmap"), data.residues, pairs, pick);
    this.structure = data.structure && new StructureView(byId("pair-structure"), (label) => this.selectResidue(label));
    this.table = new Table(byId("pair-table"), {
      columns: this.columns(),
      noun: "pair",
      pageSize: 12,
      onPick: pick,
      faint: (row) => this.tested && !this.supported(row),
    });
    let timer;
    const soon = () => {
      clearTimeout(timer);
      timer = setTimeout(() => this.filter(), 150);
    };
    this.form.oninput = soon;
    this.form.onsubmit = (event) => event.preventDefault();
    this.form.onreset = () => {
      this.table.sorted = null;
      soon();
    };
    const links = document.querySelectorAll("#findings [data-a]");
    for (const link of links) link.onclick = () => this.follow(link.dataset);
    if (links.length) this.follow(links[0].dataset);
    else {
      this.filter();
      this.select(-1);
    }
  }

  /** The columns for the chosen score. */
  columns() {
    const { pairs, labels } = data;
    const { score } = this;
    const scoreColumn = (name) => numberColumn(data.scoreNames[name].split(" ")[0], pairs[name], 3, { wide: name !== score, hint: data.scoreNames[name] });
    return [
      residueColumn("Residue", pairs.a, labels),
      residueColumn("Partner", pairs.b, labels),
      ...Object.keys(data.scoreNames).map(scoreColumn),
      this.tested && { ...qColumn(pairs[`${score}_q`]), hint: `The q-value of the ${data.scoreNames[score].toLowerCase()}` },
      !pairs.distance.every(isMissing) && numberColumn("Å", pairs.distance, 1, { hint: "Distance between the side chains" }),
      { title: "Evidence", values: pairs.evidence, show: evidenceTag, text: true, rising: true, wide: true },
    ].filter(Boolean);
  }

  supported(row) {
    return isSupported(this.q[row]);
  }

  /** One flag per pair: whether it passes the filters. */
  passing() {
    const { a, b, distance } = data.pairs;
    const fields = this.form.elements;
    const { q } = this;
    const [most, near, far] = [fields.q, fields.near, fields.far].map((field) => parseFloat(field.value));
    const [least, furthest] = [Math.fround(near), Math.fround(far)];
    const sets = searchResidues(data.residues, fields.search.value);
    // Two sets ask for the pairs between them; one, or more than two, for any pair that they touch.
    const named = (i, j) =>
      sets.length === 2 ? (sets[0][i] && sets[1][j]) || (sets[0][j] && sets[1][i]) : sets.some((set) => set[i] || set[j]);
    return new Uint8Array(a.length).map(
      (_, row) =>
        (Number.isNaN(most) || q[row] < most) &&
        (Number.isNaN(near) || distance[row] >= least) &&
        (Number.isNaN(far) || distance[row] <= furthest) &&
        (!sets.length || named(a[row], b[row])),
    );
  }

  filter() {
    const { table } = this;
    const score = this.form.elements.score.value;
    const reorder = score !== this.score || !table.sorted;
    const [values, q] = [data.pairs[score], data.pairs[`${score}_q`]];
    Object.assign(this, { score, q });
    const flags = this.passing();
    const passes = (row) => flags[row];
    table.filter(passes);
    if (reorder) {
      table.columns = this.columns();
      this.merits = values.map((value, row) => value + 2 * this.supported(row));
      table.sortBy({ values: this.merits });
    }
    const found = this.tested ? table.rows.filter((row) => this.supported(row)) : table.rows;
    const rule = `q < ${data.supportedQ}`;
    const lower = found.length ? `the ${counted(found.length, "pair")} with ${rule}` : `empty, as none has ${rule}`;
    const upper = table.rows.length < flags.length ? "the pairs that pass the filters" : "all pairs";
    this.heatmap.show({
      values,
      passes,
      supported: this.tested && ((row) => this.supported(row)),
      title: data.scoreNames[score],
      caption: this.tested ? `Upper triangle: ${upper}. Lower triangle: ${lower}.` : "Significance was not tested.",
      describe: (row) => `${data.scoreNames[score]} ${fixed(values[row])}, ${qPhrase(q[row])}`,
    });
    if (this.structure) this.drawStructure(found.slice().sort((i, j) => values[j] - values[i] || i - j));
  }

  rod(row, colour) {
    const [a, b] = pairLabels(row);
    const size = data.pairs[this.score][row] / this.heatmap.high;
    return { a, b, colour, size, dashed: !this.supported(row), onPick: () => this.select(row) };
  }

  drawStructure(ranked) {
    const rows = [...(this.tested ? ranked : ranked.subarray(0, UNTESTED_RODS))];
    const sums = new Map();
    for (const row of this.tested ? rows : []) {
      for (const label of pairLabels(row)) sums.set(label, (sums.get(label) ?? 0) + data.pairs[this.score][row]);
    }
    let caption = `Dashed rods join the ${rows.length} strongest pairs, which were not tested.`;
    if (this.tested) {
      caption = rows.length
        ? `Rods join the pairs with q < ${data.supportedQ}; thicker is stronger. Click a rod or a residue; drag to turn.`
        : `No rods are drawn, as no pair shown has q < ${data.supportedQ}. A pair that you choose is dashed.`;
    }
    const colours = shadeResidues(this.structure.figure, "Sum of significant scores", sums);
    this.structure.show(colours, rows.map((row) => this.rod(row, data.colours.blue)), caption);
    this.markStructure();
  }

  markStructure() {
    const row = this.selected;
    this.structure?.select(row < 0 ? [] : pairLabels(row), row < 0 ? [] : [this.rod(row, data.colours.orange)]);
  }

  select(row) {
    this.selected = row;
    this.table.select(row);
    this.heatmap.select(row);
    this.markStructure();
    explainPair(row);
  }

  /** Selects a residue's best pair among those shown: a supported one if there is any. */
  selectResidue(label) {
    const { a, b } = data.pairs;
    const position = data.labels.indexOf(label);
    const better = (best, row) => (this.merits[row] > this.merits[best] ? row : best);
    const rows = this.table.rows.filter((row) => a[row] === position || b[row] === position);
    if (rows.length) this.select(rows.reduce(better));
  }

  /** Shows a pair that the summary lists. */
  follow({ a, b, score }) {
    this.form.elements.score.value = score;
    this.filter();
    this.select(findPair(data.pairs, data.labels.indexOf(a), data.labels.indexOf(b)));
  }
}
