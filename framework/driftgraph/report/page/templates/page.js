"use strict";

function onActivate(element, act) {
  element.addEventListener("click", act);
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault(); // or it would also press whatever gets the focus
    act(event);
  });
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

// A group is one stop for Tab, and two keys move within it. `members` gives them in their present order.
function rove(group, members, back, forth) {
  const stopAt = (stop) => members().forEach((member) => (member.tabIndex = member === stop ? 0 : -1));
  stopAt(members()[0]);
  group.addEventListener("focusin", ({ target }) => members().includes(target) && stopAt(target));
  group.addEventListener("keydown", (event) => {
    const shown = members().filter((member) => member.checkVisibility());
    const step = { [back]: -1, [forth]: 1 }[event.key];
    if (!step || !shown.includes(event.target)) return;
    event.preventDefault();
    shown[shown.indexOf(event.target) + step]?.focus();
  });
  return stopAt;
}

for (const head of document.querySelectorAll("table.sortable thead")) {
  const headers = [...head.querySelectorAll("th")];
  rove(head, () => headers, "ArrowLeft", "ArrowRight");
  for (const header of headers) onActivate(header, () => sortBy(header));
}

// Paper cannot be unfolded.
let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  for (const part of folded) part.open = true;
});
addEventListener("afterprint", () => folded.forEach((part) => (part.open = false)));
