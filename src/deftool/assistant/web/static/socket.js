// The one line to the server: commands go up, and their replies and the news come down.

import { byId } from "./dom.js";
import { keepKey, sign } from "./key.js";

const WRONG_TOKEN = 4401;
const LOCKED = "This page is locked. Open the link that “deftool chat --web” printed.";
const GONE = "Not connected. Is “deftool chat --web” still running?";
const handlers = new Map();
const awaited = new Map();
let socket, token, retry, version;
let lastId = 0;
let maxBytes = 0; // Known while connected.

/** An expected failure, with a message for the user. One that nobody catches becomes a toast. */
export class Refusal extends Error {}

export function on(type, handler) {
  handlers.set(type, [...(handlers.get(type) ?? []), handler]);
}

const dispatch = (message) => handlers.get(message.type)?.forEach((handler) => handler(message));
export const isConnected = () => maxBytes > 0;

/** Run a command on the server. The promise gives its value, or fails with the server's message. */
export function request(command, options = {}) {
  return new Promise((resolve, reject) => {
    if (!isConnected()) throw new Refusal("Not connected to deftool.");
    const text = JSON.stringify({ id: ++lastId, command, options });
    if (new Blob([text]).size > maxBytes) throw new Refusal(`That is too much to send: the limit is ${maxBytes / 2 ** 20} MiB.`);
    awaited.set(lastId, { resolve, reject });
    socket.send(text);
  });
}

export function sendAudio(samples) {
  if (isConnected()) socket.send(samples);
}

/** Connect with a link's token, or else with the last one that worked. */
export function connect(linkToken) {
  hangUp();
  token = linkToken ?? localStorage.getItem("token");
  socket = new WebSocket(`ws://${location.host}/socket`, ["deftool", `token.${token}`]);
  socket.onmessage = (event) => dispatch(JSON.parse(event.data));
  socket.onclose = async ({ code, reason, target }) => {
    hangUp();
    if (code !== WRONG_TOKEN) {
      explain(GONE);
      retry = setTimeout(connect, 1500, token);
      return;
    }
    // The server may have been restarted. It takes its challenge, signed with the key of an earlier run, as a token.
    const signature = await sign(reason).catch(() => token);
    if (target !== socket) return;
    if (signature === token) explain(LOCKED);
    else connect(signature);
  };
}

function explain(why) {
  if (byId("offline").textContent !== why) byId("offline").textContent = why;
}

function hangUp() {
  if (!socket) return;
  clearTimeout(retry);
  maxBytes = 0;
  socket.onclose = null;
  socket.close();
  for (const { reject } of awaited.values()) reject(new Refusal("The connection to deftool was lost."));
  awaited.clear();
  dispatch({ type: "offline" });
}

on("hello", (hello) => {
  // Cookies go to every port of a host. Local storage belongs to this port alone.
  localStorage.setItem("token", token);
  keepKey(hello.return_key).catch(() => {}); // Without it, the next run needs its link.
  maxBytes = hello.max_bytes;
  explain("");
  if (hello.version !== (version ??= hello.version)) location.reload();
});

on("reply", ({ id, value, error }) => {
  const { resolve, reject } = awaited.get(id);
  awaited.delete(id);
  if (error) reject(new Refusal(error));
  else resolve(value);
});

// Another tab was opened with a new run's link.
addEventListener("storage", ({ key }) => key === "token" && !isConnected() && connect());
