// How each kind of entry in a conversation is drawn. A view is {node, update}.

import { callCard } from "./call.js";
import { byId, element, fill, icon } from "./dom.js";
import { markdown } from "./markdown.js";

const speaker = (name) => element("span", { className: "unseen" }, `${name}: `);

function userView() {
  const node = element("p", { className: "user" });
  return { node, update: ({ text }) => fill(node, speaker("You"), element("span", { dir: "auto" }, text)) };
}

function replyView() {
  const node = element("div", { className: "reply" });
  let source = "";
  let quotations = [];
  let due = null;
  const draw = () => {
    due = null;
    // Blocks that are as they were stay in place: they need no layout, and a selection in them lasts.
    const blocks = [speaker(byId("name").textContent), ...markdown(source, quotations)];
    const old = [...node.childNodes];
    let same = 0;
    while (same < old.length && old[same].isEqualNode(blocks[same] ?? null)) same++;
    for (const block of old.slice(same)) block.remove();
    for (const block of blocks.slice(same)) node.append(block);
  };
  const extend = (text) => {
    source += text;
    // Each drawing reads the whole reply again, so a long one is drawn less often.
    due ??= setTimeout(draw, 16 + source.length / 200);
  };
  const update = (entry) => {
    ({ text: source, quotations } = entry);
    draw();
  };
  const read = () => {
    draw();
    return node.textContent;
  };
  return { node, update, extend, read };
}

const noteView = (symbol) => () => {
  const node = element("p", { className: "note" });
  const update = ({ kind, text }) => {
    node.classList.add(kind);
    fill(node, icon(symbol), element("span", {}, text));
  };
  return { node, update };
};

const VIEWS = {
  user: userView,
  reply: replyView,
  call: callCard,
  notice: noteView("alert"),
  failure: noteView("alert"),
  stopped: noteView("stop"),
  ring: noteView("bell"),
};

export function entryView(entry) {
  const view = VIEWS[entry.kind]();
  view.update(entry);
  return view;
}
