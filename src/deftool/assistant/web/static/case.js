// Saving a workbench run as a case for `deftool test`.

import { button, code, element, fill } from "./dom.js";
import { on, request } from "./socket.js";

let isOffered = false;
on("hello", (hello) => (isOffered = hello.saves_cases));

export function caseSaver(name) {
  const node = element("div", { className: "case" });
  const say = element("input", { type: "text", required: true, autocomplete: "off" });
  const file = element("input", { type: "text", required: true, spellcheck: false, autocapitalize: "off" });
  const refusal = element("p", { className: "refused", role: "alert" });
  const begin = button("", () => {
    file.value = sessionStorage.getItem("cases") ?? "cases.toml";
    fill(node, form);
    say.focus();
    form.scrollIntoView({ block: "nearest" });
  }, "Save as a case");
  const form = element(
    "form",
    { onsubmit: save },
    element("label", {}, "What would a user say to get this call?", say),
    element("label", {}, "Cases file", file),
    refusal,
    element("div", { className: "buttons" }, element("button", { className: "primary" }, "Save"), button("", () => fill(node, begin).firstChild.focus(), "Cancel")),
  );

  async function save(event) {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = true;
    try {
      const command = await request("save_case", { name, say: say.value, file: file.value.trim() });
      sessionStorage.setItem("cases", file.value);
      fill(node, element("p", { role: "status" }, `Added to ${file.value}. To see whether a model makes this call:`), code(command));
      node.querySelector("pre").focus();
    } catch (error) {
      refusal.textContent = error.message;
    } finally {
      form.ariaBusy = null;
    }
  }

  return isOffered && fill(node, begin);
}
