// Residue labels, and numbering an axis of residues.
"use strict";

/** Chain, name, number and insertion code of a label such as H:SER:82A. */
function parseResidue(label) {
  const [, chain, name, number, insertion] = label.match(/^([^:]+):([^:]+):(-?\d+)(.*)$/s);
  return { label, chain, name, number: Number(number), insertion };
}

/** Each run of one chain: its name, first position, and last position plus 1. */
function chainSpans(residues) {
  const spans = [];
  residues.forEach(({ chain }, i) => {
    if (spans.at(-1)?.chain !== chain) spans.push({ chain, start: i });
    spans.at(-1).stop = i + 1;
  });
  return spans;
}

/** Plotly's ticks for the positions from `first` up to `stop`, on an axis `pixels` long. */
function residueTicks(residues, first, stop, pixels) {
  const named = pixels / (stop - first) >= 13;
  const gap = ((stop - first) * 36) / pixels;
  const step = [2, 5, 10, 20, 50, 100, 200, 500].find((size) => size >= gap) ?? 1000;
  const stretch = (i) => `${residues[i].chain}:${Math.floor(residues[i].number / step)}`;
  const tickvals = [];
  for (let i = first; i < stop; i++) {
    const round = i === 0 || stretch(i) !== stretch(i - 1);
    if (named || (round && i - (tickvals.at(-1) ?? -Infinity) >= 0.8 * gap)) tickvals.push(i);
  }
  const text = ({ name, number, insertion }) => `${named ? `${name} ` : ""}${number}${insertion}`;
  return {
    named,
    ticks: { tickvals, ticktext: tickvals.map((i) => plainText(text(residues[i]))), tickfont: { size: 10 } },
  };
}

/** Plotly's lines between the chains that are in view along axis "x" or "y", and their names. */
function chainMarks(residues, which, first, stop) {
  const spans = chainSpans(residues);
  const shown = spans.length > 1 ? spans.filter((span) => span.stop > first && span.start < stop) : [];
  const other = which === "x" ? "y" : "x";
  const place = { [`${which}ref`]: which, [`${other}ref`]: `${other} domain` };
  const shapes = shown.slice(1).map(({ start }) => ({
    ...place,
    type: "line",
    line: { color: data.colours.faint, width: 1 },
    [`${which}0`]: start - 0.5,
    [`${which}1`]: start - 0.5,
    [`${other}0`]: 0,
    [`${other}1`]: 1,
  }));
  const annotations = shown.map((span) => {
    const [low, high] = [Math.max(span.start, first), Math.min(span.stop, stop)];
    return {
      ...place,
      text: plainText(high - low > (stop - first) / 6 ? `Chain ${span.chain}` : span.chain),
      showarrow: false,
      font: { size: 10 },
      textangle: which === "x" ? 0 : 90,
      [which]: (low + high - 1) / 2,
      [other]: 1,
      [`${other}anchor`]: which === "x" ? "bottom" : "left",
    };
  });
  return { shapes, annotations };
}
