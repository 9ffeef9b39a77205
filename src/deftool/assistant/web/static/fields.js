// A form made from a tool's schema.
//
// A field is {node, read, empty}. `read` gives JSON text, so that a long integer keeps its digits, or undefined if the
// field is blank. `empty`, if there is one, gives what stands for a blank where a value is required.
// What is typed goes into `draft`, a tree that outlives the form, so a new form can start from it.
// Nothing is validated here: the tool's own refusal is what a plugin's author wants to see.

import { button, element, fill, icon, iconButton, submitOnEnter } from "./dom.js";

const LIMITS = {
  minimum: "at least", exclusiveMinimum: "above", maximum: "at most", exclusiveMaximum: "below", multipleOf: "multiple of",
  minLength: "min length", maxLength: "max length", minItems: "min items", maxItems: "max items", pattern: "matches",
};
let lastId = 0;

/** What is typed in `node` cannot be written as JSON without losing some of it. */
export class Unsendable extends Error {
  constructor(message, node) {
    super(message);
    this.node = node;
  }
}

/** A number that JavaScript would round, such as an id among a parameter's choices, stays as it was written. */
const keepDigits = (_, value, context) =>
  context && Number.isInteger(value) && !Number.isSafeInteger(value) ? JSON.rawJSON(context.source) : value;

export function argumentsField(schemaText, draft) {
  const schema = JSON.parse(schemaText, keepDigits);
  return objectField(schema, { draft, path: "", required: true, definitions: schema.$defs, seen: [] });
}

/** `place` says where a field stands: its draft, its path, whether it is required, and the references above it. */
function field(schema, place) {
  if (typeof schema !== "object") return textField({}, place);
  if (schema.$ref) return referenceField(schema, place);
  if (schema.anyOf) return unionField(schema, place);
  if (schema.type === "null") return { node: element("code", {}, "null"), read: () => "null" };
  if ("const" in schema) return choiceField([schema.const], schema, place);
  if (schema.enum) return choiceField(schema.enum, schema, place);
  if (schema.type === "boolean") return choiceField([true, false], schema, place);
  if (schema.prefixItems) return tupleField(schema, place);
  if (schema.type === "array") return emptiable(listField(schema, place), "[]", "list", schema, place);
  if (schema.properties && !isMap(schema)) return objectField(schema, place);
  if (schema.type === "object") return emptiable(mapField(schema, place), "{}", "map", schema, place);
  if (schema.type === "string" && schema.default) return emptiable(textField(schema, place), '""', "string", schema, place);
  return textField(schema, place);
}

const isMap = ({ properties, additionalProperties }) => additionalProperties && !Object.keys(properties).length;

/** A blank means the default, so an empty value has to be asked for. */
function emptiable(inner, json, noun, schema, { draft, path, required }) {
  if (required || JSON.stringify(schema.default) === json) return inner;
  const box = element("input", { type: "checkbox", checked: draft.emptied, ariaLabel: `Send ${path} empty`, onchange: () => (draft.emptied = box.checked) });
  const otherwise = schema.default && noun !== "string" && `, not the default ${shown(schema.default)}`;
  const node = element("div", { className: "emptiable" }, inner.node, element("label", {}, box, `Send an empty ${noun}`, otherwise));
  return { node, read: () => inner.read() ?? (box.checked ? json : undefined) };
}

function inside(place, key, required, draft = branch(place.draft, key)) {
  return { ...place, draft, required, path: place.path ? `${place.path}.${key}` : `${key}` };
}

// The prefix keeps a parameter's name, even "text" or "__proto__", apart from the draft's own keys.
const branch = (draft, key) => (draft[`.${key}`] ??= {});
const shown = (value) => (typeof value === "string" && value ? value : JSON.stringify(value));
const defaultText = (schema) => ("default" in schema ? `Default: ${shown(schema.default)}` : "");

function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function textField(schema, { draft, path }) {
  const node = element("textarea", {
    rows: 1, name: path, ariaLabel: path, value: draft.text ?? "", spellcheck: false, autocapitalize: "off",
    placeholder: defaultText(schema) || (schema.type ? "" : "JSON, or plain text"),
    oninput: () => (draft.text = node.value), onkeydown: submitOnEnter,
  });
  const read = () => {
    const text = schema.type === "string" ? node.value : node.value.trim();
    if (!text) return undefined;
    if (schema.type === "string") return JSON.stringify(text);
    const literal = schema.type ? text.replace(/^\+?(-?)(?=\.\d)/, (_, sign) => `${sign}0`) : text;
    return isJson(literal) ? literal : JSON.stringify(text);
  };
  return { node, read };
}

function choiceField(values, schema, { draft, path, required }) {
  const options = values.map((value) => element("option", { value: JSON.stringify(value) }, shown(value)));
  const none = element("option", { value: "" }, required ? "Choose…" : defaultText(schema) || "Left out");
  const node = element("select", { name: path, ariaLabel: path, onchange: () => (draft.choice = node.value) }, none, options);
  node.value = options.some(({ value }) => value === draft.choice) ? draft.choice : "";
  return { node, read: () => node.value || undefined };
}

function unionField({ anyOf, ...shared }, place) {
  const kinds = anyOf.filter(({ type }) => type !== "null");
  // A blank already means null, unless the default is something else.
  if (kinds.length === 1 && (shared.default ?? null) === null) {
    const { node, read } = field({ ...shared, ...kinds[0] }, { ...place, required: false });
    return { node, read, empty: () => "null" };
  }
  const holder = element("div");
  const options = anyOf.map((option, index) => element("option", { value: index }, typeName(option)));
  const picker = element("select", { ariaLabel: `Type of ${place.path}`, onchange: pick }, options);
  let chosen;
  function pick() {
    place.draft.option = picker.selectedIndex;
    chosen = field({ ...shared, ...anyOf[picker.selectedIndex] }, place);
    fill(holder, chosen.node);
  }
  picker.selectedIndex = place.draft.option < anyOf.length ? place.draft.option : 0;
  pick();
  return { node: element("div", { className: "union" }, picker, holder), read: () => chosen.read(), empty: () => chosen.empty?.() };
}

/** A type inside itself is unfolded only when asked, or the form would never end. */
function referenceField({ $ref, ...shared }, place) {
  const target = { ...place.definitions?.[$ref.split("/").at(-1)], ...shared };
  const unfold = () => field(target, { ...place, seen: [...place.seen, $ref] });
  if (place.draft.unfolded || (place.required && !place.seen.includes($ref))) return unfold();
  let inner;
  const node = element("div", {}, addButton(place, () => {
    place.draft.unfolded = true;
    inner = unfold();
    focusIn(fill(node, inner.node));
  }));
  return { node, read: () => inner?.read() };
}

function objectField(schema, place) {
  const members = Object.entries(schema.properties).map(([name, property]) => {
    const required = schema.required?.includes(name);
    const member = field(property, inside(place, name, required));
    return { ...member, name, required, node: labelled(name, property, required, member.node) };
  });
  const write = (values) => {
    const given = members.map(({ name, required, empty }, at) => [JSON.stringify(name), values[at] ?? (required && empty?.())]);
    return `{${given.filter(([, json]) => json).map((pair) => pair.join(": ")).join(", ")}}`;
  };
  const read = () => {
    const values = members.map(({ read }) => read());
    return values.some(Boolean) ? write(values) : undefined;
  };
  return { node: group(place, members.map(({ node }) => node)), read, empty: () => write([]) };
}

function tupleField(schema, place) {
  const items = schema.prefixItems.map((item, index) => field(item, inside(place, index, true)));
  const read = () => {
    const given = items.map(({ read }) => read());
    return given.some(Boolean) ? `[${given.map((json, at) => json ?? items[at].empty?.() ?? "null").join(", ")}]` : undefined;
  };
  return { node: group(place, element("div", { className: "row" }, items.map(({ node }) => node))), read };
}

const listField = (schema, place) => rowsField(place, "[]", (row) => field(schema.items ?? {}, row));

const asKey = (choice) => (typeof choice === "string" ? choice : JSON.stringify(choice));

function mapField({ additionalProperties: values, propertyNames: keys }, place) {
  return rowsField(place, "{}", (row) => {
    const key = field({ ...keys, type: "string", enum: keys?.enum?.map(asKey) }, inside(row, "key", true));
    const value = field(typeof values === "object" ? values : {}, inside(row, "value", true));
    key.node.placeholder = "Key";
    const read = (taken) => {
      const [name, json] = [key.read(), value.read()];
      if (json && !name) throw new Unsendable(`A row of ${place.path} has a value but no key.`, key.node);
      if (taken.has(name)) throw new Unsendable(`${place.path} has the key ${name} twice.`, key.node);
      if (name) taken.add(name);
      return name && `${name}: ${json ?? value.empty?.() ?? "null"}`;
    };
    return { node: [key.node, value.node], read };
  });
}

function rowsField(place, [open, close], makeRow) {
  const drafts = (place.draft.rows ??= []);
  const list = element("div", { className: "rows" });
  const add = addButton(place, () => {
    drafts.push({});
    draw();
    focusIn(list.lastChild);
  });
  let rows;
  function draw() {
    rows = drafts.map((draft, index) => makeRow({ ...inside(place, index, true, draft), seen: [] }));
    fill(list, rows.map(({ node }, index) => {
      const remove = iconButton("cross", `Remove ${place.path}.${index}`, () => {
        drafts.splice(index, 1);
        draw();
        add.focus();
      });
      return element("div", { className: "row" }, node, remove);
    }));
  }
  draw();
  const read = () => {
    const keys = new Set();
    const given = rows.map(({ read }) => read(keys)).filter(Boolean);
    return given.length ? open + given.join(", ") + close : undefined;
  };
  return { node: group(place, list, add), read, empty: () => open + close };
}

const group = ({ path }, ...children) =>
  element("div", { className: "group", role: "group", ariaLabel: path || "Arguments" }, children);

const addButton = ({ path }, onclick) =>
  Object.assign(button("quiet add", onclick, icon("plus"), "Add"), { ariaLabel: `Add to ${path}` });

const focusIn = (node) => node.querySelector("textarea, select, button")?.focus();

function labelled(name, schema, required, node) {
  const control = node.matches(".emptiable") ? node.firstChild : node;
  const limits = Object.keys(LIMITS).filter((key) => schema[key] !== undefined).map((key) => `${LIMITS[key]} ${shown(schema[key])}`);
  const type = element("span", { className: "type" }, [typeName(schema), ...limits].join(", "));
  const help = element("p", { className: "help", id: `help-${++lastId}` }, schema.description);
  control.id = `field-${lastId}`;
  control.setAttribute("aria-describedby", help.id);
  if (control.name) control.ariaRequired = Boolean(required);
  const mark = !required && element("span", { className: "optional" }, "optional");
  const label = element("label", { htmlFor: control.id }, element("code", {}, name), type, mark);
  return element("div", { className: "field" }, label, help, node);
}

function typeName(schema) {
  if (schema.title) return schema.title;
  if (schema.$ref) return schema.$ref.split("/").at(-1);
  if (schema.anyOf) return schema.anyOf.map(typeName).join(" or ");
  if (schema.prefixItems) return "tuple";
  if (schema.type === "array") return `list of ${typeName(schema.items ?? {})}`;
  const tag = Object.values(schema.properties ?? {}).find((property) => property.const !== undefined);
  return tag ? shown(tag.const) : (schema.format ?? schema.type ?? "any");
}
