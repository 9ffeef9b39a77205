// What asks for the user's attention in any view: the tab's title, rings, and the last thing that went wrong.

import { byId, element, fill, icon, iconButton } from "./dom.js";
import { on, Refusal, request } from "./socket.js";
import { chime } from "./sound.js";

const title = { name: "deftool", view: "", rings: [], askers: new Map() };
const [rings, errors] = ["rings", "errors"].map(byId);

function drawTitle() {
  const asker = [...title.askers.values()].find(Boolean);
  const news = title.rings.length ? `⏰ ${title.rings.at(-1)}` : asker && `Approve ${asker}? · ${title.name}`;
  document.title = news || [title.view, title.name].filter(Boolean).join(" · ");
}

export function nameView(view) {
  title.view = view;
  drawTitle();
}

/** `tool` is waiting for approval at `place`, or nothing is. */
export function noteAsker(place, tool) {
  title.askers.set(place, tool);
  drawTitle();
}

const toast = (text, kind, dismiss) =>
  element("div", { className: `toast ${kind}` }, icon(kind), element("span", { dir: "auto" }, text), iconButton("cross", "Dismiss", dismiss));

on("state", ({ name }) => {
  title.name = name;
  drawTitle();
});

// The server keeps a ring until it is dismissed or answered in some tab, so one that came while none was open shows too.
function showRings(texts) {
  title.rings = texts;
  const dismiss = (text) => () => request("dismiss", { text }).catch(() => showRings(title.rings.filter((each) => each !== text)));
  fill(rings, texts.map((text) => toast(text, "bell", dismiss(text))));
  drawTitle();
}

on("rings", ({ texts }) => showRings(texts));
on("entry", ({ entry }) => entry.kind === "ring" && chime());

// An error is about the last thing that was tried, so it goes with the next try, or when the connection is back.
const clearError = () => fill(errors);
addEventListener("unhandledrejection", (event) => {
  fill(errors, toast(event.reason.message, "alert", clearError));
  if (event.reason instanceof Refusal) event.preventDefault();
});
addEventListener("click", ({ target }) => target.closest("button, a, summary") && clearError(), { capture: true });
addEventListener("submit", clearError, { capture: true });
addEventListener("hashchange", clearError);
on("hello", clearError);
