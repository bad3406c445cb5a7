// The residues that predict each observable.
"use strict";

function showObservable({ key, together, warnings, residues }) {
  const tested = !residues.q.every(isMissing);
  const found = residues.q.filter(isSupported).length;
  let verdict = `${counted(found, "residue")} ${found === 1 ? "predicts" : "predict"} ${key} at q < ${data.supportedQ}.`;
  if (!found) verdict = `No single residue predicts ${key} at q < ${data.supportedQ}.`;
  if (!tested) verdict = `Significance was not tested, so any link to ${key} may be chance.`;
  const detail = `All residues together reach a held-out R² of ${fixed(together)}.`;
  byId("observable-finding").replaceChildren(...finding(verdict, detail, warnings));

  const table = new Table(byId("observable-table"), {
    noun: "residue",
    faint: (row) => tested && !isSupported(residues.q[row]),
    columns: [
      labelColumn(residues.residue),
      numberColumn("R²", residues.r2),
      qColumn(residues.q),
      numberColumn("Transitions", residues.transitions, 0, { wide: true }),
      { title: "Evidence", values: residues.q, text: true, rising: true, show: (q) => significanceTag(q, "predicts") },
    ],
  });
  table.sortBy(table.columns[1]);

  const rows = data.labels.map((label) => residues.residue.indexOf(label));
  drawProfile(byId("observable-profile"), data.residues, rows.map((row) => residues.r2[row]), {
    flagged: (i) => isSupported(residues.q[rows[i]]),
    hover: (i) => `R² ${fixed(residues.r2[rows[i]])}, ${qPhrase(residues.q[rows[i]])}`,
    yaxis: axis("Held-out R²"),
    level: 0,
  });
}

function showObservables() {
  const chooser = byId("observable-key");
  chooser.onchange = () => showObservable(data.observables[chooser.selectedIndex]);
  chooser.onchange();
}
