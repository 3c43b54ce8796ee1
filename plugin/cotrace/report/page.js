// What the report adds when scripts run. It only shows what Python has computed, and a log's text
// stays text.
"use strict";

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function element(name, classes, ...content) {
  const made = document.createElement(name);
  made.className = classes;
  made.append(...content);
  return made;
}

// The data in an element, or nothing if the page had no room for it.
async function unpacked(selector) {
  if (!one(selector)) return undefined;
  const bytes = Uint8Array.from(atob(one(selector).textContent), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

// ---- The level of detail and the figures on the maps ----

const firstLevel = Number(one("#maps input.detail").defaultValue);
const choice = { level: firstLevel, mode: "cases" };
const maps = all("#maps figure").map((figure) => ({ figure, plain: one(".canvas svg", figure) }));
let levels;

// This markup is Python's, in which the log's text is escaped as in the rest of the page.
const parsed = (markup) => document.createRange().createContextualFragment(markup);

function show(part, shown) {
  if (part instanceof HTMLElement) part.hidden = !shown;
  else if (shown) part.removeAttribute("display");
  else part.setAttribute("display", "none");
}

async function showChoice() {
  levels ??= await unpacked("#levels");
  const { level, mode } = choice;
  const returnToPlace = readersPlace();
  levels?.forEach(({ texts, picture }, place) => {
    const map = maps[place], [above, below] = texts[level];
    if (level > firstLevel && picture) map.detailed ??= parsed(picture).firstChild;
    one(".canvas", map.figure).replaceChildren((level > firstLevel && map.detailed) || map.plain);
    one(".simplicity", map.figure).replaceChildren(parsed(above));
    one(".caption", map.figure).replaceChildren(parsed(below));
  });
  for (const part of all("[data-from]")) show(part, Number(part.dataset.from) <= level);
  for (const part of all("[data-mode]")) show(part, part.dataset.mode === mode);
  for (const text of all("#maps text[data-cases]")) text.textContent = text.dataset[mode];
  showControls();
  if (viewer.open) loadViewer();
  scrollToStarts("#maps");
  returnToPlace();
}

function showControls() {
  for (const input of all("input.detail")) input.value = choice.level;
  for (const name of all("output")) name.value = name.dataset.levels.split("|")[choice.level];
  for (const select of all("select.mode")) select.value = choice.mode;
  const numbers = one("#pair")?.dataset.pair.split("-");
  all("select.side").forEach((select, side) => (select.value = numbers[side]));
}

// Gives a function that scrolls back to the map that is being read, after the maps have moved.
// While the reader moves the slider, that stays the same map.
let reading;
function readersPlace() {
  const controls = one("#maps > .controls").getBoundingClientRect();
  if (controls.top > 1) return () => {};
  const seen = (figure) => {
    const { top, bottom } = figure.getBoundingClientRect();
    return Math.min(bottom, innerHeight) - Math.max(top, 0);
  };
  if (reading?.scrolled !== scrollY) {
    const figure = all("#maps figure").reduce((best, next) => (seen(next) > seen(best) ? next : best));
    const { top, height } = figure.getBoundingClientRect();
    reading = { figure, top, height };
  }
  return () => {
    const { top, height } = reading.figure.getBoundingClientRect();
    scrollBy(0, top - reading.top * (reading.top < 0 ? height / reading.height : 1));
    reading.scrolled = scrollY;
  };
}

// A map that is wider than its frame is first shown around its start.
function scrollToStarts(section) {
  for (const start of all(`${section} .canvas .start`)) {
    const canvas = start.closest(".canvas"), frame = canvas.getBoundingClientRect();
    canvas.scrollLeft += start.getBoundingClientRect().left - frame.left - frame.width / 2;
  }
}

document.addEventListener("input", ({ target }) => {
  if (target.matches("input.detail")) choice.level = Number(target.value);
  else if (target.matches("select.mode")) choice.mode = target.value;
  else return;
  showChoice();
});

// A picture is saved as it is shown, between its heading and its caption.
const LINE = 16, LETTER = 7.4, MARGIN = 12, LEAST_FILE_WIDTH = 420;

function save(link) {
  const figure = link.closest("figure"), svg = one(".canvas svg", figure).cloneNode(true);
  for (const hidden of all("[display=none]", svg)) hidden.remove();
  const add = (name, attributes, text = "") => {
    const made = document.createElementNS(svg.namespaceURI, name);
    for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
    made.textContent = text;
    svg.prepend(made);
  };
  const [x, y, inner, tall] = svg.getAttribute("viewBox").split(" ").map(Number);
  const width = Math.max(inner, LEAST_FILE_WIDTH), left = x - (width - inner) / 2;
  const fitting = new RegExp(`\\S.{0,${Math.floor((width - 2 * MARGIN) / LETTER)}}(?=\\s|$)|\\S+`, "g");
  const title = (svg.getAttribute("aria-label") ?? "").match(fitting) ?? [];
  const said = [one(".caption", figure), one(".key", figure.closest("section"))];
  const legend = said.flatMap((part) => part?.innerText.match(fitting) ?? []);
  const top = y - LINE * title.length - MARGIN, height = y + tall + LINE * legend.length + MARGIN - top;
  const look = { x: left + MARGIN, "font-size": 13, "font-family": "Helvetica,Arial,sans-serif" };
  legend.forEach((line, row) => add("text", { ...look, y: y + tall + LINE * (row + 1) }, line));
  title.forEach((line, row) => {
    add("text", { ...look, y: top + MARGIN / 2 + LINE * (row + 1), "font-weight": "bold" }, line);
  });
  add("rect", { x: left, y: top, width, height, fill: "#fff" });
  svg.setAttribute("viewBox", [left, top, width, height].join(" "));
  svg.setAttribute("width", width);
  svg.setAttribute("height", height);
  const text = new XMLSerializer().serializeToString(svg);
  link.href = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(text)}`;
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("a.save")) save(target);
  if (target.matches("button.enlarge")) openViewer(target.closest("figure"));
});

// ---- The enlarged map ----

const viewer = one("#viewer");
const stage = one(".stage", viewer);
const ZOOM_STEP = 1.3, LEAST_SCALE = 0.05, MOST_SCALE = 8;
const LEAST_OPENED = 1.2, MOST_FITTED = 2; // the page itself shows a map at 0.82
let enlarged, scale;

function openViewer(figure) {
  enlarged = figure;
  one("h3", viewer).replaceChildren(...one("h3", figure).cloneNode(true).childNodes);
  one(".choices", viewer).hidden = !figure.closest("#maps");
  viewer.showModal();
  loadViewer();
  stage.focus();
}

// A picture that would shrink to fit is shown large instead, from its start on.
function loadViewer() {
  const svg = one(".canvas svg", enlarged).cloneNode(true), before = stage.firstChild;
  const isNew = before?.getAttribute("viewBox") !== svg.getAttribute("viewBox");
  svg.style.width = before?.style.width;
  stage.replaceChildren(svg);
  one(".note", viewer).replaceChildren(one(".caption", enlarged).cloneNode(true));
  if (!isNew) return;
  resize(Math.max(fitting(), LEAST_OPENED));
  one(".start", stage)?.scrollIntoView({ inline: "center" });
  stage.scrollTop = 0;
}

function fitting() {
  const { width, height } = stage.firstChild.viewBox.baseVal;
  return Math.min(stage.offsetWidth / (width + 2), stage.offsetHeight / (height + 2), MOST_FITTED);
}

function resize(wanted) {
  scale = Math.min(Math.max(wanted, LEAST_SCALE), MOST_SCALE);
  stage.firstChild.style.width = `${scale * stage.firstChild.viewBox.baseVal.width}px`;
}

// The point of the picture at `x` and `y` in the window stays where it is.
function zoom(factor, x = innerWidth / 2, y = innerHeight / 2) {
  const before = stage.firstChild.getBoundingClientRect();
  resize(scale * factor);
  const after = stage.firstChild.getBoundingClientRect(), growth = after.width / before.width;
  stage.scrollBy(after.x + (x - before.x) * growth - x, after.y + (y - before.y) * growth - y);
}

const commands = {
  "+": () => zoom(ZOOM_STEP),
  "=": () => zoom(ZOOM_STEP),
  "-": () => zoom(1 / ZOOM_STEP),
  0: () => resize(fitting()),
  Escape: () => viewer.close(),
};

viewer.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || !Object.hasOwn(commands, event.key)) return;
  event.preventDefault();
  commands[event.key]();
});
viewer.addEventListener("click", ({ target }) => commands[target.dataset.key]?.());
viewer.addEventListener("close", () => viewer.open || stage.replaceChildren());
stage.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoom(ZOOM_STEP ** Math.max(-1, Math.min(1, -event.deltaY / 100)), event.x, event.y);
}, { passive: false });

// A mouse drags the picture; a finger and the arrow keys scroll it without help.
let pointer;
stage.addEventListener("mousedown", (event) => (pointer = event));
stage.addEventListener("mousemove", (event) => {
  if (event.buttons && pointer) stage.scrollBy(pointer.x - event.x, pointer.y - event.y);
  pointer = event;
});

// ---- Two clusters compared ----

let pairs;

document.addEventListener("change", async ({ target }) => {
  if (!target.matches("select.side")) return;
  const pair = one("#pair"), sides = all("select.side"), other = sides.find((side) => side !== target);
  if (other.value === target.value) other.selectedIndex = target.selectedIndex ? 0 : 1;
  pairs ??= { [pair.dataset.pair]: pair.innerHTML, ...(await unpacked("#pairs")) };
  const numbers = sides.map((side) => side.value);
  pair.dataset.pair = numbers.join("-");
  pair.replaceChildren(parsed(pairs[numbers.sort((a, b) => a - b).join("-")]));
  revealControls();
  scrollToStarts("#pair");
});

// ---- Finding a case ----

const MOST_SHOWN = 8;
let caseData;

async function digest(text, digits) {
  const bytes = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text)));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("").slice(0, digits);
}

function positions(ids, matches) {
  const found = [];
  for (let at = 0; at < ids.length && found.length < MOST_SHOWN; at++) {
    if (matches(ids[at])) found.push(at);
  }
  return found;
}

function chips(steps, position) {
  const variant = steps?.variants[position] ?? -1;
  if (variant < 0) return element("small", "", "The page has no room for its steps: see the sublog.");
  const runs = [];
  for (const code of steps.codes.slice(steps.offsets[variant], steps.offsets[variant + 1])) {
    if (runs.at(-1)?.code === code) runs.at(-1).times++;
    else runs.push({ code, times: 1 });
  }
  const row = element("div", "chips", runs.length ? "" : "no events");
  for (const { code, times } of runs) {
    const [name, classes] = steps.chips[code];
    row.append(element("span", classes, name, times > 1 ? element("b", "", ` ×${times}`) : ""));
  }
  return row;
}

function foundCase(id, position, cases, steps) {
  if (position >= cases.clusters.length) {
    return element("p", "", element("b", "", id), " is in the log, but the filters left it out.");
  }
  const cluster = one(`template[data-cluster="${cases.clusters[position]}"]`).content.cloneNode(true);
  const note = cases.unfinished.includes(position) ? " probably unfinished" : "";
  const label = element("div", "", element("b", "", id), element("small", "", note));
  return element("div", "trace", label, element("div", "", cluster, chips(steps, position)));
}

async function answerFor(typed) {
  caseData ??= Promise.all([unpacked("#case-ids"), unpacked("#case-steps")]);
  const [cases, steps] = await caseData;
  for (const id of [typed, typed.trim()]) {
    const key = cases.digits ? await digest(id, cases.digits) : id;
    const exact = positions(cases.ids, (other) => other === key);
    if (exact.length) return exact.map((position) => foundCase(id, position, cases, steps));
  }
  const part = typed.trim().toLowerCase();
  const near = cases.digits ? [] : positions(cases.ids, (id) => id.toLowerCase().includes(part));
  const doubt = cases.filtered ? " The filters may have left it out." : "";
  return [
    element("p", "", `No case here has the id “${typed}”.`, doubt, near.length ? " These contain it:" : ""),
    ...near.map((position) => foundCase(cases.ids[position], position, cases, steps)),
  ];
}

one("#find form")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const typed = event.target.elements.case.value;
  one("#found").replaceChildren(...(typed.trim() ? await answerFor(typed) : []));
});

// ---- Start ----

function revealControls() {
  for (const control of all(".scripted")) control.hidden = false;
}

if (!one("#levels")) for (const input of all("input.detail")) input.parentElement.hidden = true;
addEventListener("pageshow", () => setTimeout(showControls));
revealControls();
showControls();
scrollToStarts("main");
