// Taking things out of the page: charts, pictures, rows, and the page itself on paper.
"use strict";

const PIXELS_PER_MM = 96 / 25.4;
const PICTURE_DPI = 600;
const PAPER_PIXELS = 700;

const figureMillimetres = () => Number(byId("figure-width").value);
const picturePixels = () => Math.round((figureMillimetres() / 25.4) * PICTURE_DPI);

function saveFile(name, content, type) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  element("a", { href, download: `${data.name}-${name}`.replace(/[^\p{L}\p{N}._-]+/gu, "_") }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function saveCanvas(name, canvas) {
  canvas.toBlob((blob) => saveFile(`${name}.png`, blob, "image/png"));
}

/** `node.forPaper(width)` gives the chart to save, where that is not what the screen shows. */
async function saveChart(node, format) {
  const width = Math.round(figureMillimetres() * PIXELS_PER_MM);
  const chart = node.forPaper?.(width) ?? { data: node.data, layout: { ...node.layout, height: Math.min(0.8 * width, 320) } };
  const layout = { ...chart.layout, font: { family: "Arial, Helvetica, sans-serif", size: 10, color: data.colours.ink } };
  const height = Math.round(layout.height);
  const text = await Plotly.toImage({ data: chart.data, layout }, { format: "svg", width, height, imageDataOnly: true });
  const svg = new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
  const name = node.dataset.file ?? (node.id || node.closest("[id]").id);
  const sized = (across, unit) => {
    svg.setAttribute("width", across + unit);
    svg.setAttribute("height", +((across * height) / width).toFixed(unit ? 2 : 0) + unit);
    return new XMLSerializer().serializeToString(svg);
  };
  if (format === "svg") return saveFile(`${name}.svg`, sized(figureMillimetres(), "mm"), "image/svg+xml");
  const image = element("img", { src: `data:image/svg+xml,${encodeURIComponent(sized(picturePixels(), ""))}` });
  await image.decode();
  const canvas = element("canvas", { width: image.width, height: image.height });
  canvas.getContext("2d").drawImage(image, 0, 0);
  saveCanvas(name, canvas);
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
  saveFile(`${name}.csv`, `${[Object.keys(fields).join(), ...lines].join("\n")}\n`, "text/csv");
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
