"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const ROW_HEIGHT = 17;
const DRAWN_AT_FIRST = 3;
let chosen = 0;

function add(parent, tag, attributes = {}, text = "") {
  const isDrawn = tag === "svg" || parent instanceof SVGElement;
  const node = isDrawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

// A column holds elements only for the rows in view, so that its length costs nothing.
function makeColumn({ title, summary, rows }) {
  const column = add(document.getElementById("passes"), "section", { class: "column" });
  const heading = add(column, "h2", { title: summary }, title);
  const count = add(heading, "small");
  const scroller = add(column, "div", { class: "scroller" });
  const body = add(scroller, "div", { class: "rows" });
  body.style.height = `${rows.length * ROW_HEIGHT}px`;
  function draw() {
    const first = Math.floor(scroller.scrollTop / ROW_HEIGHT);
    body.replaceChildren();
    body.style.paddingTop = `${first * ROW_HEIGHT}px`;
    for (const [text, line, changed] of rows.slice(first, first + Math.ceil(innerHeight / ROW_HEIGHT))) {
      const row = add(body, "div", { class: changed ? "row changed" : "row", "data-line": line }, text);
      row.classList.toggle("lit", line !== 0 && line === chosen);
    }
  }
  function follow(clicked) {
    const matches = rows.flatMap(([, line], position) => (line !== 0 && line === chosen ? [position] : []));
    count.textContent = chosen ? `${matches.length} of ${rows.length} lines` : `${rows.length} lines`;
    if (matches.length && !column.contains(clicked)) scroller.scrollTop = (matches[0] - 6) * ROW_HEIGHT;
    draw();
  }
  heading.onclick = () => column.classList.toggle("folded") || draw();
  scroller.onscroll = draw;
  return follow;
}

const columns = data.columns.map(makeColumn);

function choose(line, clicked = null) {
  chosen = line;
  columns.forEach((follow) => follow(clicked));
  for (const box of document.querySelectorAll("rect")) box.classList.toggle("lit", line !== 0 && +box.dataset.line === line);
  if (line) document.getElementById("status").textContent = `Line ${line}: ${data.columns[0].rows[line - 1][0].trim()}`;
}

function addBox(svg, part, place, hue) {
  const box = add(svg, "rect", { ...place, rx: 2, fill: `hsl(${210 + hue * 47} 60% 60% / 0.35)`, "data-line": part.line });
  box.classList.toggle("lit", part.line !== 0 && part.line === chosen);
  add(box, "title", {}, `${part.label}\nline ${part.line}`);
}

// Each dispatch is one row below the last of those that it reads.
function drawGraph(parent, nodes) {
  const widths = [];
  for (const node of nodes) {
    node.depth = Math.max(-1, ...node.inputs.map((input) => nodes[input].depth)) + 1;
    widths[node.depth] = (widths[node.depth] ?? 0) + 1;
    Object.assign(node, { x: 60 + (widths[node.depth] - 1) * 280, y: 2 + node.depth * 60 });
  }
  const svg = add(parent, "svg", { width: 70 + Math.max(...widths) * 280, height: widths.length * 60 });
  for (const node of nodes) {
    for (const from of node.inputs.map((input) => nodes[input])) {
      const around = `M${from.x} ${from.y + 18}C${from.x - 70} ${from.y + 18} ${node.x - 70} ${node.y + 18} ${node.x} ${node.y + 18}`;
      add(svg, "path", { d: node.depth > from.depth + 1 ? around : `M${from.x + 130} ${from.y + 36}L${node.x + 130} ${node.y}` });
    }
    addBox(svg, node, { x: node.x, y: node.y, width: 260, height: 36 }, 0);
    [node.label, node.detail].forEach((text, row) => add(svg, "text", { x: node.x + 8, y: node.y + 15 + row * 14 }, text.slice(0, 37)));
  }
}

// Time runs to the right, and bytes or slots downward.
function drawBars(parent, bars, unit) {
  const most = (measure) => bars.reduce((most, bar) => Math.max(most, measure(bar)), 1);
  const [steps, extent] = [most((bar) => bar.to), most((bar) => bar.low + bar.size)];
  const [across, down] = [Math.max(4, Math.min(60, (innerWidth - 60) / steps)), unit === "slots" ? 14 : 480 / extent];
  add(parent, "p", {}, `Steps across: ${steps}. Down, in ${unit}: ${extent}.`);
  const svg = add(parent, "svg", { width: steps * across + 2, height: extent * down + 2 });
  for (const bar of bars) {
    const place = { x: 1 + bar.from * across, y: 1 + bar.low * down, width: (bar.to - bar.from) * across, height: Math.max(2, bar.size * down) };
    addBox(svg, bar, place, bar.hue);
    if (place.width > bar.label.length * 7 && place.height > 11) add(svg, "text", { x: place.x + 2, y: place.y + 11 }, bar.label);
  }
}

const drawings = {
  graphs: [drawGraph, "Each box is a dispatch, below those whose results it reads."],
  plans: [(parent, bars) => drawBars(parent, bars, "bytes"), "The bytes that each dispatch binds, in the buffers of fixed size that its function allocates."],
  frames: [(parent, bars) => drawBars(parent, bars, "slots"), "Each bar is a value in its VM register, from its definition to its last use. References come last."],
};

function show(view) {
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== view;
  for (const button of document.querySelectorAll("button")) button.classList.toggle("current", button.dataset.view === view);
  const main = document.getElementById(view);
  if (!main.hasChildNodes()) {
    const [draw, caption] = drawings[view];
    add(main, "p", {}, data[view].length ? caption : "This module has none.");
    data[view].forEach(({ name, parts }, position) => {
      const details = add(main, "details");
      add(details, "summary", {}, `@${name}`);
      details.ontoggle = () => details.querySelector("svg") ?? draw(details, parts);
      details.open = position < DRAWN_AT_FIRST;
      if (details.open) details.ontoggle();
    });
  }
  choose(chosen);
}

document.onclick = ({ target }) => {
  if (target.dataset.view) show(target.dataset.view);
  else if (target.dataset.line) choose(+target.dataset.line, target);
};
onresize = () => choose(chosen);
document.title = `Weir: ${data.columns[0].summary}`;
show("passes");
