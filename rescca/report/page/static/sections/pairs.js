// The linked views of the pairs. Each draws itself from the state.
"use strict";

// Without significance tests, this many of the strongest pairs are drawn on the structure.
const UNTESTED_RODS = 20;
// A search that names no more residues than this shows their side chains.
const MOST_MARKED = 60;
const FILTERS = ["score", "q", "near", "far", "search", "focus"];

const pairLabels = (row) => [data.pairs.a[row], data.pairs.b[row]].map((position) => data.labels[position]);
const focusedSite = () => data.sites.find(({ name }) => state.focus === `site:${name}`);

/** The strength of a row of the pairs or of a site's partners; or where none was measured, its score. */
const weightOf = (table, row) => (isMissing(table.strength[row]) ? table[state.score][row] : table.strength[row]);
const weightName = () => (isMissing(data.pairs.strength[0]) ? data.scoreNames[state.score] : "Strength");
const chosenRow = () => findPair(data.pairs, data.labels.indexOf(state.a), data.labels.indexOf(state.b));

/** Findings come first, by their weight. */
const rankOf = (table, row) => weightOf(table, row) + 4 * isSupported(table[`${state.score}_q`][row]) + 2 * isSupported(table.dependence_q[row]);

/** The limits on q and distance, as a sentence for a saved figure. */
function describeLimits() {
  const limits = [["q", "q < ", ""], ["near", "distance ≥ ", " Å"], ["far", "distance ≤ ", " Å"]];
  const set = limits.filter(([key]) => !Number.isNaN(parseFloat(state[key])));
  return set.length ? `Filters: ${set.map(([key, words, unit]) => words + parseFloat(state[key]) + unit).join(", ")}.` : "";
}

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

const chooseOrder = ({ key }, rising) => choose("pairs", { sort: `${rising ? "" : "-"}${key}` });

/** Sorts the `Table` of some `rows` as the state says. */
function applyOrder(table, rows) {
  const column = table.columns.find(({ key }) => key === state.sort.replace(/^-/, ""));
  if (column) table.sortBy(column, !state.sort.startsWith("-"));
  else table.sortBy({ values: new Float64Array(rows.distance.length).map((_, row) => rankOf(rows, row)) });
}

class PairViews {
  constructor() {
    const { pairs, labels } = data;
    this.tested = !isMissing(pairs.direct_q[0]);
    this.row = -1;
    this.heatmap = new Heatmap(byId("pair-heatmap"), data.residues, pairs, (row) => this.pick(row));
    this.structure = data.structure && new StructureView(byId("pair-structure"), (label) => this.focus(label));
    const end = (which) => (row) => labels[pairs[which][row]];
    const numbers = ["strength", "strength_low", "strength_high", "dependence", "direct", "dependence_q", "direct_q", "distance"].map((name) => [name, pairs[name]]);
    this.table = new Table(byId("pair-table"), {
      columns: this.pairColumns(),
      noun: "pair",
      pageSize: 14,
      onPick: (row) => this.pick(row),
      onSort: chooseOrder,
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
    const measured = !table.strength.every(isMissing);
    return [
      measured && numberColumn("Strength", table.strength, 2, { key: "strength", hint: "The correlation of their motion, free of chance" }),
      numberColumn(title.split(" ")[0], table[state.score], 3, { key: "score", hint: title, wide: measured }),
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
    this.table.columns = this.pairColumns();
    applyOrder(this.table, data.pairs);
    if (this.siteTable) applyOrder(this.siteTable, this.siteTable.fields);
  }

  filter() {
    const { table } = this;
    const { score } = state;
    const { a, b, strength, [score]: values, [`${score}_q`]: q } = data.pairs;
    const [site, within] = [focusedSite(), withinLimits(data.pairs)];
    const sets = parseQuery(state.search, data.residues, data.aminoAcids, data.sites);
    this.members = site?.members ?? data.labels.filter((label) => label === state.focus);
    const subject = this.members.length > 0 && (site?.name ?? state.focus);
    const focused = data.labels.map((label) => this.members.includes(label));
    const sought = data.labels.map((_, i) => sets.some(({ flags }) => flags[i]));
    const partner = data.labels.map((_, i) => !focused[i] && (!sets.length || sought[i]));
    const named = subject ? (i, j) => (focused[i] && partner[j]) || (focused[j] && partner[i]) : (i, j) => pairIsNamed(sets, i, j);
    const flags = new Uint8Array(a.length).map((_, row) => within(row) && named(a[row], b[row]));
    table.filter((row) => flags[row]);
    this.sought = data.labels.filter((_, i) => sought[i]);
    this.reading = describeQuery(sets, subject);
    const filters = [this.reading || (subject && `Partners of ${subject}.`), describeLimits()].filter(Boolean).join(" ");
    for (const id of ["pair-heatmap", "pair-structure"]) if (byId(id)) byId(id).filters = filters;
    byId("ranking-title").textContent = subject ? `Partners of ${subject}` : "Ranking";
    byId("site-members").textContent = site ? `The site is ${site.members.join(", ")}.` : "";
    [byId("pair-table").hidden, byId("site-table").hidden] = [Boolean(site), !site];

    const found = this.tested ? table.rows.filter((row) => this.supported(row)) : table.rows;
    const rule = `q < ${data.supportedQ}`;
    const lower = found.length ? `the ${counted(found.length, "pair")} with ${rule}` : `empty, as none has ${rule}`;
    const upper = table.rows.length < flags.length ? "the pairs that pass the filters" : "all pairs";
    const marked = focused.map((own, i) => own || sought[i]);
    const bands = marked.includes(true) ? " Orange marks the residues that were named." : "";
    this.heatmap.show({
      values,
      marked,
      passes: (row) => flags[row],
      supported: this.tested && ((row) => this.supported(row)),
      title: data.scoreNames[score],
      caption: (this.tested ? `Upper triangle: ${upper}. Lower: ${lower}.` : "Significance was not tested.") + bands,
      describe: (row) => `${isMissing(strength[row]) ? "" : `Strength ${fixed(strength[row], 2)}. `}${data.scoreNames[score]} ${fixed(values[row])}, ${qPhrase(q[row])}`,
    });
    const ranked = found.slice().sort((i, j) => weightOf(data.pairs, j) - weightOf(data.pairs, i) || i - j);
    const rows = [...(this.tested ? ranked : ranked.subarray(0, UNTESTED_RODS))];
    this.heaviest = rows.length ? Math.max(weightOf(data.pairs, rows[0]), 0.01) : 1;
    const rods = rows.map((row) => this.rod(row, data.colours.blue));
    byId("focus-profile").hidden = !subject;
    this.siteTable = site && showSite(this, site, partner, rods);
    if (subject && !site) showResidue(this, rods);
    else if (!subject && this.structure) this.drawStructure(rows, rods);
  }

  rod(row, colour) {
    const [a, b] = pairLabels(row);
    const size = weightOf(data.pairs, row) / this.heaviest;
    return { a, b, colour, size, dashed: !this.supported(row), onPick: () => this.pick(row) };
  }

  drawStructure(rows, rods) {
    const sums = new Map();
    for (const row of this.tested ? rows : []) {
      for (const label of pairLabels(row)) sums.set(label, (sums.get(label) ?? 0) + weightOf(data.pairs, row));
    }
    const rule = `${state.score} q < ${data.supportedQ}`;
    let caption = `Dashed rods join the ${rows.length} strongest pairs, which were not tested.`;
    if (this.tested) caption = rows.length ? `Rods join the pairs with ${rule}; thicker is stronger.` : `No pair shown has ${rule}.`;
    const colours = shadeResidues(this.structure.figure, `Summed ${weightName().toLowerCase()}`, sums);
    this.structure.show(colours, rods, `${caption} Orange is what was chosen.`, "Click a rod or a residue; drag to turn.");
  }

  /** What a link or a choice names that the page cannot show. */
  doubts(row, partners) {
    const unknown = (what) => `The link names ${what}, which this page does not hold.`;
    return [
      row < 0 && (state.a || state.b) && unknown(`the pair ${state.a} – ${state.b}`),
      state.focus && !this.members.length && unknown(state.focus.replace(/^site:/, "the site ")),
      this.siteTable && row >= 0 && partners.length !== 1 && `The chosen pair lies ${partners.length ? "outside" : "within"} the site, so it has no row here.`,
    ];
  }

  mark() {
    const row = chosenRow();
    const partners = row < 0 ? [] : pairLabels(row).filter((label) => !this.members.includes(label));
    this.table.select(row);
    this.siteTable?.select(partners.length === 1 ? this.siteTable.fields.residue.indexOf(partners[0]) : -1);
    this.heatmap.select(row);
    const named = [...new Set([...this.members, ...(this.sought.length <= MOST_MARKED ? this.sought : [])])];
    this.structure?.select(row < 0 ? named : pairLabels(row), row < 0 ? [] : [this.rod(row, data.colours.orange)]);
    byId("reading").textContent = [this.reading, ...this.doubts(row, partners)].filter(Boolean).join(" ");
    byId("clear-choice").disabled = !(state.a || state.b || state.focus);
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
  watch(["a", "b"], () => heatmap.select(chosenRow()));
}
