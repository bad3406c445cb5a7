// The residues that predict each observable.
"use strict";

function showObservable({ residues }) {
  const tested = !residues.q.every(isMissing);
  new Table(byId("observable-table"), {
    noun: "residue",
    fields: residues,
    faint: (row) => tested && !isSupported(residues.q[row]),
    columns: [
      labelColumn(residues.residue),
      numberColumn("R²", residues.r2),
      tested && qColumn(residues.q),
      numberColumn("Transitions", residues.transitions, 0, { wide: true }),
      { title: "Evidence", values: residues.q, text: true, rising: true, show: (q) => significanceTag(q, "follows") },
    ].filter(Boolean),
  });

  const rows = data.labels.map((label) => residues.residue.indexOf(label));
  drawProfile(byId("observable-profile"), data.residues, rows.map((row) => residues.r2[row]), {
    flagged: (i) => isSupported(residues.q[rows[i]]),
    hover: (i) => `R² ${fixed(residues.r2[rows[i]])}, ${qPhrase(residues.q[rows[i]])}`,
    yaxis: axis("Held-out R²"),
    level: 0,
    colours: [data.colours.unsupported[1], data.colours.blue],
  });
}
