// Moving in the graph. At zoom 1 all of it is in its frame.
const zoom = byId("zoom");
const picture = canvas.firstElementChild;
const LEGIBLE = 0.82; // of the size at which it was drawn
const MARGIN = 16; // pixels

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

// Zooming keeps the middle of the frame where it is.
function zoomTo(level) {
  const across = (canvas.scrollLeft + canvas.clientWidth / 2) / canvas.scrollWidth;
  const down = (canvas.scrollTop + canvas.clientHeight / 2) / canvas.scrollHeight;
  zoom.value = level;
  canvas.style.setProperty("--zoom", zoom.value);
  canvas.classList.toggle("zoomed", zoom.value > 1);
  canvas.scrollTo(across * canvas.scrollWidth - canvas.clientWidth / 2, down * canvas.scrollHeight - canvas.clientHeight / 2);
}
const stepped = (level, round) => round(level / zoom.step) * zoom.step;
const zoomFor = (width) => (zoom.value * width) / picture.getBoundingClientRect().width;
const legibleZoom = () => stepped(zoomFor(LEGIBLE * picture.viewBox.baseVal.width), Math.ceil);

// Zooms and pans so that a variable and all its neighbours are in the frame, as legibly as that allows.
function frame(key) {
  const parts = [...around(key)].filter(isVariable).map(drawn).filter(Boolean);
  if (!parts.length) return;
  const extent = (low, high) => {
    const boxes = parts.map((part) => part.getBoundingClientRect());
    return [Math.min(...boxes.map((box) => box[low])), Math.max(...boxes.map((box) => box[high]))];
  };
  const spans = () => [extent("left", "right"), extent("top", "bottom")];
  const room = [canvas.clientWidth, parseFloat(getComputedStyle(canvas).maxHeight)];
  const fitting = Math.min(...spans().map(([low, high], axis) => (zoom.value * (room[axis] - 2 * MARGIN)) / (high - low)));
  zoomTo(Math.min(stepped(fitting, Math.floor), Math.max(zoom.value, legibleZoom())));
  canvas.scrollBy(...spans().map(([low, high], axis) => (low + high) / 2 - middleOf(canvas)[axis]));
}

zoom.addEventListener("input", () => zoomTo(zoom.value));
byId("whole").addEventListener("click", () => zoomTo(1));
zoom.max = Math.max(zoom.max, 2 * legibleZoom());
// A phone starts with legible text, and a wider screen with as much of that as needs no panning sideways.
const isPhone = matchMedia("(max-width: 700px)").matches;
zoomTo(isPhone ? legibleZoom() : Math.min(legibleZoom(), stepped(zoomFor(canvas.clientWidth), Math.floor)));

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
// Enter goes on to its evidence.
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
    zoomTo(Number(zoom.value) + (event.key === "-" ? -0.5 : 0.5));
  } else if (event.key === "Enter" && selected) focusEvidence();
  else return;
  event.preventDefault();
});
