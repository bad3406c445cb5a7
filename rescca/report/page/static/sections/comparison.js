// Two states: the couplings that change, the residues that differ, and their angles.
"use strict";

function drawDistributions(node, { names, distributions }, label) {
  const entries = distributions.residues[label] ?? [];
  const angles = [...new Set(entries.map(([angle]) => angle))];
  const charts = angles.map((angle) => node.appendChild(element("div", { class: "chart", "data-file": `${label}-${angle}`, "data-title": `${angle} of ${label}` })));
  if (!angles.length) node.append(element("p", { class: "note" }, "This residue has no angles to show."));
  angles.forEach((angle, i) => {
    const [, start] = entries.find(([own]) => own === angle);
    const x = distributions.centres.map((centre) => (centre < start ? centre + 360 : centre));
    const order = [...x.keys()].sort((one, other) => x[one] - x[other]);
    const traces = entries
      .filter(([own]) => own === angle)
      .map(([, , side, shares]) => {
        const color = [data.colours.blue, data.colours.orange][side];
        return {
          x: order.map((bin) => x[bin]),
          y: order.map((bin) => shares[bin]),
          name: plainText(names[side]),
          mode: "lines",
          line: { color, shape: "hvh", width: 1.5, dash: side ? "dot" : "solid" },
          fill: "tozeroy",
          fillcolor: `${color}30`,
          hovertemplate: "%{x}: %{y:.1%}<extra></extra>",
        };
      });
    drawChart(charts[i], traces, {
      xaxis: { ...variableAxis({ name: angle, start, span: 360 }), tick0: 60, dtick: 120 },
      yaxis: axis("Conformations", { tickformat: "~%", rangemode: "tozero" }),
      showlegend: true,
    });
  });
}

class ComparisonViews {
  constructor() {
    this.menu = byId("distribution-residue");
    this.menu.onchange = () => this.pickResidue(this.menu.value);
    this.structure = data.structure && new StructureView(byId("change-structure"), (label) => this.pickResidue(label));
    followMenu("comparison", data.comparisons, (comparison) => this.show(comparison));
    watch(["comparison", "residue", "from", "to"], () => this.mark());
  }

  show(comparison) {
    const { names, labels, pairs, residues, distributions } = (this.comparison = comparison);
    const tested = !pairs.q.every(isMissing);
    const supported = (row) => isSupported(pairs.q[row]);
    const pick = (row) => this.pickPair(row);
    const signed = (value) => `${value > 0 ? "+" : ""}${fixed(value)}`;
    const second = names[1] === names[0] ? `${names[1]} (second)` : names[1];
    const { residue, other_residue, ...measures } = residues;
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
      fields: {
        residue_a: (row) => labels[pairs.a[row]],
        residue_b: (row) => labels[pairs.b[row]],
        [`direct in ${names[0]}`]: pairs.first,
        [`direct in ${second}`]: pairs.second,
        difference: pairs.difference,
        q: pairs.q,
      },
      faint: (row) => tested && !supported(row),
      columns: [
        residueColumn("Residue", pairs.a, labels),
        residueColumn("Partner", pairs.b, labels),
        numberColumn(names[0], pairs.first, 3, { wide: true }),
        numberColumn(names[1], pairs.second, 3, { wide: true }),
        { title: "Change", values: pairs.difference, show: signed },
        tested && qColumn(pairs.q),
        { title: "Evidence", values: pairs.q, text: true, rising: true, wide: true, show: (q) => significanceTag(q, "changes") },
      ].filter(Boolean),
    });
    this.residueTable = new Table(byId("separation-table"), {
      noun: "residue",
      onPick: (row) => this.pickResidue(residues.residue[row]),
      fields: { [`residue in ${names[0]}`]: residue, [`residue in ${second}`]: other_residue, ...measures },
      faint: (row) => tested && !isSupported(residues.q[row]),
      columns: [
        labelColumn(residues.residue),
        { title: `In ${names[1]}`, values: residues.other_residue, text: true, rising: true, wide: true },
        numberColumn("Separation", residues.separation),
        residues.shift && numberColumn("Shift", residues.shift, 2, { wide: true, hint: "Between its mean positions, in Å" }),
        tested && qColumn(residues.q),
        { title: "Evidence", values: residues.q, text: true, rising: true, show: (q, row) => this.verdict(q, row) },
      ].filter(Boolean),
    });

    const options = [...new Set([...Object.keys(distributions.residues), ...labels])];
    this.menu.replaceChildren(...options.map((label) => element("option", { value: label }, label)));
    const differing = [...residues.q.keys()].filter((row) => isSupported(residues.q[row]));
    if (this.structure) {
      const separations = new Map(differing.map((row) => [residues.residue[row], residues.separation[row]]));
      const colours = shadeResidues(this.structure.figure, "Separation", separations);
      this.structure.figure.filters = `${names[0]} against ${second}.`;
      const rods = [...indices(pairs.q.length).filter(supported)].map((row) => this.rod(row));
      const caption = `Balls are residues that differ at q < ${data.supportedQ}. ${rods.length ? `Rods are couplings that change. ${direction}` : ""}`;
      this.structure.show(colours, rods, tested ? caption : "Significance was not tested. Choose a residue or a pair to see it.");
    }
    this.options = options;
  }

  verdict(q, row) {
    const { status, separation } = this.comparison.residues;
    if (status[row] === "unmatched") return tag("in one state only", "caution");
    const tags = [isMissing(separation[row]) ? tag("not compared") : significanceTag(q, "differs")];
    return element("span", {}, tags, status[row] === "mutated" && [" ", tag("mutated", "caution")]);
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
      onPick: () => this.pickPair(row),
    };
  }

  pickPair(row) {
    const { a, b } = this.rod(row);
    choose("comparison", { from: a, to: b, residue: "" });
  }

  pickResidue(label) {
    if (this.options.includes(label)) choose("comparison", { residue: label, from: "", to: "" });
  }

  mark() {
    const { labels, pairs, residues } = this.comparison;
    const row = findPair(pairs, labels.indexOf(state.from), labels.indexOf(state.to));
    const label = [state.residue, ...residues.residue].find((own) => this.options.includes(own));
    const shown = row < 0 ? [label] : [state.from, state.to];
    byId("change-reading").textContent = row < 0 && state.from ? `The link names the pair ${state.from} – ${state.to}, which this comparison does not hold.` : "";
    this.heatmap.select(row);
    this.pairTable.select(row);
    this.residueTable.select(row < 0 ? residues.residue.indexOf(label) : -1);
    this.structure?.select(shown, row < 0 ? [] : [this.rod(row)]);
    this.menu.value = row < 0 ? label : "";
    const node = byId("distributions");
    clearCharts(node);
    const panels = shown.map(() => element("div", { class: "panels" }));
    node.append(...shown.flatMap((own, i) => [element("h4", {}, own), panels[i]]));
    shown.forEach((own, i) => drawDistributions(panels[i], this.comparison, own));
  }
}
