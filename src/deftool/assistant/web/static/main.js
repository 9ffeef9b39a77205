// Start-up, the theme, and which view the address stands for.

import { nameView } from "./attention.js";
import "./composer.js";
import { showConversations } from "./conversations.js";
import { byId } from "./dom.js";
import "./settings.js";
import { connect, on } from "./socket.js";
import { showTool } from "./workbench.js";

const TITLES = { chat: "", history: "History", workbench: "Workbench", settings: "Settings", tool: "" };

/** Move the link's token out of the address bar, where it could be seen or copied. */
function takeToken() {
  const token = location.hash.match(/^#token=([\w-]+)$/)?.[1];
  if (token) history.replaceState(null, "", "#chat");
  return token;
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function route() {
  const [, place, name] = location.hash.match(/^#(history|workbench|settings|tool(?=\/.))\/?(.*)/) ?? [];
  const view = (document.body.dataset.view = place ?? "chat");
  for (const id in TITLES) byId(id).hidden = id !== view;
  for (const link of document.querySelectorAll("header nav a")) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  const tool = view === "tool" ? decoded(name) : null;
  nameView(tool ?? TITLES[view]);
  showTool(tool);
  if (view === "history") showConversations();
  // On a touch screen, focus in the message box would cover half the page with a keyboard.
  if (view !== "chat") byId(view).querySelector("h1").focus({ preventScroll: true });
  else if (matchMedia("(hover: hover)").matches) byId("message").focus();
}

const root = document.documentElement;
root.style.colorScheme = localStorage.getItem("theme") ?? "";
byId("theme").onclick = () => {
  const opposite = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  root.style.colorScheme = root.style.colorScheme === opposite ? "" : opposite;
  localStorage.setItem("theme", root.style.colorScheme);
};

on("state", ({ name, model }) => {
  byId("name").textContent = name;
  byId("model").textContent = byId("model").title = model;
});

addEventListener("hashchange", () => {
  const token = takeToken();
  if (token) connect(token);
  route();
});

connect(takeToken());
route();
