// Making elements and formatting numbers. Text always enters the page as text, never as markup.
"use strict";

/** The report's data, once main.js has unpacked it. */
const data = {};

const byId = (id) => document.getElementById(id);

/** An element. Attributes and children that are null, undefined or false are left out. */
function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  const given = (value) => value != null && value !== false;
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (given(value)) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(given));
  return node;
}

const waiting = new Set();

/** Calls `action` once, when the node first comes near the screen or the page is printed. */
function whenVisible(node, action) {
  const run = () => {
    observer.disconnect();
    if (waiting.delete(run)) action();
  };
  const seen = (entries) => entries.some((entry) => entry.isIntersecting) && run();
  const observer = new IntersectionObserver(seen, { rootMargin: "100px" });
  observer.observe(node);
  waiting.add(run);
}

// This also reaches the actions that others add as it goes.
addEventListener("beforeprint", () => waiting.forEach((run) => run()));

const isMissing = (value) => value == null || Number.isNaN(value);
const fixed = (value, digits = 3) => (isMissing(value) ? "–" : value.toFixed(digits));
const whole = (value) => (isMissing(value) ? "–" : Math.round(value).toLocaleString("en"));
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

function qText(q) {
  if (isMissing(q)) return "–";
  return q < 0.001 ? q.toExponential(1) : q.toPrecision(2);
}

/** Such as "q = 0.012". */
function qPhrase(q) {
  return isMissing(q) ? "not tested" : `q = ${qText(q)}`;
}

const tag = (text, kind = "") => element("span", { class: `tag ${kind}` }, text);
const isSupported = (q) => !isMissing(q) && q < data.supportedQ;
const percent = (share) => `${(100 * share).toFixed(1)}%`;

function significanceTag(q, word) {
  return isSupported(q) ? tag(word, "strong") : tag(isMissing(q) ? "not tested" : "not significant");
}

/** 0, 1, … count − 1. */
function indices(count) {
  const all = new Uint32Array(count);
  for (let i = 0; i < count; i++) all[i] = i;
  return all;
}

/** The largest magnitude, and at least `least`. Missing values do not count. */
function largest(values, least = 0.01) {
  let found = least;
  for (const value of values) if (Math.abs(value) > found) found = Math.abs(value);
  return found;
}

/** An element of a drawing. */
function drawn(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat());
  return node;
}

/** The `hint` says how to work the figure, and stays out of a saved one. */
function setCaption(figure, text, hint = "") {
  figure.querySelector("figcaption").replaceChildren(text, " ", element("span", { class: "hint" }, hint));
}

/** Shows a text beside the pointer, or hides it. */
function showTip(figure, event, text) {
  const tip = figure.querySelector(".tooltip");
  const box = tip.parentNode.getBoundingClientRect();
  Object.assign(tip, { hidden: !text, textContent: text || "" });
  tip.style.left = `${Math.min(event.clientX - box.left + 12, box.width - tip.offsetWidth)}px`;
  tip.style.top = `${event.clientY - box.top + 16}px`;
}
