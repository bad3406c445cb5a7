// The residues that predict each observable.
"use strict";

function showObservable({ key, residues }) {
  const follows = (row) => isSupported(residues.q[row]) && residues.r2[row] > 0;
  const evidence = (q, row) => (isSupported(q) && !follows(row) ? tag("too faint to predict", "medium") : significanceTag(q, "follows"));
  byId("observable-profile").dataset.title = `the residues that predict ${key}`;
  const tested = !residues.q.every(isMissing);
  new Table(byId("observable-table"), {
    noun: "residue",
    fields: residues,
    faint: (row) => tested && !follows(row),
    columns: [
      labelColumn(residues.residue),
      numberColumn("R²", residues.r2),
      tested && qColumn(residues.q),
      numberColumn("Transitions", residues.transitions, 0, { wide: true }),
      { title: "Evidence", values: residues.q, text: true, rising: true, show: evidence },
    ].filter(Boolean),
  });

  const rows = data.labels.map((label) => residues.residue.indexOf(label));
  drawProfile(byId("observable-profile"), data.residues, rows.map((row) => residues.r2[row]), {
    flagged: (i) => follows(rows[i]),
    hover: (i) => `R² ${fixed(residues.r2[rows[i]])}, ${qPhrase(residues.q[rows[i]])}`,
    yaxis: axis("Held-out R²"),
    level: 0,
    colours: [data.colours.unsupported[1], data.colours.blue],
  });
}
