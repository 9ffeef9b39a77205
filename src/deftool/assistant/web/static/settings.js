// The settings that can be changed while the assistant runs.

import { byId } from "./dom.js";
import { on, request } from "./socket.js";

const [form, status, cancel] = ["settings-form", "settings-status", "settings-cancel"].map(byId);
const fields = [...form.querySelectorAll("[name]")];
let inForce = {};
let hasFile = false;

on("hello", ({ places }) => (hasFile = "Settings" in places));

// A change from another tab shows here too, but not over what is being typed.
on("state", (state) => {
  for (const field of fields) if (field.value === (inForce[field.name] ?? field.value)) field.value = state[field.name];
  inForce = { ...state };
});

function report(text, className = "") {
  Object.assign(status, { textContent: text, className });
  if (className) status.scrollIntoView({ block: "nearest" });
}

form.oninput = () => cancel.hidden && report("");
cancel.onclick = () => request("stop_configuring");

form.onsubmit = async (event) => {
  event.preventDefault();
  if (!cancel.hidden) return;
  const changed = fields.filter(({ name, value }) => value !== inForce[name]);
  const changes = Object.fromEntries(changed.map(({ name, value }) => [name, value]));
  report("model" in changes ? "Trying the model. If it has to be downloaded, the terminal shows how far that is." : "Saving…");
  cancel.hidden = false;
  try {
    if (!changed.length || !(await request("configure", { changes }))) return report("Nothing was changed.");
    for (const field of changed) field.value = inForce[field.name];
    report(hasFile ? "Saved." : "Changed for this run.", "saved");
  } catch (error) {
    report(error.message, "refused");
  } finally {
    cancel.hidden = true;
  }
};
