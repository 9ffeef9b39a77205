// The workbench's "Try it" card: a form or raw JSON, and the call that it last made.

import { noteAsker } from "./attention.js";
import { callCard } from "./call.js";
import { caseSaver } from "./case.js";
import { button, byId, element, fill } from "./dom.js";
import { argumentsField, Unsendable } from "./fields.js";
import { on, request } from "./socket.js";

// By tool name. A trial lasts as long as the page, so that neither a saved file nor a look elsewhere loses it.
const trials = new Map();
const storageKey = (name) => `draft:${name}`;

/**
 * `parameters` is a schema as JSON text. With none the tool is gone, and only its last run is shown.
 * False if there is nothing to show.
 */
export function showTrial(name, parameters) {
  if (parameters && !trials.has(name)) trials.set(name, makeTrial(name));
  const trial = trials.get(name);
  if (!trial?.setSchema(parameters)) return false;
  if (!byId("trial").contains(trial.node)) fill(byId("trial"), trial.node);
  return true;
}

function makeTrial(name) {
  // Beside the fields' own drafts: whether JSON is being edited, that JSON, and what the form held when it was written.
  const draft = JSON.parse(sessionStorage.getItem(storageKey(name)) ?? "{}");
  const [inputs, outcome] = [element("div"), element("div", { className: "outcome" })];
  const refusal = element("p", { className: "refused", role: "alert" });
  const raw = element("textarea", {
    className: "raw", ariaLabel: "Arguments as JSON", spellcheck: false, autocapitalize: "off", value: draft.json ?? "",
    oninput: () => (draft.json = raw.value),
  });
  const toggle = button("quiet", switchMode);
  const stop = Object.assign(button("", () => request("stop_run", { name }), "Stop"), { hidden: true });
  const run = element("button", { className: "primary" }, "Run");
  const form = element("form", { onsubmit: submit, oninput: () => fill(refusal) }, inputs, refusal, element("div", { className: "buttons" }, run, stop));
  const node = element(
    "div",
    {},
    element("div", { className: "card-head" }, element("h2", {}, "Try it"), toggle),
    element("div", { className: "card-body" }, form, outcome),
  );
  let schemaText, fields, card, call;

  function setSchema(schema) {
    inputs.hidden = toggle.hidden = run.hidden = !schema;
    if (!schema) return Boolean(card);
    if (schemaText === schema) return true;
    schemaText = schema;
    const { name: focused, selectionStart, selectionEnd } = inputs.contains(document.activeElement) ? document.activeElement : {};
    fields = argumentsField(schema, draft);
    if (!inputs.contains(raw)) drawInputs();
    const again = [...form.elements].find((each) => focused && each.name === focused);
    again?.focus();
    if (selectionStart != null) again?.setSelectionRange?.(selectionStart, selectionEnd);
    return true;
  }

  function drawInputs() {
    toggle.textContent = draft.asJson ? "Use the form" : "Edit as JSON";
    fill(inputs, draft.asJson ? raw : fields.node);
  }

  /** The form as JSON, or null with the reason in sight. */
  function readForm() {
    fill(refusal);
    try {
      return fields.read() ?? fields.empty();
    } catch (error) {
      if (!(error instanceof Unsendable)) throw error;
      refusal.textContent = error.message;
      error.node.focus();
      return null;
    }
  }

  // The JSON is written afresh only when the form has changed, so that a look at the form keeps what was edited.
  function switchMode() {
    const json = draft.asJson ? draft.written : readForm();
    if (json === null) return;
    if (json !== draft.written) raw.value = draft.json = draft.written = json;
    draft.asJson = !draft.asJson;
    drawInputs();
  }

  async function submit(event) {
    event.preventDefault();
    const json = stop.hidden ? (draft.asJson ? raw.value : readForm()) : null;
    if (json === null) return;
    call = null;
    card = callCard({ open: true, onload: () => outcome.scrollIntoView({ block: "nearest" }) });
    fill(outcome, card.node);
    stop.hidden = false;
    run.ariaDisabled = true;
    try {
      await request("run", { name, arguments: json });
      if (!["invalid_arguments", "unknown_tool"].includes(call.state)) outcome.append(caseSaver(name) || "");
    } catch (error) {
      if (["running", "asking"].includes(call?.state)) update({ ...call, state: "lost", progress: null });
      throw error;
    } finally {
      if (document.activeElement === stop) run.focus();
      stop.hidden = true;
      run.ariaDisabled = null;
    }
  }

  function update(next) {
    card.update((call = next));
    noteAsker(`run ${name}`, call.state === "asking" && name);
  }

  return { node, draft, setSchema, update };
}

on("run", ({ name, entry }) => trials.get(name).update(entry));

addEventListener("pagehide", () => {
  for (const [name, { draft }] of trials) sessionStorage.setItem(storageKey(name), JSON.stringify(draft));
});
