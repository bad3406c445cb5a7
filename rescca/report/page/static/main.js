// Unpacks the data and starts each section.
"use strict";

unpack(JSON.parse(byId("data").textContent)).then((content) => {
  Object.assign(data, content, { residues: content.labels.map(parseResidue) });
  byId("loading").remove();
  new PairViews();
  if (data.edges.length) showNetwork();
  if (data.comparisons.length) whenVisible(byId("comparison"), () => new ComparisonViews());
  if (data.observables.length) whenVisible(byId("observables"), showObservables);
  showSampling();
  for (const link of document.querySelectorAll("[data-entry]")) {
    link.onclick = () => {
      const menu = document.querySelector(`${link.hash} .controls select`);
      menu.selectedIndex = link.dataset.entry;
      menu.onchange?.();
    };
  }
  document.body.classList.add("ready");
});
