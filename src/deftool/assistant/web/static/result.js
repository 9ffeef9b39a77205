// What a call gave: text, JSON or a table, pictures, and files.

import { button, byId, code, count, element, fill, icon } from "./dom.js";
import { request } from "./socket.js";

/** The bytes are never given a type that a browser would show, so a tool's HTML cannot run on this origin. */
export async function download(id, part, index = 0) {
  const { name, data } = await request("download", { id, part, index });
  const text = atob(data);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function resultView(id, first) {
  const node = element("div", { className: "result" });
  let result = first;
  let more = 0;
  let asTable = Boolean(result.table);

  async function showMore() {
    result = (await request("inspect", { id, more: ++more })).result;
    draw();
    node.querySelector("[tabindex]").focus({ preventScroll: true });
  }

  function switchForm() {
    asTable = !asTable;
    draw();
    node.querySelector("button").focus();
  }

  function draw() {
    const { table, text, characters, characters_for_model: forModel } = result;
    const isPart = asTable ? table.rows.length < table.total : result.has_more;
    const fitsNext = asTable ? table.total <= 10_000 * (more + 1) : characters < 1_000_000 * (more + 1);
    const extent = asTable
      ? `${isPart ? `The first ${table.rows.length.toLocaleString("en")} of ` : ""}${count(table.total, "row")}.`
      : isPart && "This is only the start.";
    const cut = forModel < characters && `A model gets only the first ${forModel.toLocaleString("en")} of ${count(characters, "character")}.`;
    const top = node.querySelector("[tabindex]")?.scrollTop;
    fill(
      node,
      element("div", { className: "label" }, "Result",
        table && button("quiet", switchForm, asTable ? "Show as JSON" : "Show as a table"),
        (result.is_json || characters > 200) && button("quiet", () => download(id, "result"), icon("download"), "Download")),
      asTable ? tableOf(table) : code(text, { json: result.is_json, copies: !isPart }),
      (extent || cut) && element("div", { className: "extent" },
        element("span", {}, [extent, cut].filter(Boolean).join(" ")),
        isPart && button("quiet", showMore, fitsNext ? "Show all" : "Show more")),
    );
    node.querySelector("[tabindex]").scrollTop = top;
  }

  draw();
  return node;
}

function tableOf({ columns, rows }) {
  const row = (tag, cells) => element("tr", {}, cells.map((cell) => element(tag, {}, cell)));
  const table = element("table", {}, element("thead", {}, row("th", columns)), element("tbody", {}, rows.map((cells) => row("td", cells))));
  return element("div", { className: "table", tabIndex: 0, role: "region", ariaLabel: "Result" }, table);
}

export function picture(id, tool, src, index) {
  const alt = `Image ${index + 1} from ${tool}`;
  const enlarge = () => {
    const [viewer, image] = ["viewer", "viewer-image"].map(byId);
    fill(image, element("img", { src, alt })).classList.remove("actual");
    byId("viewer-zoom").ariaPressed = false;
    byId("viewer-download").onclick = () => download(id, "image", index);
    viewer.showModal();
  };
  return Object.assign(button("picture", enlarge, element("img", { src, alt })), { title: "Enlarge" });
}

byId("viewer-zoom").onclick = byId("viewer-image").onclick = () =>
  (byId("viewer-zoom").ariaPressed = byId("viewer-image").classList.toggle("actual"));
byId("viewer-close").onclick = () => byId("viewer").close();
byId("viewer").onclose = () => fill(byId("viewer-image"));
