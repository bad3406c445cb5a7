// What the reader has chosen. Every view reads this one state, and the address holds a copy.
"use strict";

// Each value is text. `a` and `b` are the chosen pair, and `focus` a residue or "site:NAME".
const FIRST_STATE = Object.freeze({
  score: "direct", q: "", near: "", far: "", search: "", sort: "", a: "", b: "", focus: "",
  network: "", comparison: "", residue: "", from: "", to: "", observables: "",
  ...Object.fromEntries(["scan", "states", "domains", "panel"].flatMap((kind) => [[kind, ""], [`${kind}Choice`, ""]])),
});

const state = { ...FIRST_STATE };
const watchers = [];

/** Calls `action` now, and whenever one of the `keys` of the state changes. */
function watch(keys, action) {
  watchers.push({ keys, action });
  action();
}

function setState(next) {
  const changed = Object.keys(next).filter((key) => next[key] !== state[key]);
  Object.assign(state, next);
  for (const { keys, action } of watchers) if (keys.some((key) => changed.includes(key))) action();
  return changed.length > 0;
}

/** Such as #pairs&score=dependence&search=K16: a place in the page, then the state. */
function addressOf(place, values) {
  const own = Object.entries(values).filter(([key, value]) => value !== FIRST_STATE[key]);
  return `#${place}${own.length ? `&${new URLSearchParams(own)}` : ""}`;
}

function readAddress(hash) {
  const given = new URLSearchParams(hash.slice(1));
  const values = Object.fromEntries([...given].filter(([key]) => Object.hasOwn(FIRST_STATE, key)));
  if ("score" in values && !Object.hasOwn(data.scoreNames, values.score)) delete values.score;
  return { place: hash.slice(1).split("&")[0], values };
}

let typing = false;

/** Changes the state from the section `place`. A run of `typed` changes is one step for Back. */
function choose(place, changes, typed = false) {
  const changed = setState(changes);
  const address = addressOf(place, state);
  // In a notebook's frame, the page has no address.
  if (location.protocol !== "about:" && (changed || address !== location.hash)) {
    history[typed && typing ? "replaceState" : "pushState"](null, "", address);
  }
  typing = typed;
}

/** Takes the state from the address, now and after Back, and lets the page's links keep it. */
function followAddress() {
  const restore = () => {
    typing = false;
    setState({ ...FIRST_STATE, ...readAddress(location.hash).values });
  };
  restore();
  addEventListener("popstate", restore);
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const { place, values } = readAddress(link.getAttribute("href"));
    const cleared = "a" in values || "focus" in values ? { a: "", b: "", focus: "" } : {};
    choose(place, { ...cleared, ...values });
    byId(place).scrollIntoView();
  });
}

/** Ties a section's menu to the state, and shows the one of its `entries` that the menu names. */
function followMenu(place, entries, show) {
  const menu = byId(place).querySelector(".controls select");
  menu.onchange = () => choose(place, { [place]: menu.value });
  watch([place], () => {
    menu.selectedIndex = Math.max(entries.findIndex(({ key }) => key === state[place]), 0);
    byId(place).querySelectorAll(".finding").forEach((node, i) => (node.hidden = i !== menu.selectedIndex));
    show(entries[menu.selectedIndex]);
  });
}
