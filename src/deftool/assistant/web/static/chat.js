// The conversation. The server keeps it, and every tab draws what the server says.

import { noteAsker } from "./attention.js";
import { announce, byId, fill } from "./dom.js";
import { entryView } from "./entries.js";
import { follow, keepingPlace, noteNews } from "./scrolling.js";
import { on, request } from "./socket.js";

const log = byId("log");
const views = new Map();
const unfinished = new Map(); // The calls that are running or asking, by id.
let state = null;
let shownId = null;
let before = null; // Where the stored turns ahead of the log end.
let drawings = 0;

/** The call that is waiting for approval, if one is. */
export const asking = () => [...unfinished.values()].find((call) => call.state === "asking");

function show(entry) {
  if (views.has(entry.id)) {
    views.get(entry.id).update(entry);
  } else {
    views.set(entry.id, entryView(entry));
    log.append(views.get(entry.id).node);
  }
  if (["running", "asking"].includes(entry.state)) unfinished.set(entry.id, entry);
  else unfinished.delete(entry.id);
}

function showState() {
  byId("thinking").hidden = !state.busy;
  byId("warming").hidden = state.ready;
  // A model that has never answered may well be the wrong one.
  byId("other-model").hidden = state.ready || state.busy || !log.lastChild?.classList.contains("failure");
  byId("earlier").hidden = !before;
  byId("waiting").hidden = !asking();
  noteAsker("chat", asking()?.name);
}

// A screen reader gets a reply once it is whole, not piece by piece.
let unread = null;
function readReply() {
  if (views.has(unread)) announce(views.get(unread).read());
  unread = null;
}

on("conversation", (conversation) => {
  const isOther = conversation.id !== shownId;
  shownId = conversation.id;
  sessionStorage.setItem("conversation", shownId);
  drawings++;
  views.clear();
  unfinished.clear();
  fill(log);
  conversation.entries.forEach(show);
  before = conversation.before;
  showState();
  if (isOther) follow();
});

on("state", (news) => {
  state = news;
  if (!state.busy) readReply();
  showState();
});

on("entry", ({ entry }) => {
  const isNews = !views.has(entry.id) || entry.state === "asking";
  if (!views.has(entry.id)) readReply();
  show(entry);
  showState();
  if (entry.kind === "user") follow();
  else if (isNews) noteNews(asking() ? "Needs approval" : "New below");
  if (entry.kind === "reply") unread = entry.id;
  else if (entry.text && !["user", "ring"].includes(entry.kind)) announce(entry.text);
});

on("text", ({ id, text }) => {
  views.get(id)?.extend(text);
  noteNews("New below");
});

// What became of the turn is not known until the server is back, and nothing here can be answered meanwhile.
on("offline", () => {
  if (!state) return;
  for (const call of [...unfinished.values()]) show({ ...call, state: "lost", progress: null });
  state.busy = false;
  showState();
});

on("hello", () => {
  const id = sessionStorage.getItem("conversation");
  if (id) request("restore", { id });
});

byId("earlier").onclick = async () => {
  const [drawing, asked] = [drawings, before];
  const page = await request("earlier", { before });
  if (drawing !== drawings || asked !== before) return;
  before = page.before;
  keepingPlace(() => {
    log.prepend(...page.entries.map((entry) => entryView(entry).node));
    showState();
  });
};
