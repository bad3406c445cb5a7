// Hubs, communities and routes, each of which can be shown on the structure or the diagram.
"use strict";

function showNetwork() {
  const { hubs, edges, colours } = data;
  const figure = byId("network-view");
  const { q } = figure.parentNode.dataset;
  const choices = [...document.querySelectorAll("#network .choice")];
  const community = new Map(hubs.residue.map((label, i) => [label, hubs.community[i]]));
  const colourOf = (label) => colours.categorical[community.get(label) - 1] ?? colours.faint;
  const strongest = largest(edges.map(([, , score]) => score));
  const rods = edges
    .map(([a, b, score]) => {
      const colour = community.get(a) === community.get(b) ? colourOf(a) : colours.faint;
      return { a, b, colour, size: score / strongest };
    })
    .sort((one, other) => other.size - one.size);

  const pick = (choice) => {
    choose("network", { network: choice === state.network ? "" : choice });
    figure.scrollIntoView({ block: "nearest", behavior: "smooth" });
  };
  const pickResidue = (label) => community.has(label) && pick(`hub:${label}`);
  const view = data.structure ? new StructureView(figure, pickResidue) : new Diagram(figure, data.places, pickResidue);
  const table = new Table(byId("hub-table"), {
    noun: "residue",
    pageSize: 8,
    onPick: (row) => pickResidue(hubs.residue[row]),
    fields: hubs,
    columns: [
      labelColumn(hubs.residue),
      numberColumn("Partners", hubs.partners, 0),
      numberColumn("Coupling", hubs.coupling),
      numberColumn("Betweenness", hubs.betweenness),
      numberColumn("Community", hubs.community, 0, { rising: true, wide: true }),
    ],
  });
  table.sortBy(table.columns[2]);
  for (const button of choices) button.onclick = () => pick(button.dataset.choice);

  const communities = Math.max(...hubs.community);
  const key = colours.categorical.slice(0, communities).map((colour, i) => [`Community ${i + 1}`, colour]);
  if (communities > key.length) key.push(["Smaller ones", colours.faint]);

  watch(["network"], () => {
    const chosen = choices.find((button) => button.dataset.choice === state.network);
    const hub = hubs.residue.find((label) => state.network === `hub:${label}`);
    const { route, group } = chosen?.dataset ?? {};
    const members = JSON.parse(route ?? group ?? "[]");
    const joins = ({ a, b }) => {
      const [i, j] = [members.indexOf(a), members.indexOf(b)];
      return a === hub || b === hub || (i >= 0 && j >= 0 && (group || Math.abs(i - j) === 1));
    };
    const own = rods.filter(joins).map((rod) => ({ ...rod, colour: colours.chosen }));
    choices.forEach((button) => button.setAttribute("aria-pressed", button === chosen));
    table.select(hubs.residue.indexOf(hub));
    const title = hub ? `Partners of ${hub}` : chosen?.dataset.title;
    const caption = `Direct couplings with q < ${q}; thicker is stronger.`;
    figure.querySelector("h3").textContent = title ?? "Communities";
    drawKey(figure, title && data.structure ? [] : key);
    view.show(new Map(hubs.residue.map((label) => [label, colourOf(label)])), title && data.structure ? [] : rods, title ? `Violet: ${route ? members.join(" → ") : title}. ${caption}` : `${caption} Those between communities are grey.`);
    view.select([...new Set([...members, ...own.flatMap(({ a, b }) => [a, b])])], own, own.length > 0);
  });
}
