// Two states: the couplings that change, the residues that differ, and their angles.
"use strict";

function drawDistributions(node, { names, distributions }, label) {
  clearCharts(node);
  const entries = distributions.residues[label] ?? [];
  const angles = [...new Set(entries.map(([angle]) => angle))];
  const charts = angles.map(() => node.appendChild(element("div", { class: "chart" })));
  angles.forEach((angle, i) => {
    // Side-chain angles run from 0, as everywhere in the report, so that no well is cut in two.
    const start = angle.startsWith("χ") ? 0 : -180;
    const x = distributions.centres.map((centre) => (centre < start ? centre + 360 : centre));
    const order = [...x.keys()].sort((one, other) => x[one] - x[other]);
    const traces = entries
      .filter(([own]) => own === angle)
      .map(([, state, shares]) => {
        const color = [data.colours.blue, data.colours.orange][state];
        return {
          x: order.map((bin) => x[bin]),
          y: order.map((bin) => shares[bin]),
          name: plainText(names[state]),
          mode: "lines",
          line: { color, shape: "hvh", width: 1.5, dash: state ? "dot" : "solid" },
          fill: "tozeroy",
          fillcolor: `${color}30`,
          hovertemplate: "%{x}: %{y:.1%}<extra></extra>",
        };
      });
    drawChart(charts[i], traces, {
      xaxis: { ...angleAxis(angle, start, 360), tick0: 60, dtick: 120 },
      yaxis: axis("Conformations", { tickformat: "~%", rangemode: "tozero" }),
      showlegend: true,
    });
  });
}

class ComparisonViews {
  constructor() {
    this.menu = byId("distribution-residue");
    this.menu.onchange = () => this.selectResidue(this.menu.value);
    this.structure = data.structure && new StructureView(byId("change-structure"), (label) => this.selectResidue(label));
    followMenu(byId("comparison"), (index) => this.show(data.comparisons[index]));
  }

  show(comparison) {
    const { names, labels, pairs, residues, distributions } = (this.comparison = comparison);
    const tested = !pairs.q.every(isMissing);
    const supported = (row) => isSupported(pairs.q[row]);
    const pick = (row) => this.selectPair(row);
    const signed = (value) => `${value > 0 ? "+" : ""}${fixed(value)}`;
    const direction = `Orange is stronger in ${names[1]}, and blue in ${names[0]}.`;

    this.heatmap = new Heatmap(byId("change-heatmap"), labels.map(parseResidue), pairs, pick);
    this.heatmap.show({
      values: pairs.difference,
      passes: () => true,
      supported: tested && supported,
      diverging: true,
      title: "Change",
      caption: `${direction}${tested ? ` Lower triangle: only the changes with q < ${data.supportedQ}.` : ""}`,
      describe: (row) => `Change ${signed(pairs.difference[row])}, ${qPhrase(pairs.q[row])}`,
    });
    this.pairTable = new Table(byId("change-table"), {
      noun: "pair",
      onPick: pick,
      faint: (row) => tested && !supported(row),
      columns: [
        residueColumn("Residue", pairs.a, labels),
        residueColumn("Partner", pairs.b, labels),
        numberColumn("From", pairs.first, 3, { wide: true, hint: names[0] }),
        numberColumn("To", pairs.second, 3, { wide: true, hint: names[1] }),
        { title: "Change", values: pairs.difference, show: signed },
        qColumn(pairs.q),
        { title: "Evidence", values: pairs.q, text: true, rising: true, wide: true, show: (q) => significanceTag(q, "changes") },
      ],
    });
    this.residueTable = new Table(byId("separation-table"), {
      noun: "residue",
      onPick: (row) => this.selectResidue(residues.residue[row]),
      faint: (row) => tested && !isSupported(residues.q[row]),
      columns: [
        labelColumn(residues.residue),
        { title: "Matched to", values: residues.other_residue, text: true, rising: true, wide: true },
        numberColumn("Separation", residues.separation),
        qColumn(residues.q),
        { title: "Evidence", values: residues.q, text: true, rising: true, show: (q, row) => this.verdict(q, row) },
      ],
    });

    const options = Object.keys(distributions.residues);
    this.menu.replaceChildren(...options.map((label) => element("option", { value: label }, label)));
    const differing = [...residues.q.keys()].filter((row) => isSupported(residues.q[row]));
    if (this.structure) {
      const separations = new Map(differing.map((row) => [residues.residue[row], residues.separation[row]]));
      const colours = shadeResidues(this.structure.figure, "Separation", separations);
      const rods = [...indices(pairs.q.length).filter(supported)].map((row) => this.rod(row));
      const caption = `Balls are residues that differ at q < ${data.supportedQ}. ${rods.length ? `Rods are couplings that change. ${direction}` : ""}`;
      this.structure.show(colours, rods, caption);
    }
    this.selectResidue(residues.residue[differing[0]] ?? residues.residue.find((label) => options.includes(label)));
  }

  verdict(q, row) {
    const status = this.comparison.residues.status[row];
    if (status !== "matched") return tag(status, "caution");
    return isMissing(this.comparison.residues.separation[row]) ? tag("no angles") : significanceTag(q, "differs");
  }

  rod(row) {
    const { labels, pairs } = this.comparison;
    const change = pairs.difference[row];
    return {
      a: labels[pairs.a[row]],
      b: labels[pairs.b[row]],
      colour: change > 0 ? data.colours.orange : data.colours.blue,
      size: Math.abs(change) / this.heatmap.high,
      dashed: !isSupported(pairs.q[row]),
      onPick: () => this.selectPair(row),
    };
  }

  selectPair(row) {
    const rod = this.rod(row);
    this.heatmap.select(row);
    this.pairTable.select(row);
    this.structure?.select([rod.a, rod.b], [rod]);
  }

  selectResidue(label) {
    if (!this.comparison.distributions.residues[label]) return;
    this.menu.value = label;
    this.residueTable.select(this.comparison.residues.residue.indexOf(label));
    this.structure?.select([label]);
    drawDistributions(byId("distributions"), this.comparison, label);
  }
}
