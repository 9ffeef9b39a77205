// The Markdown that models write, as DOM nodes. HTML in it stays text, and its images are never fetched.
//
// A reply may hold a password, a path or a sum, so a mark that could be part of one is shown as it was written.

import { code, element } from "./dom.js";
import markdownIt from "./vendor/markdown-it.js";

const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}，。：；！？、（）「」]/u;
const BEFORE_EMPHASIS = /[\s([{"'“‘«*_~—–\p{Extended_Pictographic}\uFE0F]/u;
const AFTER_EMPHASIS = /[\s)\]}"'”’»*_~—–.,;:!?…/-]/u;
const MARKS = /[\s*_~`#>|+:[\]()!<."'\\-]/g;
// Two of Unicode's noncharacters stand around the number of a piece that the parser must not see.
const HIDDEN = /\uFDD0(\d+)\uFDD1/g;

const parser = markdownIt({ html: false, linkify: true, maxNesting: 20 });
parser.disable(["reference", "entity", "lheading", "text_join"]);
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
parser.normalizeLink = parser.normalizeLinkText = (address) => address;
parser.validateLink = (address) => /^https?:\/\//i.test(address);

// CommonMark finds emphasis inside words too, as in Sun**42**moon, (2+3)*4*(5+6) and __init__.
parser.inline.State = class extends parser.inline.State {
  scanDelims(start, canSplitWord) {
    const run = super.scanDelims(start, canSplitWord);
    const before = [...this.src.slice(Math.max(start - 2, 0), start)].at(-1) ?? " ";
    const after = this.src[start + run.length] ?? " ";
    const isName = this.src[start] === "_" && run.length > 1;
    run.can_open &&= !isName && (BEFORE_EMPHASIS.test(before) || UNSPACED.test(before));
    run.can_close &&= !isName && (AFTER_EMPHASIS.test(after) || UNSPACED.test(after));
    return run;
  }
};

/** The blocks of `source`. Wherever one of `quotations` stands in it, that is text. */
export function markdown(source, quotations = []) {
  const pieces = [];
  const hide = (piece) => `\uFDD0${pieces.push(piece) - 1}\uFDD1`;
  const reveal = (text) => text.replace(HIDDEN, (_, number) => pieces[number]);
  let text = source.replace(/[\uFDD0\uFDD1]/g, hide);
  for (const quotation of quotations.toSorted((a, b) => b.length - a.length)) text = text.replaceAll(quotation, hide);
  text = text.replace(/\r\n?/g, "\n").replace(/\\(?=\n)/g, hide);

  const lines = text.split("\n");
  return topLevel(parser.parse(text, {})).map((tokens) => {
    const written = reveal(lines.slice(...tokens[0].map).join("\n"));
    let shown = "";
    const keep = (piece) => {
      shown += reveal(piece);
      return reveal(piece);
    };
    const nodes = build(tokens, keep, reveal);
    // The parser drops the cells that a table's head has no room for, and what is nested too deeply.
    return shown.replace(MARKS, "").length < written.replace(MARKS, "").length ? element("p", { dir: "auto" }, written) : nodes[0];
  });
}

function topLevel(tokens) {
  const blocks = [];
  for (const token of tokens) {
    if (token.level === 0 && token.nesting >= 0) blocks.push([]);
    blocks.at(-1).push(token);
  }
  return blocks;
}

/** `keep` is given each piece of the source that ends up in sight, and returns it as it is to be shown. */
function build(tokens, keep, reveal, inLink = false) {
  const open = [new DocumentFragment()];
  for (const token of tokens) {
    if (token.nesting < 0) {
      const node = open.pop();
      if (node.href && !node.textContent.trim()) node.append(node.getAttribute("href"));
    } else if (token.nesting > 0) {
      open.push(open.at(-1).appendChild(container(token, keep, reveal)));
    } else {
      for (const node of leaf(token, keep, reveal, inLink || open.some((each) => each.href))) open.at(-1).append(node);
    }
  }
  return [...open[0].childNodes];
}

function container(token, keep, reveal) {
  switch (token.type) {
    case "link_open":
      return link((token.info === "auto" ? reveal : keep)(token.attrGet("href")), keep(token.attrGet("title") ?? ""));
    case "heading_open":
      return element(token.tag < "h3" ? "h2" : "h3", { dir: "auto" });
    case "paragraph_open":
      return element("p", { dir: "auto" });
    case "list_item_open":
      return element("li", token.info ? { value: Number(keep(token.info)) } : {});
    default:
      return element(token.tag, token.attrGet("style") ? { className: token.attrGet("style").replace("text-align:", "") } : {});
  }
}

function leaf(token, keep, reveal, inLink) {
  switch (token.type) {
    case "inline":
      return build(token.children, keep, reveal);
    case "text_special": // The backslash of an escape stays, since it may be a path's.
      return [keep(token.markup)];
    case "softbreak":
    case "hardbreak":
      return ["\n"];
    case "hr":
      return [element("hr")];
    case "code_inline":
      return [element("code", {}, keep(token.content))];
    case "fence":
    case "code_block":
      return [code(keep(token.content).replace(/\n$/, ""), { label: keep(token.info).trim() })];
    case "image": {
      const [address, title] = ["src", "title"].map((name) => keep(token.attrGet(name) ?? ""));
      const words = build(token.children, keep, reveal, true);
      const node = inLink ? element("span", { title: `${title}\n${address}`.trim() }) : link(address, title);
      return [Object.assign(node, { textContent: words.map((each) => each.textContent).join("") || address })];
    }
    default:
      return [keep(token.content)];
  }
}

function link(href, title) {
  const properties = parser.validateLink(href) && { href, target: "_blank", rel: "noopener noreferrer" };
  return element(properties ? "a" : "span", { ...properties, title: `${title}\n${href}`.trim() });
}
