// One residue or site at a time: its partners along the sequence, and on the structure.
"use strict";

/** `rows` maps each partner's label to its row of `table`, and `passes` says which the filters keep. */
function drawPartners({ structure, tested, members }, subject, table, rows, passes, rods) {
  const [title, figure] = [`${weightName()} with ${subject}`, byId("focus-profile")];
  const q = (label) => table[`${state.score}_q`][rows.get(label)];
  const untold = (row) => (table.verdicts?.[table.evidence[row]] ?? table.evidence[row]) === "few transitions";
  const weights = data.labels.map((label) => (rows.has(label) && !untold(rows.get(label)) ? weightOf(table, rows.get(label)) : null));
  figure.querySelector("h3").textContent = `${title}, along the sequence`;
  setCaption(figure, tested ? `Blue diamonds have ${state.score} q < ${data.supportedQ}. Residues with too few transitions have no point.` : "Significance was not tested.");
  drawProfile(figure.querySelector(".chart"), data.residues, weights, {
    flagged: (i) => isSupported(q(data.labels[i])),
    hover: (i) => `${fixed(weights[i], 2)}, ${qPhrase(q(data.labels[i]))}`,
    yaxis: axis(weightName()),
    level: 0,
    colours: [data.colours.unsupported[1], data.colours.blue],
  });
  if (!structure) return;
  const shown = [...rows].filter(([label, row]) => passes(row) && (!tested || isSupported(q(label))));
  const colours = shadeResidues(structure.figure, title, new Map(shown.map(([label, row]) => [label, weightOf(table, row)])));
  for (const label of members) colours.set(label, data.colours.categorical[1]);
  const which = tested ? `the ${counted(shown.length, "partner")} with ${state.score} q < ${data.supportedQ}` : "all others, which were not tested";
  structure.show(colours, rods, `Orange: ${subject}. Blue: ${which}.`);
}

/** The rows of a residue's pairs, by its partner's label. */
function pairsOf(label) {
  const { a, b } = data.pairs;
  const [position, rows] = [data.labels.indexOf(label), new Map()];
  a.forEach((own, row) => (own === position || b[row] === position) && rows.set(data.labels[own + b[row] - position], row));
  return rows;
}

function showResidue(views, rods) {
  drawPartners(views, state.focus, data.pairs, pairsOf(state.focus), views.table.passes, rods);
}

/** Returns the site's table. A row chooses that residue's best pair with a member. `wanted` flags those to list. */
function showSite(views, { name, members, partners }, wanted, rods) {
  const within = withinLimits(partners);
  const passes = (row) => within(row) && wanted[data.labels.indexOf(partners.residue[row])];
  const pick = (row) => {
    const rows = [...pairsOf(partners.residue[row])].filter(([label]) => members.includes(label));
    if (rows.length) views.pick(nearest(rows, ([, own]) => -rankOf(data.pairs, own), Infinity)[1]);
  };
  const columns = [{ ...labelColumn(partners.residue), key: "a" }, ...views.scoreColumns(partners)];
  const chance = numberColumn("Chance", partners[`${state.score}_null`], 3, { key: "chance", wide: true, hint: "What it would score if it were independent" });
  if (views.tested) columns.splice(columns.findIndex(({ key }) => key === "q"), 0, chance);
  const hint = "Its dependence among that of residues at a like distance from the site, from 0 to 100";
  if (!partners.percentile.every(isMissing)) columns.push(numberColumn("Pctl", partners.percentile, 0, { key: "percentile", hint }));
  columns.push({ title: "Evidence", key: "evidence", values: partners.evidence, show: evidenceTag, text: true, rising: true, wide: true });
  const faint = (row) => views.tested && !isSupported(partners[`${state.score}_q`][row]);
  const table = new Table(byId("site-table"), { columns, noun: "residue", pageSize: 14, onPick: pick, onSort: chooseOrder, faint, fields: partners });
  table.filter(passes);
  applyOrder(table, partners);
  drawPartners(views, name, partners, new Map(partners.residue.map((label, row) => [label, row])), passes, rods);
  return table;
}
