// The stored conversations, to reopen or delete.

import { announce, button, byId, element, fill, iconButton, latest } from "./dom.js";
import { isConnected, on, request } from "./socket.js";

const [list, older] = ["conversations", "older"].map(byId);
let listed = [];
let before = null;
let current = null;

const loadFirst = latest(() => request("conversations"), (page) => draw(page, []));
export const showConversations = () => isConnected() && loadFirst();

on("state", ({ id, busy }) => {
  current = id;
  if (!busy && !byId("history").hidden && !list.querySelector(".erasing")) showConversations();
});

older.onclick = latest(() => request("conversations", { before }), (page) => draw(page, listed));

function draw(page, above) {
  listed = [...above, ...page.conversations];
  before = page.before;
  older.hidden = !before;
  const days = [...Map.groupBy(listed, ({ time }) => dayOf(time))];
  const groups = days.map(([day, members]) => [element("h2", {}, day), element("ul", { className: "card" }, members.map(row))]);
  fill(list, groups.length ? groups : element("p", { className: "lead" }, "Nothing is stored yet."));
}

function dayOf(seconds) {
  const day = new Date(seconds * 1000);
  const daysAgo = Math.round((new Date().setHours(0, 0, 0, 0) - day.setHours(0, 0, 0, 0)) / 86_400_000);
  return ["Today", "Yesterday"][daysAgo] ?? day.toLocaleDateString("en", { dateStyle: "full" });
}

function row({ id, title, time }) {
  const node = element("li");
  const clock = new Date(time * 1000).toLocaleTimeString(undefined, { timeStyle: "short" });
  const open = button("open", reopen, [
    element("span", { dir: "auto" }, title),
    id === current && element("span", { className: "badge" }, "Open now"),
    element("time", {}, clock),
  ]);
  const bin = iconButton("bin", `Delete “${title}”`, () => {
    // Keep comes last, where the second half of a double click on the bin lands.
    const keep = button("", () => rest().lastChild.focus(), "Keep");
    fill(node, element("p", { dir: "auto" }, `Delete “${title}” for good?`), button("danger", erase, "Delete"), keep);
    keep.focus();
  });
  const rest = () => fill(node, open, bin);

  async function reopen() {
    await request("open", { id });
    location.hash = "#chat";
  }

  async function erase() {
    fill(node, element("p", { className: "erasing" }, "Deleting…"));
    await request("delete", { id }).catch((error) => {
      rest();
      throw error;
    });
    listed = listed.filter((each) => each.id !== id);
    const group = node.parentNode;
    node.remove();
    if (!group?.children.length && !list.querySelector(".erasing")) draw({ conversations: [], before }, listed);
    byId("history-title").focus({ preventScroll: true });
    announce("Deleted.");
  }

  return rest();
}
