"use strict";

// A key is a variable's number, or a pair's as "2-5". Its evidence waits in a <template>.
const byId = (id) => document.getElementById(id);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const isVariable = (key) => /^\d+$/.test(key);
const pairKey = (a, b) => [a, b].sort((x, y) => x - y).join("-");
const items = [...document.querySelectorAll("[data-key]")];
const canvas = document.querySelector(".canvas");
const drawn = (key) => canvas.querySelector(`[data-key="${key}"]`);
const names = [...byId("names").options].map((option) => option.value);
let selected = "";
let variable = ""; // the last that was selected, to be paired with another

// The keys of a variable, its edges and its neighbours, or of a pair and its ends.
function around(key) {
  const touching = items.map((item) => item.dataset.key).filter((other) => other.split("-").includes(key));
  return new Set([key, ...touching].flatMap((each) => [each, ...each.split("-")]));
}

function select(key, tapped) {
  selected = key;
  const ends = key.split("-");
  const near = around(key);
  for (const item of items) {
    item.classList.toggle("selected", item.dataset.key === key);
    item.classList.toggle("near", key !== "" && near.has(item.dataset.key));
    item.classList.toggle("far", key !== "" && !near.has(item.dataset.key));
  }
  variable = isVariable(key) ? key : ends.includes(variable) ? variable : "";
  byId("pairing").hidden = variable === "";
  byId("other").value = ends.find((end) => end !== variable) ?? "";
  byId("evidence").classList.toggle("filled", key !== "");
  byId("said").replaceChildren(...(key ? evidence(key) : []));
  byId("evidence").scrollTop = 0;
  byId("evidence").dispatchEvent(new Event("selection"));
  follow(drawn(key) ?? drawn(ends[0]));
  tapped?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function evidence(key) {
  const [a, b] = key.split("-").map((end) => names[end]);
  const absent = `This page holds no edge between ${a} and ${b}. The command driftgraph explain says why.`;
  const parts = [byId(`evidence-${key}`)?.content.cloneNode(true) ?? element("p", { textContent: absent })];
  for (const curve of document.querySelectorAll(`#edge-table [data-key="${key}"] .curve svg`)) {
    parts.push(curve.cloneNode(true), element("p", { className: "note", textContent: curve.ariaLabel }));
  }
  const charts = byId(`force-${key}`);
  if (charts) parts.push(element("a", { href: `#${charts.id}`, textContent: "See how its mechanism changes", onclick: () => reveal(charts) }));
  return parts;
}

function focusEvidence() {
  const controls = [...byId("evidence").querySelectorAll("select, #direction-0"), byId("close")];
  controls.find((control) => control.checkVisibility()).focus();
}

// A search may have hidden it, and it may be folded away.
function reveal(part) {
  search.value = "";
  narrow();
  const fold = part.closest("details");
  if (fold) fold.open = true;
}

const rowsOf = (body) => [...body.querySelectorAll("[data-key]")];
const tables = [...document.querySelectorAll("tbody:has([data-key])")];
const tabStops = tables.map((body) => rove(body, () => rowsOf(body), "ArrowUp", "ArrowDown"));

for (const item of items) {
  onActivate(item, (event) => {
    event.stopPropagation();
    const key = item.dataset.key;
    if (key === selected && event.key) focusEvidence();
    else if (key === selected) select("");
    else select(event.shiftKey && isVariable(key) && isVariable(selected) ? pairKey(selected, key) : key, item);
  });
}
canvas.addEventListener("click", () => select(""));
byId("close").addEventListener("click", () => select(""));
byId("other").addEventListener("change", ({ target }) => select(target.value ? pairKey(variable, target.value) : variable));
document.addEventListener("keydown", (event) => event.key === "Escape" && select(""));

// Searching narrows the tables and fades the rest of the graph. Enter selects the best match.
const search = byId("search");
const matching = () => {
  const query = search.value.trim().toLowerCase();
  const found = [...names.keys()].filter((number) => names[number].toLowerCase().includes(query));
  return [query, found.sort((a, b) => names[a].length - names[b].length).map(String)];
};
function narrow() {
  const [query, found] = matching();
  const wanted = new Set(found);
  const isNamed = (key) => key.split("-").some((end) => wanted.has(end));
  const neighbours = new Set(items.map((item) => item.dataset.key).filter(isNamed).flatMap((key) => key.split("-")));
  for (const item of items) {
    const isNeighbour = item.tagName === "g" && neighbours.has(item.dataset.key);
    const isMentioned = item.querySelector(".sentence")?.textContent.toLowerCase().includes(query);
    item.classList.toggle("unmatched", !(isNamed(item.dataset.key) || isNeighbour || isMentioned));
  }
  tables.forEach((body, at) => tabStops[at](body.querySelector("[data-key]:not(.unmatched)")));
  byId("matches").textContent = query && `${found.length} of ${names.length}`;
  if (query && found.length) frame(found[0]);
}
search.addEventListener("input", narrow);
search.addEventListener("keydown", (event) => {
  const [query, [best]] = matching();
  if (event.key !== "Enter" || !query || !best) return;
  select(best);
  canvas.scrollIntoView({ block: "start" });
  frame(best);
});
