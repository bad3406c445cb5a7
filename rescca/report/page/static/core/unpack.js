// Reads what rescca/report/compact.py wrote.
"use strict";

const MISSING = -32768;

async function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** A typed array from all its first bytes, then all its second bytes, and so on. */
function fromPlanes(planes, Type) {
  const width = Type.BYTES_PER_ELEMENT;
  const count = planes.length / width;
  const bytes = new Uint8Array(planes.length);
  for (let plane = 0; plane < width; plane++) {
    for (let i = 0; i < count; i++) bytes[i * width + plane] = planes[plane * count + i];
  }
  return new Type(bytes.buffer);
}

/** The value, with every packed part replaced by its content. */
async function unpack(value) {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return Promise.all(value.map(unpack));
  if (!value.packed) {
    const parts = await Promise.all(Object.values(value).map(unpack));
    return Object.fromEntries(Object.keys(value).map((key, i) => [key, parts[i]]));
  }
  const bytes = await inflate(value.data);
  if (value.packed === "json") return JSON.parse(new TextDecoder().decode(bytes));
  if (value.packed === "float32") return fromPlanes(bytes, Float32Array);
  if (value.packed === "float64") return fromPlanes(bytes, Float64Array);
  if (value.levels) {
    const levels = await unpack(value.levels);
    return new Float64Array(fromPlanes(bytes, Int32Array)).map((index) => levels[index]);
  }
  const units = fromPlanes(bytes, Int16Array);
  const { scale, shift = 0 } = value;
  const numbers = new Float32Array(units.length);
  for (let i = 0; i < units.length; i++) {
    numbers[i] = units[i] === MISSING ? NaN : (units[i] + shift) / scale;
  }
  return numbers;
}
