// Building blocks. Strings only ever become text nodes, so nothing that a model or a tool says can be markup.

export const byId = (id) => document.getElementById(id);

/** An element. `properties` are DOM properties, such as className, ariaLabel or onclick. Empty children are skipped. */
export function element(tag, properties = {}, ...children) {
  return fill(Object.assign(document.createElement(tag), properties), children);
}

export function fill(parent, ...children) {
  const fragment = new DocumentFragment();
  for (const child of children.flat(Infinity)) if (child) fragment.append(child);
  parent.replaceChildren(fragment);
  return parent;
}

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.classList.add("icon", name);
  svg.ariaHidden = "true";
  use.setAttribute("href", `#i-${name}`);
  return fill(svg, use);
}

export const button = (className, onclick, ...children) =>
  element("button", { type: "button", className, onclick }, children);

export const iconButton = (name, label, onclick) =>
  Object.assign(button("round", onclick, icon(name)), { ariaLabel: label, title: label });

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** Preformatted text with a button that copies it. */
export function code(text, { json = false, label = "", copies = true } = {}) {
  const copy = iconButton("copy", "Copy", async () => {
    await navigator.clipboard.writeText(text);
    announce("Copied");
    fill(copy, icon("check"));
    setTimeout(() => fill(copy, icon("copy")), 1500);
  });
  const pre = element("pre", { tabIndex: 0 }, text.length > 50_000 ? inParts(text) : json ? coloured(text) : text);
  return element("div", { className: "code" }, label && element("p", { className: "label" }, label), pre, copies && copy);
}

/** The browser lays out only the parts that are in sight. */
function inParts(text) {
  return text.match(/(?:[^\n]*\n){1,500}|[^\n]+/g).map((part) => element("span", { className: "part" }, part));
}

function coloured(json) {
  return json.split(/(?<=\n)/).map((line) => {
    // Splitting on a group puts the strings at the odd places.
    const parts = line.split(/("(?:[^"\\]|\\.)*"?)/).map((part, index, all) => {
      const className = all[index + 1]?.startsWith(":") ? "key" : "string";
      return index % 2 ? element("span", { className }, part) : part;
    });
    const node = element("span", { className: "line" }, parts);
    node.style.setProperty("--indent", `${line.search(/[^ ]|$/) + 2}ch`);
    return node;
  });
}

/** Enter submits the field's form and Shift+Enter starts a line. An input method keeps its own Enter. */
export function submitOnEnter(event) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  event.target.form.requestSubmit();
}

/** Tell a screen reader. */
export function announce(text) {
  const line = element("p", {}, text);
  byId("announcer").append(line);
  setTimeout(() => line.remove(), 10_000);
}

/** Make a loader of which only the latest answer is drawn. */
export function latest(load, draw) {
  let turn = 0;
  return async () => {
    const mine = ++turn;
    const value = await load();
    if (mine === turn) draw(value);
  };
}
