// Saved figures. Each stands alone: it has a title, a key, a caption with the filters, and a size.
"use strict";

const PIXELS_PER_MM = 96 / 25.4;
const PICTURE_DPI = 600;
const PAPER_FONT = "Arial, Helvetica, sans-serif";

// PNG's pHYs chunk for `PICTURE_DPI`, with its checksum. It belongs after the header's 33 bytes.
const RESOLUTION = Uint8Array.from(atob("AAAACXBIWXMAAFxGAABcRgEUlENB"), (c) => c.charCodeAt(0));

const figureMillimetres = () => Number(byId("figure-width").value);
const figureWidth = () => Math.round(figureMillimetres() * PIXELS_PER_MM);
const picturePixels = () => Math.round((figureMillimetres() / 25.4) * PICTURE_DPI);

const measuring = document.createElement("canvas").getContext("2d");

function textWidth(text, size, weight = "normal") {
  measuring.font = `${weight} ${size}px ${PAPER_FONT}`;
  return measuring.measureText(text).width;
}

/** A drawing that grows downwards. */
class Sheet {
  constructor(width) {
    Object.assign(this, { width, height: 4, parts: [] });
  }

  text(text, x, size = 9, look = {}) {
    this.parts.push(drawn("text", { x, y: this.height + size, "font-size": size, ...look }, text));
  }

  paragraph(text, size, weight = "normal") {
    const lines = [];
    for (const word of text.split(/\s+/).filter(Boolean)) {
      const longer = lines.length && `${lines.at(-1)} ${word}`;
      if (longer && textWidth(longer, size, weight) < this.width - 8) lines[lines.length - 1] = longer;
      else lines.push(word);
    }
    for (const line of lines) {
      this.text(line, 4, size, { "font-weight": weight });
      this.height += 1.25 * size;
    }
    this.height += 3;
  }

  colourBar({ title, ramp, low, high }) {
    const left = this.width / 2 - 60;
    const stops = colourScale(ramp).map(([offset, colour]) => drawn("stop", { offset, "stop-color": colour }));
    this.text(title, left + 60, 9, { "text-anchor": "middle" });
    this.height += 13;
    this.parts.push(drawn("linearGradient", { id: "ramp" }, stops), drawn("rect", { x: left, y: this.height + 1, width: 120, height: 9, fill: "url(#ramp)" }));
    this.text(+low.toPrecision(2), left - 4, 9, { "text-anchor": "end" });
    this.text(+high.toPrecision(2), left + 124);
    this.height += 16;
  }

  key(entries) {
    let x = 4;
    for (const [name, fill] of entries) {
      const width = textWidth(name, 9) + 20;
      if (x > 4 && x + width > this.width) [x, this.height] = [4, this.height + 12];
      this.parts.push(drawn("circle", { cx: x + 4, cy: this.height + 6, r: 4, fill }));
      this.text(name, x + 11);
      x += width;
    }
    this.height += entries.length ? 16 : 0;
  }

  /** As a file's text, so many `unit`s across. */
  svg(across, unit) {
    const height = +((across * this.height) / this.width).toFixed(unit ? 2 : 0);
    const frame = { width: across + unit, height: height + unit, viewBox: `0 0 ${this.width} ${this.height}` };
    return new XMLSerializer().serializeToString(drawn("svg", { ...frame, "font-family": PAPER_FONT, fill: data.colours.ink }, this.parts));
  }
}

/**
 * Saves the figure that holds `node`. Its `body` is a drawing with a viewBox, under which a PNG may
 * have a `picture`, and with it the legend of the figure on the screen.
 */
async function saveFigure(node, format, body, picture) {
  const figure = node.closest(".card");
  const title = node.dataset.title ?? figure.querySelector("h3").textContent;
  const sheet = new Sheet(figureWidth());
  sheet.paragraph([data.name, title].filter(Boolean).join(": "), 11, "bold");
  const [top, box] = [sheet.height, body.getAttribute("viewBox").split(" ")];
  const height = (sheet.width * box[3]) / box[2];
  Object.entries({ y: top, width: sheet.width, height }).forEach((entry) => body.setAttribute(...entry));
  sheet.parts.push(body);
  sheet.height += height + 2;
  if (picture && figure.legend) sheet.colourBar(figure.legend);
  sheet.key(figure.key ?? []);
  sheet.paragraph(`${figure.querySelector("figcaption")?.firstChild?.textContent ?? ""} ${figure.filters ?? ""}`, 8);

  const name = node.dataset.file ?? node.closest("[id]").id;
  if (format === "svg") return saveFile(`${name}.svg`, sheet.svg(figureMillimetres(), "mm"), "image/svg+xml");
  const image = element("img", { src: `data:image/svg+xml,${encodeURIComponent(sheet.svg(picturePixels(), ""))}` });
  await image.decode();
  const canvas = element("canvas", { width: image.width, height: image.height });
  const [pen, scale] = [canvas.getContext("2d"), image.width / sheet.width];
  pen.fillStyle = "white";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  if (picture) pen.drawImage(picture, 0, top * scale, image.width, height * scale);
  pen.drawImage(image, 0, 0);
  canvas.toBlob((png) => saveFile(`${name}.png`, new Blob([png.slice(0, 33), RESOLUTION, png.slice(33)]), "image/png"));
}

const parseDrawing = (text) => new DOMParser().parseFromString(text, "image/svg+xml").documentElement;

/** `node.forPaper(width)` gives the chart to save, where that is not what the screen shows. */
async function saveChart(node, format) {
  const width = figureWidth();
  const chart = node.forPaper?.(width) ?? { data: node.data, layout: { ...node.layout, height: Math.min(0.8 * width, 320) } };
  const layout = { ...chart.layout, font: { family: PAPER_FONT, size: 10, color: data.colours.ink } };
  const options = { format: "svg", width, height: Math.round(layout.height), imageDataOnly: true };
  await saveFigure(node, format, parseDrawing(await Plotly.toImage({ data: chart.data, layout }, options)));
}
