// Taking things out of the page: files, rows, and the page itself on paper.
"use strict";

const PAPER_PIXELS = 700;

function saveFile(name, content, type) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  element("a", { href, download: `${data.name}-${name}`.replace(/[^\p{L}\p{N}._-]+/gu, "_") }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** A button for each format, from its name to what it does. */
function saveButtons(actions) {
  const button = ([format, click]) => element("button", { type: "button", click, title: `Save as ${format}`, "data-key": format }, format);
  return element("span", { class: "saving" }, Object.entries(actions).map(button));
}

/** Gives a chart its buttons, once. */
function offerChart(node) {
  if (node.querySelector(":scope > .saving")) return;
  const buttons = saveButtons({ SVG: () => saveChart(node, "svg"), PNG: () => saveChart(node, "png") });
  buttons.onclick = (event) => event.stopPropagation();
  node.append(buttons);
}

/** A cell as the workflow's files have it. Text that a spreadsheet would run gets an apostrophe. */
function csvCell(value) {
  if (isMissing(value)) return "";
  if (typeof value !== "string") return String(typeof value === "number" ? +value.toPrecision(7) : value);
  const text = /^ *[=+\-@\t\r]/.test(value) ? `'${value}` : value;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** `fields` maps each heading to a list by row, or to a function of the row. */
function saveRows(name, fields, rows) {
  const getters = Object.values(fields).map((field) => (typeof field === "function" ? field : (row) => field[row]));
  const lines = Array.from(rows, (row) => getters.map((get) => csvCell(get(row))).join());
  saveFile(`${name}.csv`, `${[Object.keys(fields).map(csvCell).join(), ...lines].join("\n")}\n`, "text/csv");
}

/** On paper the page keeps the layout that its charts were drawn for, scaled to fit. */
function preparePrinting() {
  const main = document.querySelector("main");
  const remember = () => {
    if (matchMedia("print").matches) return;
    main.style.setProperty("--screen-width", `${main.offsetWidth}px`);
    main.style.setProperty("--paper-zoom", Math.min(PAPER_PIXELS / main.offsetWidth, 1));
    document.documentElement.style.setProperty("--screen-height", `${innerHeight}px`);
  };
  remember();
  addEventListener("resize", remember);
  let opened = [];
  addEventListener("beforeprint", () => {
    opened = [...document.querySelectorAll("section details:not([open])")];
    opened.forEach((node) => (node.open = true));
  });
  addEventListener("afterprint", () => opened.forEach((node) => (node.open = false)));
}
