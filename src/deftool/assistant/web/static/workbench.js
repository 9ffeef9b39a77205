// The workbench's two views: the diagnostics of all plugins, and one tool.

import { listTools, markTool, toolAddress } from "./catalog.js";
import { suggest } from "./composer.js";
import { announce, byId, code, count, element, fill, icon, latest } from "./dom.js";
import { isConnected, on, request } from "./socket.js";
import { showTrial } from "./trial.js";

const MAX_PROBLEMS = 200;
const PATIENCE = 500;
const LOOK_AT_DISK_EVERY = 1000;
const spelling = JSON.parse(sessionStorage.getItem("spelling")) ?? { format: "openai", strict: false };
let formats = [];
let problems = [];
let current = null;
let described = null;
let interim;

// The full check asks every worker, and a busy one may be slow to answer. The faults found in loading are known at once.
const loadOverview = latest(() => request("overview"), (overview) => {
  listTools(overview.tools);
  suggest(overview.suggestions);
  byId("tool-count").textContent = overview.tools.length.toLocaleString("en");
  clearTimeout(interim);
  interim = setTimeout(drawProblems, PATIENCE, overview.problems);
  loadProblems().catch(() => {});
});
const loadProblems = latest(() => request("diagnose", spelling), (all) => {
  clearTimeout(interim);
  drawProblems(all);
});
const loadTool = latest(() => current && request("describe", { name: current, ...spelling }), drawTool);
const refresh = () => Promise.all([loadOverview(), loadTool()]);

export function showTool(name) {
  [current, described] = [name, null];
  markTool(name)?.scrollIntoView({ block: "nearest" });
  byId("tool-name").textContent = name;
  byId("tool").classList.add("loading");
  byId("tool").scrollTop = 0;
  if (isConnected()) loadTool();
}

// No news comes of a save while its reload waits for a running call.
setInterval(async () => {
  if (!described || document.hidden) return;
  const { name, is_saved: was } = described;
  if (was !== (await request("is_saved", { name }).catch(() => was))) loadTool();
}, LOOK_AT_DISK_EVERY);

function drawProblems(all) {
  problems = all;
  const errors = problems.filter(({ severity }) => severity === "error").length;
  byId("error-count").textContent = errors.toLocaleString("en");
  byId("warning-count").textContent = (problems.length - errors).toLocaleString("en");
  Object.assign(byId("problem-count"), {
    hidden: !problems.length,
    className: `badge ${errors ? "error" : "warning"}`,
    textContent: problems.length,
    title: count(problems.length, "problem"),
  });
  const clean = element("p", { className: "problem clean" }, icon("check"), "No problems found.");
  fill(byId("problems"), problems.length ? problemList(problems) : clean);
  drawToolProblems();
}

function drawToolProblems() {
  const own = described ? [...described.errors, ...problems.filter(({ tool }) => tool === described.name)] : [];
  fill(byId("tool-problems"), problemList([...new Map(own.map((each) => [each.place + each.message, each])).values()]));
}

function problemList(problems) {
  const rest = problems.length - MAX_PROBLEMS;
  const rows = problems.slice(0, MAX_PROBLEMS).map(({ severity, place, code: name, message, tool }) => {
    const linked = tool && tool !== current;
    const where = element(linked ? "a" : "span", { className: "place", ...(linked && { href: toolAddress(tool) }) }, place);
    const head = element("div", {}, element("span", { className: `badge ${severity}` }, severity), element("code", {}, name), where);
    return element("div", { className: "problem" }, head, element("p", {}, message));
  });
  return [rows, rest > 0 && element("p", { className: "problem" }, `And ${rest} more. “deftool check” prints them all.`)];
}

function drawTool(tool) {
  const before = described;
  described = tool;
  byId("tool").classList.remove("loading");
  byId("trial").hidden = !showTrial(current, tool?.parameters);
  byId("tool-facts").hidden = !tool;
  byId("tool-place").textContent = tool?.place ?? "";
  byId("tool-description").textContent = tool?.description ?? "No tool has this name now. The workbench's diagnostics may say why.";
  byId("tool-stale").textContent = tool && !tool.is_saved ? whyNotSaved(tool) : "";
  fill(byId("tool-marks"), tool?.marks.map((mark) => element("span", { className: "badge" }, mark)));
  drawToolProblems();
  if (!tool) return;
  const refusal = element("p", { className: "problem refusal" }, tool.refusal);
  fill(byId("definition"), tool.refusal ? refusal : code(tool.definition, { json: true }));
  if (tool.source !== before?.source) fill(byId("source-text"), code(tool.source));
  byId("source").hidden = !tool.source;
  byId("source-stale").hidden = tool.is_saved;
}

function whyNotSaved({ errors, reloads }) {
  if (errors.length) return "The saved code has an error, so Run still uses the last version that worked. Source shows that one.";
  const until = reloads ? "the plugin is reloaded, which waits for its running calls" : "deftool is started again";
  return `Run uses the earlier code, which Source shows, until ${until}.`;
}

/** Both views have a format picker, and the two agree. */
function drawPickers(except) {
  for (const holder of document.querySelectorAll(".format")) {
    if (holder === except) continue;
    const format = element("select", { ariaLabel: "Format" }, formats.map((name) => element("option", {}, name)));
    const strict = element("input", { type: "checkbox", checked: spelling.strict });
    format.value = spelling.format;
    fill(holder, format, element("label", {}, strict, "Strict")).onchange = () => {
      Object.assign(spelling, { format: format.value, strict: strict.checked });
      sessionStorage.setItem("spelling", JSON.stringify(spelling));
      drawPickers(holder);
      refresh();
    };
  }
}

on("hello", (hello) => {
  formats = hello.formats;
  drawPickers();
  refresh();
});

on("tools_changed", () => refresh().then(() => announce("The tools were reloaded.")));
