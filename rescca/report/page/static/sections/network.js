// Hubs, communities and routes, each of which can be shown on the structure or the diagram.
"use strict";

function showNetwork() {
  const { hubs, edges, colours } = data;
  const figure = byId("network-view");
  const choices = document.querySelectorAll("#network .choice");
  const community = new Map(hubs.residue.map((label, i) => [label, hubs.community[i]]));
  const colourOf = (label) => colours.categorical[community.get(label) - 1] ?? colours.faint;
  const strongest = largest(edges.map(([, , score]) => score));
  const rods = edges
    .map(([a, b, score]) => {
      const colour = community.get(a) === community.get(b) ? colourOf(a) : colours.faint;
      return { a, b, colour, size: score / strongest };
    })
    .sort((one, other) => other.size - one.size);

  const highlight = (labels, joins, choice, hub = -1) => {
    choices.forEach((button) => button.setAttribute("aria-pressed", button === choice));
    table.select(hub);
    view.select(labels, rods.filter(joins).map((rod) => ({ ...rod, colour: colours.ink })));
    figure.scrollIntoView({ block: "nearest", behavior: "smooth" });
  };
  const pickHub = (row) => {
    if (row < 0) return;
    const touches = ({ a, b }) => a === hubs.residue[row] || b === hubs.residue[row];
    highlight([...new Set(rods.filter(touches).flatMap(({ a, b }) => [a, b]))], touches, null, row);
  };
  const pickResidue = (label) => pickHub(hubs.residue.indexOf(label));
  const view = data.structure ? new StructureView(figure, pickResidue) : new Diagram(figure, data.places, pickResidue);
  const table = new Table(byId("hub-table"), {
    noun: "residue",
    pageSize: 8,
    onPick: pickHub,
    columns: [
      labelColumn(hubs.residue),
      numberColumn("Partners", hubs.partners, 0),
      numberColumn("Coupling", hubs.coupling),
      numberColumn("Betweenness", hubs.betweenness),
      numberColumn("Community", hubs.community, 0, { rising: true, wide: true }),
    ],
  });
  table.sortBy(table.columns[2]);

  for (const button of choices) {
    const { route, group } = button.dataset;
    const labels = JSON.parse(route ?? group);
    const joins = ({ a, b }) => {
      const [i, j] = [labels.indexOf(a), labels.indexOf(b)];
      return i >= 0 && j >= 0 && (group || Math.abs(i - j) === 1);
    };
    button.onclick = () => highlight(labels, joins, button);
  }
  const many = Math.max(...hubs.community) > colours.categorical.length;
  const coloured = many ? `of the ${colours.categorical.length} largest communities` : "community";
  const caption = `Each ${coloured} has a colour, and all other couplings are grey. Black marks your choice.`;
  view.show(new Map(hubs.residue.map((label) => [label, colourOf(label)])), rods, caption);
  view.select([]);
}
