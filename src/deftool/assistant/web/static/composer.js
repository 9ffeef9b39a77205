// The message box, the buttons around it, and the welcome's suggestions.

import { asking } from "./chat.js";
import { button, byId, element, fill, submitOnEnter } from "./dom.js";
import { on, Refusal, request } from "./socket.js";
import { endVoice, onVoiceChange } from "./voice.js";

const [message, stop] = ["message", "stop"].map(byId);
const active = { turn: false, voice: false };
const unconfirmed = []; // Sent, but not yet known to have arrived. A reload puts these back in the box.

const keepDraft = () => sessionStorage.setItem("message", [...unconfirmed, message.value].filter(Boolean).join("\n"));

function setActive(change) {
  Object.assign(active, change);
  const stoppable = active.turn || active.voice;
  if (!stoppable && document.activeElement === stop) message.focus();
  stop.hidden = !stoppable;
}

on("state", ({ busy, name }) => {
  message.placeholder = `Message ${name}`;
  setActive({ turn: busy });
});
on("offline", () => setActive({ turn: false }));
onVoiceChange((voice) => setActive({ voice }));

message.value = sessionStorage.getItem("message") ?? "";
message.oninput = keepDraft;
message.onkeydown = submitOnEnter;

byId("composer").onsubmit = async (event) => {
  event.preventDefault();
  const text = message.value;
  if (!text.trim()) return;
  endVoice();
  unconfirmed.push(text);
  message.value = "";
  try {
    await request("ask", { text, asking: asking()?.id });
  } catch (error) {
    message.value = [text, message.value].filter(Boolean).join("\n");
    throw new Refusal(`${error.message} Your message is still in the box.`);
  } finally {
    unconfirmed.splice(unconfirmed.indexOf(text), 1);
    keepDraft();
  }
};

stop.onclick = () => {
  endVoice();
  return request("stop");
};

byId("new").onclick = ({ detail }) => {
  if (detail > 1) return; // A double click on a toast's cross ends here, once the toast has gone.
  endVoice();
  message.focus();
  return request("new");
};

// Elsewhere Esc has work of its own, such as emptying the search box or closing a picture.
addEventListener("keydown", ({ key, isComposing, target }) => {
  const isHere = !target.closest("input, select, dialog") && stop.checkVisibility();
  if (key === "Escape" && !isComposing && isHere) stop.click();
});

/** A suggestion goes into the box and is not sent, since most need the user's own details. */
export function suggest(requests) {
  const take = (text) => () => {
    message.value = text;
    message.focus();
    keepDraft();
  };
  fill(byId("suggestions"), requests.map((text) => button("", take(text), text)));
}

on("hello", ({ places }) => {
  for (const list of document.querySelectorAll(".places")) {
    fill(list, Object.entries(places).map(([what, where]) => [element("dt", {}, what), element("dd", {}, element("code", {}, where))]));
  }
});
