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

function select(key, tapped) {
  selected = key;
  const ends = key.split("-");
  const touches = (other) => (ends.length === 1 ? other.split("-").includes(key) : other === key);
  const near = new Set([...ends, ...items.map((item) => item.dataset.key).filter(touches).flatMap((k) => [k, ...k.split("-")])]);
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
  if (byId(`force-${key}`)) parts.push(element("a", { href: `#force-${key}`, textContent: "See how its mechanism changes" }));
  return parts;
}

function middleOf(part) {
  const box = part.getBoundingClientRect();
  return [box.left + box.width / 2, box.top + box.height / 2];
}

// Pans to a part of the graph that is out of its frame.
function follow(part) {
  if (!part) return;
  const [[x, y], [frameX, frameY]] = [middleOf(part), middleOf(canvas)];
  const outside = Math.abs(x - frameX) > 0.4 * canvas.clientWidth || Math.abs(y - frameY) > 0.45 * canvas.clientHeight;
  if (outside) canvas.scrollBy(x - frameX, y - frameY);
}

for (const item of items) {
  if (item.tagName === "TR") item.tabIndex = 0;
  onActivate(item, (event) => {
    event.stopPropagation();
    const key = item.dataset.key;
    if (key === selected) select("");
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
search.addEventListener("input", () => {
  const [query, found] = matching();
  const wanted = new Set(found);
  for (const item of items) {
    const named = item.dataset.key.split("-").some((end) => wanted.has(end));
    item.classList.toggle("unmatched", !named && !item.querySelector(".sentence")?.textContent.toLowerCase().includes(query));
  }
  byId("matches").textContent = query && `${found.length} of ${names.length}`;
  if (query && found.length) follow(drawn(found[0]));
});
search.addEventListener("keydown", (event) => {
  const [query, [best]] = matching();
  if (event.key === "Enter" && query && best) select(best, drawn(best));
});

// Zooming keeps the middle of the frame where it is.
const zoom = byId("zoom");
function keepingTheMiddle(act, [x, y] = [canvas.scrollLeft + canvas.clientWidth / 2, canvas.scrollTop + canvas.clientHeight / 2]) {
  const shares = [x / canvas.scrollWidth, y / canvas.scrollHeight];
  act();
  canvas.scrollTo(shares[0] * canvas.scrollWidth - canvas.clientWidth / 2, shares[1] * canvas.scrollHeight - canvas.clientHeight / 2);
}
function applyZoom() {
  keepingTheMiddle(() => {
    canvas.style.setProperty("--zoom", zoom.value);
    canvas.classList.toggle("zoomed", zoom.value > 1);
  });
}
zoom.addEventListener("input", applyZoom);
keepingTheMiddle(() => {}, [canvas.scrollWidth / 2, canvas.scrollHeight / 2]);

// A finger pans by scrolling; a mouse needs this. The click that ends a drag selects nothing.
let dragged = 0;
canvas.addEventListener("pointerdown", () => (dragged = 0));
canvas.addEventListener("pointermove", (event) => {
  if (event.pointerType !== "mouse" || event.buttons !== 1) return;
  dragged += Math.hypot(event.movementX, event.movementY);
  canvas.scrollBy(-event.movementX, -event.movementY);
});
canvas.addEventListener("click", (event) => dragged > 5 && event.stopImmediatePropagation(), true);

// An arrow key selects the nearest variable that way, and Page Up and Page Down go through them all in order.
const HEADINGS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const boxes = [...canvas.querySelectorAll("[data-key]")].filter((item) => isVariable(item.dataset.key));
function nextBox(from, [dx, dy]) {
  const [x, y] = middleOf(from);
  const cost = (box) => {
    const [toX, toY] = middleOf(box);
    const [ahead, aside] = [(toX - x) * dx + (toY - y) * dy, Math.abs((toX - x) * dy - (toY - y) * dx)];
    return ahead > 1 ? ahead + 2 * aside : Infinity;
  };
  return boxes.reduce((best, box) => (cost(box) < cost(best) ? box : best), from);
}
canvas.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const [from, turn] = [drawn(variable), { PageDown: 1, PageUp: -1 }[event.key]];
  if (event.key in HEADINGS || turn) {
    const to = !from ? boxes[0] : turn ? boxes.at((boxes.indexOf(from) + turn) % boxes.length) : nextBox(from, HEADINGS[event.key]);
    select(to.dataset.key, to);
  } else if (["+", "=", "-"].includes(event.key)) {
    zoom.stepUp(event.key === "-" ? -2 : 2);
    applyZoom();
  } else return;
  event.preventDefault();
});
