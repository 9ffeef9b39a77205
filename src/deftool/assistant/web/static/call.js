// One call of a tool, in the chat or on the workbench: its state, action lines, approval, arguments and result.

import { announce, button, code, count, element, fill, icon } from "./dom.js";
import { download, picture, resultView } from "./result.js";
import { request } from "./socket.js";

const STATES = {
  running: ["spinner", "Running"],
  asking: ["lock", "Needs approval"],
  ok: ["check", "Done"],
  denied: ["cross", "Denied"],
  stopped: ["stop", "Stopped"],
  failed: ["alert", "Failed"],
  invalid_arguments: ["alert", "Invalid arguments"],
  unknown_tool: ["alert", "Unknown tool"],
  timeout: ["alert", "Timed out"],
  crashed: ["alert", "Crashed"],
  lost: ["cross", "Connection lost"],
};

/** `update` takes each newer record of the call. Arguments, result and images are fetched when the card is opened. */
export function callCard({ open = false, onload = () => {} } = {}) {
  const summary = element("summary");
  const body = element("div", { className: "call-body" });
  const details = element("details", { open, ontoggle: load }, summary, body);
  const actions = element("ul", { className: "actions" });
  const progress = element("div", { className: "progress" });
  const files = element("div", { className: "files" });
  const approval = element("div", { className: "approval", role: "group" });
  const node = element("div", { className: "call" }, details, actions, progress, files, approval);
  let call = {};
  let loaded;

  async function load() {
    if (!details.open || loaded === call.state || call.state === "lost") return;
    const state = (loaded = call.state);
    const whole = await request("inspect", { id: call.id }).catch((error) => {
      loaded = null;
      throw error;
    });
    if (state !== call.state) return;
    fill(
      body,
      state !== "asking" && [label("Arguments"), code(whole.arguments, { json: true })],
      whole.actions.length > 0 && [label("All actions"), code(whole.actions.join("\n"))],
      whole.result && resultView(call.id, whole.result),
      whole.images.map((src, index) => picture(call.id, call.name, src, index)),
      whole.traceback && [label("Traceback"), atItsEnd(whole.traceback)],
      whole.printed && [label("Printed"), atItsEnd(whole.printed)],
    );
    for (const pre of body.querySelectorAll(".log pre")) pre.scrollTop = pre.scrollHeight;
    onload();
  }

  function update(next) {
    const before = call;
    call = next;
    fill(actions, call.actions.map((text) => element("li", { dir: "auto" }, text)));
    fill(progress, call.progress && progressBar(call.progress));
    if (before.id && call.actions.at(-1) !== before.actions.at(-1)) announce(call.actions.at(-1));
    if (call.state === before.state) return;

    const [symbol, words] = STATES[call.state];
    node.dataset.state = symbol;
    fill(
      summary,
      icon(symbol),
      element("code", {}, call.name),
      element("span", { className: "gist" }, call.gist),
      call.images > 0 && element("span", { className: "badge" }, count(call.images, "image")),
      element("span", { className: "state" }, words),
      icon("chevron"),
    );
    fill(files, call.files.map((file, index) => fileButton(call.id, file, index)));
    if (approval.contains(document.activeElement)) summary.focus();
    approval.ariaLabel = `Approval for ${call.name}`;
    fill(approval, call.state === "asking" && question(call));
    if (call.state === "asking") announce(`${call.name} needs your approval.`);
    else if (before.id) announce(`${call.name}: ${words}`);
    load();
  }

  return { node, update };
}

const label = (text) => element("p", { className: "label" }, text);

/** Text whose last lines matter most. */
const atItsEnd = (text) => Object.assign(code(text.trimEnd()), { className: "code log" });

function fileButton(id, { name, about }, index) {
  const words = [element("span", { className: "name" }, name), element("span", { className: "about" }, about)];
  return Object.assign(button("", () => download(id, "file", index), icon("download"), words), { ariaLabel: `Download ${name}` });
}

function progressBar({ fraction, message }) {
  const bar = element("progress", { ariaLabel: "Progress" });
  if (fraction !== null) bar.value = fraction;
  return [bar, message];
}

function question({ id, name, question: values }) {
  // The second half of a double click could land on the next question.
  const answer = (approved) => ({ detail }) => detail < 2 && request("answer", { id, approved });
  return [
    element("p", {}, "Allow ", element("code", {}, name), " to run?"),
    values !== "{}" && code(values, { json: true }),
    element("div", { className: "buttons" }, button("primary", answer(true), "Approve"), button("", answer(false), "Deny")),
  ];
}
