// One residue or site at a time: its partners along the sequence, and on the structure.
"use strict";

/** `partners` maps each label to its `score` and `q`, and says whether it `passes` the filters. */
function drawPartners({ structure, tested }, subject, partners, rods) {
  const title = data.scoreNames[state.score];
  const own = data.labels.map((label) => partners.get(label) ?? {});
  byId("focus-profile").querySelector("h3").textContent = `${title} with ${subject}, along the sequence`;
  drawProfile(byId("focus-profile").querySelector(".chart"), data.residues, own.map(({ score }) => score), {
    flagged: (i) => isSupported(own[i].q),
    hover: (i) => `${fixed(own[i].score)}, ${qPhrase(own[i].q)}`,
    yaxis: axis(title),
    level: 0,
    colours: [data.colours.unsupported[1], data.colours.blue],
  });
  if (!structure) return;
  const shown = [...partners].filter(([, { q, passes }]) => passes && (!tested || isSupported(q)));
  const colours = shadeResidues(structure.figure, `${title} with ${subject}`, new Map(shown.map(([label, { score }]) => [label, score])));
  const which = tested ? `the ${counted(shown.length, "partner")} with q < ${data.supportedQ}` : "all others, which were not tested";
  structure.show(colours, rods, `Orange sticks: ${subject}. Blue: ${which}.`);
}

function showResidue(views, rods) {
  const { pairs, labels } = data;
  const [position, partners] = [labels.indexOf(state.focus), new Map()];
  pairs.a.forEach((a, row) => {
    if (a !== position && pairs.b[row] !== position) return;
    const entry = { score: pairs[state.score][row], q: pairs[`${state.score}_q`][row], passes: views.table.passes(row) };
    partners.set(labels[a === position ? pairs.b[row] : a], entry);
  });
  drawPartners(views, state.focus, partners, rods);
}

function showSite(views, { name, partners }, sets) {
  const [scores, q] = [partners[state.score], partners[`${state.score}_q`]];
  const within = withinLimits(partners);
  const named = (label) => !sets.length || sets.some(({ flags }) => flags[data.labels.indexOf(label)]);
  const passes = (row) => within(row) && named(partners.residue[row]);
  const evidence = { title: "Evidence", values: partners.evidence, show: evidenceTag, text: true, rising: true, wide: true };
  const hint = "Its dependence among that of residues at a like distance from the site, from 0 to 100";
  const percentile = numberColumn("Pctl", partners.percentile, 0, { hint });
  const table = new Table(byId("site-table"), {
    columns: [labelColumn(partners.residue), ...views.scoreColumns(partners), ...(partners.percentile ? [percentile] : []), evidence],
    noun: "residue",
    pageSize: 14,
    onPick: (row) => views.focus(partners.residue[row]),
    faint: (row) => views.tested && !isSupported(q[row]),
    fields: partners,
  });
  table.filter(passes);
  table.sortBy({ values: scores.map((score, row) => score + 2 * isSupported(q[row])) });
  const entries = partners.residue.map((label, row) => [label, { score: scores[row], q: q[row], passes: passes(row) }]);
  drawPartners(views, name, new Map(entries), []);
}
