// A study beside the analysis: its figures, groups of residues and tables, linked to its structure.
"use strict";

function studyColumn(name, values) {
  const title = name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
  const given = values.filter((value) => !isMissing(value));
  if (!given.every((value) => typeof value === "number")) {
    const show = (value) => (typeof value === "boolean" ? (value ? "yes" : "no") : (value ?? "–"));
    return { title, values, show, text: true, rising: true };
  }
  if (name === "q") return qColumn(values);
  return numberColumn(title, values, given.every(Number.isInteger) ? 0 : largest(given) >= 20 ? 1 : 2);
}

function showStudy(kind) {
  const [section, figure, key] = [byId(kind), byId(`${kind}-view`), `${kind}Choice`];
  const pick = (choice) => choose(kind, { [key]: choice === state[key] ? "" : choice });
  const view = figure && new StructureView(figure, pick, data.studies[kind][0].models[0]);
  const card = (title, ...children) => element("div", { class: "card" }, element("h3", {}, title), ...children);
  let mark;
  followMenu(kind, data.studies[kind], ({ subject, pictures, tables, groups, models, legend, shades }) => {
    const images = Object.entries(pictures).map(([alt, svg]) => {
      const image = element("img", { alt, src: `data:image/svg+xml;base64,${svg}`, "data-title": "", "data-file": alt });
      const save = (format) => saveFigure(image, format, parseDrawing(new TextDecoder().decode(Uint8Array.from(atob(svg), (c) => c.charCodeAt(0)))));
      return element("figure", { class: "card picture" }, image, saveButtons({ SVG: () => save("svg"), PNG: () => save("png") }));
    });
    const buttons = groups.map(({ word, title, text, colour }) => {
      const swatch = colour && element("i", { class: "swatch", style: `background: ${colour}` });
      const lines = [element("span", {}, swatch || null, " ", element("strong", {}, title)), element("span", { class: "note" }, text)];
      return element("button", { type: "button", class: "choice", "data-choice": word, click: () => pick(word) }, lines);
    });
    const nodes = tables.map((_, i) => element("div", { id: `${kind}-table${i || ""}` }));
    const cards = tables.map(([title, , note], i) => card(title, nodes[i], element("p", { class: "note" }, note)));
    const choices = view && groups.length ? [card("Choose to see", element("div", { class: "list" }, buttons))] : [];
    section.querySelector(".content").replaceChildren(...images, ...choices, ...cards);
    const lists = tables.map(([, fields], i) => {
      const columns = Object.entries(fields).map(([name, values]) => studyColumn(name, values));
      return new Table(nodes[i], { columns, fields, noun: "row", onPick: view && fields.residue && ((row) => pick(fields.residue[row])) });
    });
    mark = () => {
      const group = groups.find(({ word }) => word === state[key]);
      buttons.forEach((button) => button.setAttribute("aria-pressed", button.dataset.choice === state[key]));
      lists.forEach((table) => table.onPick && table.select(table.fields.residue.indexOf(state[key])));
      view?.load(models[group?.snapshot ?? 0]);
      view?.select(group?.labels ?? models[0].labels.filter((label) => label === state[key]));
    };
    if (view) {
      const colours = shadeResidues(figure, legend, new Map(shades.filter(([label]) => !groups.some((own) => own.colour && own.labels.includes(label)))), data.colours.structure);
      for (const { labels, colour } of groups) if (colour) labels.forEach((label) => colours.set(label, colour));
      drawKey(figure, groups.filter(({ colour }) => colour).map(({ title, colour }) => [title.split(/[,:]/)[0], colour]));
      view.show(colours, [], `${subject}.`, "Choose a residue or a group to see its side chains, and again to clear it.");
    }
    mark();
  });
  watch([key], () => mark());
}
