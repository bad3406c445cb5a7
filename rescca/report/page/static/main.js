// Unpacks the data and starts each section.
"use strict";

unpack(JSON.parse(byId("data").textContent)).then((content) => {
  Object.assign(data, content, { residues: content.labels.map(parseResidue) });
  byId("loading")?.remove();
  followAddress();
  if (byId("pairs")) new PairViews();
  for (const kind in data.studies) if (byId(kind)) whenVisible(byId(kind), () => showStudy(kind));
  if (byId("classical-heatmap")) whenVisible(byId("classical-heatmap"), showCrossCorrelation);
  if (byId("network-view")) showNetwork();
  if (byId("comparison")) whenVisible(byId("comparison"), () => new ComparisonViews());
  if (byId("observables")) whenVisible(byId("observables"), () => followMenu("observables", data.observables, showObservable));
  if (byId("sampling")) showSampling();
  preparePrinting();
  byId(readAddress(location.hash).place)?.scrollIntoView();
  document.body.classList.add("ready");
});
