// Names beside points, none of which covers another.
"use strict";

const LABEL_HEIGHT = 15;

/** Boxes for the `names` of `points` in a frame. A name that finds no room gets none. */
function placeLabels(points, names, width, height) {
  const boxes = [];
  const middle = ["x", "y"].map((which) => points.reduce((sum, point) => sum + point[which], 0) / points.length);
  const clear = (box, other) => Math.abs(box.x - other.x) > (box.width + other.width) / 2 + 1 || Math.abs(box.y - other.y) > LABEL_HEIGHT + 1;
  const inside = (x, y, margin) => x >= margin && x <= width - margin && y >= LABEL_HEIGHT / 2 && y <= height - LABEL_HEIGHT / 2;
  points.forEach((point, i) => {
    const size = textWidth(names[i], 11) + 6;
    const outward = Math.atan2(point.y - middle[1] - 0.01, point.x - middle[0]);
    const spots = [14, 30, 48, 70, 100].flatMap((away) =>
      [0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6].map((step) => {
        const angle = outward + (step * Math.PI) / 6;
        return { x: point.x + (away + size / 2) * Math.cos(angle), y: point.y + (away + LABEL_HEIGHT / 2) * Math.sin(angle), width: size };
      }),
    );
    const fits = (box) => inside(box.x, box.y, size / 2) && [...boxes, ...points].every((other) => clear(box, { width: 8, ...other }));
    const box = inside(point.x, point.y, 0) && spots.find(fits);
    if (box) boxes.push({ ...box, point, name: names[i] });
  });
  return boxes;
}

/** The drawing of `placeLabels`, with a line from each to its point. */
function drawLabels(points, names, width, height) {
  const boxes = placeLabels(points, names, width, height);
  const { ink } = data.colours;
  const lines = boxes.map(({ x, y, point }) => drawn("line", { x1: x, y1: y, x2: point.x, y2: point.y, stroke: ink, "stroke-width": 0.8 }));
  const tags = boxes.flatMap(({ x, y, width, name }) => [
    drawn("rect", { x: x - width / 2, y: y - LABEL_HEIGHT / 2, width, height: LABEL_HEIGHT, rx: 2, fill: ink }),
    drawn("text", { x, y: y + 4, fill: "white", "text-anchor": "middle" }, name),
  ]);
  return drawn("svg", { class: "labels", viewBox: `0 0 ${width} ${height}`, "font-size": 11, "font-family": PAPER_FONT }, lines, tags);
}
