// The linked views of the pairs. Each draws itself from the state.
"use strict";

// Without significance tests, this many of the strongest pairs are drawn on the structure.
const UNTESTED_RODS = 20;
const FILTERS = ["score", "q", "near", "far", "search", "focus"];

const pairLabels = (row) => [data.pairs.a[row], data.pairs.b[row]].map((position) => data.labels[position]);
const focusedSite = () => data.sites.find(({ name }) => state.focus === `site:${name}`);

/** Whether a row of the pairs, or of a site's partners, is within the limits on q and distance. */
function withinLimits(table) {
  const [q, { distance }] = [table[`${state.score}_q`], table];
  const [most, near, far] = [state.q, state.near, state.far].map(parseFloat);
  const [least, furthest] = [near, far].map(Math.fround);
  return (row) =>
    (Number.isNaN(most) || (q[row] ?? NaN) < most) &&
    (Number.isNaN(near) || (distance[row] ?? NaN) >= least) &&
    (Number.isNaN(far) || (distance[row] ?? NaN) <= furthest);
}

class PairViews {
  constructor() {
    const { pairs, labels } = data;
    this.tested = !isMissing(pairs.direct_q[0]);
    this.row = -1;
    this.heatmap = new Heatmap(byId("pair-heatmap"), data.residues, pairs, (row) => this.pick(row));
    this.structure = data.structure && new StructureView(byId("pair-structure"), (label) => this.focus(label));
    const end = (which) => (row) => labels[pairs[which][row]];
    const numbers = ["dependence", "direct", "dependence_q", "direct_q", "distance"].map((name) => [name, pairs[name]]);
    this.table = new Table(byId("pair-table"), {
      columns: this.pairColumns(),
      noun: "pair",
      pageSize: 14,
      onPick: (row) => this.pick(row),
      onSort: ({ key }, rising) => choose("pairs", { sort: `${rising ? "" : "-"}${key}` }),
      faint: (row) => this.tested && !this.supported(row),
      fields: { residue_a: end("a"), residue_b: end("b"), ...Object.fromEntries(numbers), evidence: (row) => pairs.verdicts[pairs.evidence[row]] },
    });
    this.connectForm(byId("filters"));
    watch(["score", "sort"], () => this.sort());
    watch(FILTERS, () => this.filter());
    watch(["a", "b", "sort", ...FILTERS], () => this.mark());
  }

  connectForm(form) {
    let timer;
    const read = (typed) => {
      const values = Object.fromEntries(FILTERS.map((key) => [key, form.elements[key].value]));
      const elsewhere = values.search !== state.search || values.focus !== state.focus;
      choose("pairs", elsewhere ? { ...values, a: "", b: "" } : values, typed);
    };
    form.oninput = ({ target }) => {
      clearTimeout(timer);
      if (target.matches("select")) read(false);
      else timer = setTimeout(read, 150, true);
    };
    form.onsubmit = (event) => event.preventDefault();
    form.onreset = (event) => {
      event.preventDefault();
      clearTimeout(timer);
      choose("pairs", { q: "", near: "", far: "", search: "", sort: "", a: "", b: "", focus: "" });
      fill();
      this.heatmap.zoom(Infinity);
      if (this.structure?.viewer) this.structure.fit();
    };
    const fill = () => {
      for (const key of FILTERS) if (form.elements[key].value !== state[key]) form.elements[key].value = state[key];
    };
    watch(FILTERS, fill);
    byId("clear-choice").onclick = () => choose("pairs", { a: "", b: "", focus: "" });
  }

  pick(row) {
    const [a, b] = pairLabels(row);
    choose("pairs", { a, b });
  }

  focus(label) {
    if (data.labels.includes(label)) choose("pairs", { focus: label, a: "", b: "" });
  }

  supported(row) {
    return isSupported(data.pairs[`${state.score}_q`][row]);
  }

  /** The columns that the pairs and a site's partners share. */
  scoreColumns(table) {
    const title = data.scoreNames[state.score];
    return [
      numberColumn(title.split(" ")[0], table[state.score], 3, { key: "score", hint: title }),
      this.tested && { ...qColumn(table[`${state.score}_q`]), key: "q" },
      !table.distance.every(isMissing) && numberColumn("Å", table.distance, 1, { key: "distance", hint: "Distance between the side chains" }),
    ].filter(Boolean);
  }

  pairColumns() {
    const { pairs, labels } = data;
    const show = (code) => evidenceTag(pairs.verdicts[code]);
    return [
      { ...residueColumn("Residue", pairs.a, labels), key: "a" },
      { ...residueColumn("Partner", pairs.b, labels), key: "b" },
      ...this.scoreColumns(pairs),
      { title: "Evidence", key: "evidence", values: pairs.evidence, show, text: true, rising: true, wide: true },
    ];
  }

  sort() {
    const { table } = this;
    table.columns = this.pairColumns();
    const column = table.columns.find(({ key }) => key === state.sort.replace(/^-/, ""));
    if (column) table.sortBy(column, !state.sort.startsWith("-"));
    else table.sortBy({ values: new Float64Array(data.pairs[state.score]).map((value, row) => value + 2 * this.supported(row)) });
  }

  filter() {
    const { table } = this;
    const { score } = state;
    const { a, b, [score]: values, [`${score}_q`]: q } = data.pairs;
    const [site, within] = [focusedSite(), withinLimits(data.pairs)];
    const sets = parseQuery(state.search, data.residues, data.aminoAcids, data.sites);
    this.members = site?.members ?? data.labels.filter((label) => label === state.focus);
    const focused = data.labels.map((label) => !this.members.length || this.members.includes(label));
    const flags = new Uint8Array(a.length).map((_, row) => (focused[a[row]] || focused[b[row]]) && within(row) && pairIsNamed(sets, a[row], b[row]));
    table.filter((row) => flags[row]);
    byId("reading").textContent = describeQuery(sets);
    byId("ranking-title").textContent = this.members.length ? `Partners of ${site?.name ?? state.focus}` : "Ranking";
    [byId("pair-table").hidden, byId("site-table").hidden] = [Boolean(site), !site];

    const found = this.tested ? table.rows.filter((row) => this.supported(row)) : table.rows;
    const rule = `q < ${data.supportedQ}`;
    const lower = found.length ? `the ${counted(found.length, "pair")} with ${rule}` : `empty, as none has ${rule}`;
    const upper = table.rows.length < flags.length ? "the pairs that pass the filters" : "all pairs";
    this.heatmap.show({
      values,
      passes: (row) => flags[row],
      supported: this.tested && ((row) => this.supported(row)),
      title: data.scoreNames[score],
      caption: this.tested ? `Upper triangle: ${upper}. Lower: ${lower}.` : "Significance was not tested.",
      describe: (row) => `${data.scoreNames[score]} ${fixed(values[row])}, ${qPhrase(q[row])}`,
    });
    const ranked = found.slice().sort((i, j) => values[j] - values[i] || i - j);
    const rows = [...(this.tested ? ranked : ranked.subarray(0, UNTESTED_RODS))];
    const rods = rows.map((row) => this.rod(row, data.colours.blue));
    byId("focus-profile").hidden = !this.members.length;
    if (site) showSite(this, site, sets);
    else if (this.members.length) showResidue(this, rods);
    else if (this.structure) this.drawStructure(rows, rods);
  }

  rod(row, colour) {
    const [a, b] = pairLabels(row);
    const size = data.pairs[state.score][row] / this.heatmap.high;
    return { a, b, colour, size, dashed: !this.supported(row), onPick: () => this.pick(row) };
  }

  drawStructure(rows, rods) {
    const sums = new Map();
    for (const row of this.tested ? rows : []) {
      for (const label of pairLabels(row)) sums.set(label, (sums.get(label) ?? 0) + data.pairs[state.score][row]);
    }
    let caption = `Dashed rods join the ${rows.length} strongest pairs, which were not tested.`;
    if (this.tested) {
      caption = rows.length
        ? `Rods join the pairs with q < ${data.supportedQ}; thicker is stronger. Click a rod or a residue; drag to turn.`
        : `No rods are drawn, as no pair shown has q < ${data.supportedQ}. A pair that you choose is dashed.`;
    }
    this.structure.show(shadeResidues(this.structure.figure, "Sum of significant scores", sums), rods, caption);
  }

  mark() {
    const row = findPair(data.pairs, data.labels.indexOf(state.a), data.labels.indexOf(state.b));
    this.table.select(row);
    this.heatmap.select(row);
    this.structure?.select(row < 0 ? this.members : pairLabels(row), row < 0 ? [] : [this.rod(row, data.colours.orange)]);
    byId("clear-choice").disabled = row < 0 && !this.members.length;
    if (row < 0 || row !== this.row) explainPair(row);
    this.row = row;
  }
}

function showCrossCorrelation() {
  const values = data.crossCorrelation;
  const heatmap = new Heatmap(byId("classical-heatmap"), data.residues, data.pairs, (row) => {
    const [a, b] = pairLabels(row);
    choose("pairs", { a, b });
  });
  heatmap.show({
    values,
    passes: (row) => !isMissing(values[row]),
    diverging: true,
    title: "Cross-correlation",
    caption: "Orange pairs move the same way, and blue ones opposite ways. This map has no test, and includes indirect coupling.",
    describe: (row) => `Cross-correlation ${fixed(values[row], 2)}`,
  });
  watch(["a", "b"], () => heatmap.select(findPair(data.pairs, data.labels.indexOf(state.a), data.labels.indexOf(state.b))));
}
