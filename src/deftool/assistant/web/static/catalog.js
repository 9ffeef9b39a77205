// The list of tools beside every view. It is one stop for the Tab key; the arrow keys move within it.

import { byId, count, element, fill, icon } from "./dom.js";

const [list, filter] = ["tools", "filter"].map(byId);
let tools = [];
let current = null;

export const toolAddress = (name) => `#tool/${encodeURIComponent(name)}`;

export function listTools(next) {
  tools = next;
  filter.placeholder = `Search ${count(tools.length, "tool")}`;
  draw();
}

export function markTool(name) {
  current = name;
  const links = [...list.querySelectorAll("a")];
  const chosen = links.find((link) => link.hash === toolAddress(name ?? ""));
  for (const link of links) {
    link.ariaCurrent = link === chosen ? "page" : null;
    link.tabIndex = link === (chosen ?? links[0]) ? 0 : -1;
  }
  return chosen;
}

function draw() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = ({ name, summary, place }) => words.every((word) => `${name} ${summary} ${place}`.toLowerCase().includes(word));
  const focused = list.contains(document.activeElement) && document.activeElement.hash;
  // A group stands where its best match would.
  const found = tools.filter(matches).sort((a, b) => rank(a.name, words) - rank(b.name, words));
  const groups = [...Map.groupBy(found, ({ group }) => group)].map(([group, members]) => [
    element("h2", { title: group }, group),
    element("ul", {}, members.map(item)),
  ]);
  const nothing = tools.length ? "No tool matches." : "No tools yet. Make a plugin with “deftool new plugin.py”.";
  fill(list, groups.length ? groups : element("p", {}, nothing));
  markTool(current);
  if (focused) [...list.querySelectorAll("a")].find((link) => link.hash === focused)?.focus();
}

/** Lower is better: the very name, its start, any part of it, and then the description or the file. */
function rank(name, words) {
  const [plain, wanted] = [name, words.join("")].map((text) => text.toLowerCase().replace(/[_.-]/g, ""));
  const inName = words.every((word) => name.toLowerCase().includes(word));
  return [name === filter.value.trim(), plain === wanted, plain.startsWith(wanted), inName, true].indexOf(true);
}

function item({ name, summary, place, confirm }) {
  const properties = { href: toolAddress(name), title: `${summary}\n${place}` };
  const link = element("a", properties, element("span", {}, name), confirm && icon("lock"));
  return element("li", {}, link);
}

filter.oninput = draw;

byId("catalog").onkeydown = (event) => {
  const stops = [filter, ...list.querySelectorAll("a")];
  const at = stops.indexOf(event.target);
  if (at === 0 && event.key === "Enter") return stops[1]?.click();
  const moves = { ArrowDown: at + 1, ArrowUp: at - 1, ...(at > 0 && { Home: 1, End: stops.length - 1 }) };
  if (!(event.key in moves)) return;
  event.preventDefault();
  stops[moves[event.key]]?.focus();
};
