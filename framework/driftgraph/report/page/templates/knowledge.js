// What the user says on the page: drawn at once, and written as a file for `driftgraph ask`.
const editor = byId("knowledge");
const known = JSON.parse(editor.dataset.graph);
const edgeOf = new Map(known.edges.map((edge) => [pairKey(...edge.ends), edge]));
const REST = -1; // in the order: every other variable
const claims = new Map(); // by pair: `ends` from the earlier, and `causes` if the user says more than that
let tiers = [];
const nameOf = (number) => (number === REST ? "every other variable" : names[number]);
const arrowText = (ends) => ends.map(nameOf).join(" → ");

function orderOf([a, b]) {
  const tierOf = (number) => tiers.findIndex((tier) => tier.includes(number));
  const [first, second] = [a, b].map((end) => (tierOf(end) < 0 ? tierOf(REST) : tierOf(end)));
  if (first < 0 || second < 0 || first === second) return null;
  return first < second ? [a, b] : [b, a];
}

// The arrows that follow, with what contradicts the rest (faults) and what the data speak against (doubts).
function consequences() {
  const arrows = new Map();
  const faults = [];
  const doubts = [];
  for (const key of new Set([...edgeOf.keys(), ...claims.keys()])) {
    const edge = edgeOf.get(key);
    const claim = claims.get(key);
    const ordered = orderOf(edge?.ends ?? claim.ends);
    const ends = claim?.ends ?? ordered;
    if (!ends) continue;
    const reversed = edge && edge.ends[0] !== ends[0];
    if (ordered && ordered[0] !== ends[0]) faults.push(`You said ${arrowText(ends)}, but your order has the reverse.`);
    else if (reversed && edge.known) faults.push(`${arrowText(ends)} contradicts the knowledge in the spec.`);
    const denied = reversed && !edge.known && ["-->", "o->"].includes(edge.marks);
    if (denied) doubts.push(`The data point against ${arrowText(ends)}.`);
    // To come first does not make a variable the cause of one with which it only shares a hidden cause.
    arrows.set(key, { ends, denied, drawn: edge?.marks !== "<->" || claim?.causes });
  }
  const earlier = known.edges.filter((edge) => edge.known && !arrows.has(pairKey(...edge.ends)));
  const circle = circleIn([...arrows.values(), ...earlier].map(({ ends }) => ends));
  if (circle) faults.push(`These go in a circle: ${arrowText(circle)}.`);
  return { arrows, faults, doubts };
}

function circleIn(arrows) {
  const next = Map.groupBy(arrows, ([from]) => from);
  const cleared = new Set();
  function walk(path) {
    const here = path.at(-1);
    if (path.indexOf(here) < path.length - 1) return path.slice(path.indexOf(here));
    if (cleared.has(here)) return null;
    for (const [, to] of next.get(here) ?? []) {
      const circle = walk([...path, to]);
      if (circle) return circle;
    }
    cleared.add(here);
    return null;
  }
  return [...next.keys()].reduce((circle, start) => circle ?? walk([start]), null);
}

function drawArrows(arrows) {
  for (const old of canvas.querySelectorAll(".yours")) old.remove();
  for (const link of canvas.querySelectorAll("[data-from]")) {
    const arrow = arrows.get(link.dataset.key);
    link.classList.toggle("overruled", Boolean(arrow?.drawn));
    if (!arrow?.drawn) continue;
    const trace = link.lastElementChild;
    const points = trace.getAttribute("d").match(/[-\d.]+ [-\d.]+/g);
    if (Number(link.dataset.from) !== arrow.ends[0]) points.reverse();
    const line = document.createElementNS(trace.namespaceURI, "path");
    line.setAttribute("d", `M${points.join(" ")}`);
    line.classList.add("yours", arrow.denied ? "denied" : "supplied");
    trace.before(line);
  }
}

function knowledgeFile() {
  const quoted = (name) => JSON.stringify(name).replaceAll("\x7f", "\\u007f");
  const field = (name, rows) => (rows.length ? `${name} = [\n${rows.map((row) => `  [${row.map(quoted).join(", ")}],\n`).join("")}]\n` : "");
  const all = [...claims.values()];
  const required = all.filter((claim) => claim.causes).map(({ ends }) => ends.map((end) => known.names[end]));
  const forbidden = all.filter((claim) => !claim.causes).map(({ ends: [a, b] }) => [known.atOnce[b], known.names[a]]);
  // "*" would cover the past of the others too.
  const isSeries = known.atOnce[0] !== known.names[0];
  const rest = isSeries ? known.atOnce.filter((_, number) => !tiers.flat().includes(number)) : ["*"];
  const order = tiers.map((tier) => tier.flatMap((number) => (number === REST ? rest : known.atOnce[number])));
  return `[knowledge]\n${field("tiers", order.length > 1 ? order : [])}${field("required", required)}${field("forbidden", forbidden)}`;
}

function button(text, label, act) {
  const made = element("button", { type: "button", textContent: text, ariaLabel: label, title: label });
  made.addEventListener("click", act);
  return made;
}

// A variable that is alone joins the next place, and one that shares its place gets one of its own.
function move(number, step) {
  const at = tiers.findIndex((tier) => tier.includes(number));
  if (tiers[at].length === 1 && !tiers[at + step]) return;
  tiers[at] = tiers[at].filter((other) => other !== number);
  if (step && tiers[at].length) tiers.splice(step > 0 ? at + 1 : at, 0, [number]);
  else if (step) tiers[at + step].push(number);
  tiers = tiers.filter((tier) => tier.length);
  update();
  (byId(`move-${number}-${step}`) ?? byId("unplaced")).focus();
}

function showOrder() {
  function row(number) {
    const line = element("div", { className: "choice" });
    line.append(element("span", { textContent: nameOf(number) }));
    for (const [step, sign, words] of [[-1, "↑", "earlier"], [1, "↓", "later"], [0, "×", "out of the order"]]) {
      const mover = button(sign, `Move ${nameOf(number)} ${words}`, () => move(number, step));
      line.append(Object.assign(mover, { id: `move-${number}-${step}` }));
    }
    return line;
  }
  byId("order").replaceChildren(...tiers.map(() => element("li")));
  tiers.forEach((tier, at) => byId("order").children[at].append(...tier.map(row)));
  const placed = new Set(tiers.flat());
  const unplaced = [...names.keys(), REST].filter((number) => !placed.has(number));
  byId("unplaced").replaceChildren(...unplaced.map((number) => new Option(nameOf(number), number)));
}

function update() {
  const { arrows, faults, doubts } = consequences();
  drawArrows(arrows);
  showOrder();
  for (const choice of editor.querySelectorAll("[data-neighbour]")) {
    const claim = claims.get(pairKey(...askedPair(choice)));
    const value = !claim ? "" : claim.ends[0] === askedPair(choice)[0] ? "before" : "after";
    choice.querySelector(`[value="${value}"]`).checked = true;
  }
  const count = [...arrows.values()].filter((arrow) => arrow.drawn).length;
  const isEmpty = !claims.size && tiers.length < 2;
  const lines = [
    ...(isEmpty ? [] : [["", `${count} ${count === 1 ? "arrow is" : "arrows are"} yours.`]]),
    ...faults.map((fault) => ["denied", `${fault} Mend this to get the file.`]),
    ...doubts.map((doubt) => ["denied", doubt]),
  ];
  for (const status of document.querySelectorAll(".status")) {
    status.replaceChildren(...lines.map(([className, textContent]) => element("p", { className, textContent })));
  }
  byId("outcome").hidden = isEmpty || faults.length > 0;
  byId("your-key").hidden = count === 0;
  byId("file").textContent = knowledgeFile();
  byId("download").href = `data:application/toml;charset=utf-8,${encodeURIComponent(knowledgeFile())}`;
  showDirections(selected);
}

function claim(key, said) {
  if (said) claims.set(key, said);
  else claims.delete(key);
  update();
}

// Beside the evidence on an edge: a button for each direction. To press one again takes it back.
function showDirections(key) {
  const edge = edgeOf.get(key);
  byId("directing").hidden = !edge || edge.known;
  if (!edge) return;
  [edge.ends, edge.ends.toReversed()].forEach((ends, place) => {
    const chooser = byId(`direction-${place}`);
    const isChosen = claims.get(key)?.ends[0] === ends[0];
    Object.assign(chooser, { textContent: arrowText(ends), ariaPressed: isChosen });
    chooser.onclick = () => claim(key, isChosen ? null : { ends, causes: true });
  });
}

const askedPair = (choice) => [choice.dataset.neighbour, choice.closest(".question").dataset.variable].map(Number);

function showQuestion() {
  const question = editor.querySelector(".question[open]");
  if (question && !editor.hidden) frame(question.dataset.variable);
}

let opener = null;
for (const each of document.querySelectorAll(".open-knowledge")) {
  each.addEventListener("click", () => {
    opener = each.closest("#evidence") ? canvas : each;
    select("");
    editor.hidden = false;
    canvas.scrollIntoView({ block: "start" });
    editor.focus({ preventScroll: true });
    showQuestion();
    if (each.closest("#evidence")) editor.scrollTop = editor.scrollHeight;
  });
}
function closeEditor() {
  editor.hidden = true;
  opener?.focus({ preventScroll: true });
}
byId("close-knowledge").addEventListener("click", closeEditor);
editor.addEventListener("keydown", (event) => event.key === "Escape" && closeEditor());
editor.addEventListener("toggle", showQuestion, true);
editor.addEventListener("change", ({ target }) => {
  if (target.type !== "radio") return;
  const ends = askedPair(target.closest(".choice"));
  claim(pairKey(...ends), target.value && { ends: target.value === "before" ? ends : ends.toReversed() });
});
byId("place").addEventListener("click", () => {
  if (byId("unplaced").value) tiers.push([Number(byId("unplaced").value)]);
  update();
});
byId("evidence").addEventListener("selection", () => showDirections(selected));
update();
