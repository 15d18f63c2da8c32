"use strict";

function onActivate(element, act) {
  element.addEventListener("click", act);
  element.addEventListener("keydown", (event) => event.key === "Enter" && act(event));
}

// Numbers sort as numbers, and empty cells go last either way.
function sortBy(header) {
  const body = header.closest("table").tBodies[0];
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  const rows = [...body.rows].map((row) => {
    const cell = row.cells[header.cellIndex];
    return { row, key: cell.dataset.sort ?? cell.textContent.trim() };
  });
  const numeric = rows.every(({ key }) => !Number.isNaN(Number(key)));
  const compare = numeric ? (a, b) => a - b : new Intl.Collator(undefined, { numeric: true }).compare;
  rows.sort((a, b) => (a.key === "") - (b.key === "") || sign * compare(a.key, b.key));
  body.append(...rows.map(({ row }) => row));
  for (const other of header.parentElement.cells) other.ariaSort = null;
  header.ariaSort = sign > 0 ? "ascending" : "descending";
}

for (const header of document.querySelectorAll("table.sortable thead th")) {
  header.tabIndex = 0;
  onActivate(header, () => sortBy(header));
}

// A key is a variable's number, or a pair's as "2-5". Its evidence waits in a <template>.
const panel = document.getElementById("evidence");
const hint = panel ? [...panel.children] : [];
const items = [...document.querySelectorAll("[data-key]")];
let selected = "";

function select(key) {
  selected = key;
  const ends = key.split("-");
  const touches = (other) => (ends.length === 1 ? other.split("-").includes(key) : other === key);
  const near = new Set([...ends, ...items.map((item) => item.dataset.key).filter(touches).flatMap((k) => [k, ...k.split("-")])]);
  for (const item of items) {
    item.classList.toggle("selected", item.dataset.key === key);
    item.classList.toggle("far", key !== "" && !near.has(item.dataset.key));
  }
  panel.classList.toggle("filled", key !== "");
  if (!key) return panel.replaceChildren(...hint);
  const evidence = document.getElementById(`evidence-${key}`);
  panel.replaceChildren(evidence?.content.cloneNode(true) ?? "This page holds no edge between these two. `driftgraph explain` says why.");
  if (document.getElementById(`force-${key}`)) {
    panel.append(Object.assign(document.createElement("a"), { href: `#force-${key}`, textContent: "See its driving force" }));
  }
}

if (panel) {
  const isVariable = (key) => /^\d+$/.test(key);
  for (const item of items) {
    if (item.tagName === "TR") item.tabIndex = 0;
    onActivate(item, (event) => {
      event.stopPropagation();
      const key = item.dataset.key;
      if (key === selected) select("");
      else if (event.shiftKey && isVariable(key) && isVariable(selected)) select([selected, key].sort((a, b) => a - b).join("-"));
      else select(key);
    });
  }
  const canvas = document.querySelector(".canvas");
  canvas.addEventListener("click", () => select(""));
  document.addEventListener("keydown", (event) => event.key === "Escape" && select(""));
  document.getElementById("zoom")?.addEventListener("input", ({ target }) => {
    const middle = [(canvas.scrollLeft + canvas.clientWidth / 2) / canvas.scrollWidth, (canvas.scrollTop + canvas.clientHeight / 2) / canvas.scrollHeight];
    canvas.style.maxHeight ||= `${canvas.offsetHeight}px`;
    Object.assign(canvas.firstElementChild.style, { maxWidth: "none", width: `${100 * target.value}%` });
    canvas.scrollTo(middle[0] * canvas.scrollWidth - canvas.clientWidth / 2, middle[1] * canvas.scrollHeight - canvas.clientHeight / 2);
  });
}
