// Markdown as elements. marked parses it, and its tokens become elements without any HTML.
/* global marked */

import { element, icon, iconButton, link } from "./dom.js";
import { tr } from "./labels.js";

const COPIED_MS = 2000;
const FITTING_CODE = 24; // characters: more may have to scroll, which a keyboard must be able to do
// In these files a line ends where the editor's window did. In any other, the author meant it to.
const WRAPPED = /\.(md|mdx|markdown|rst|adoc|txt|ipynb)$/i;
const SOURCE_FILE = /\.(md|mdx|markdown|rst|adoc)($|[#?])/i;
const UNSEEN = /[\s|*_`#>-]/; // a quote that is cut out of its markup may differ in these

const parser = new marked.Marked({ tokenizer: { html() {}, tag() {} } }); // HTML stays text

/** Returns the elements for a text. `source` is the passage that it is from, if any. */
export function markdown(text, source = {}) {
  const keepsLines = Boolean(source.row) || !WRAPPED.test(source.file ?? "");
  let children;
  try {
    children = nodes(parser.lexer(text), { url: source.url, keepsLines });
  } catch {
    children = [element("p", { className: "lines" }, text)]; // nested too deeply
  }
  return element("div", { className: "prose", dir: "auto" }, children);
}

function nodes(tokens, style) {
  return tokens.flatMap((token) => node(token, style));
}

function node(token, style) {
  const inner = () => nodes(token.tokens, style);
  switch (token.type) {
    case "space":
    case "def":
      return [];
    case "paragraph":
      return paragraph(token, style);
    case "heading":
      return element("p", {}, element("strong", {}, inner()));
    case "code":
      return codeBlock(token.text);
    case "codespan":
      return element("code", token.text.length > FITTING_CODE ? { tabIndex: 0 } : {}, token.text);
    case "list": {
      const items = token.items.map((item) => element("li", {}, nodes(item.tokens, style)));
      return token.ordered ? element("ol", { start: token.start }, items) : element("ul", {}, items);
    }
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return table(token, style);
    case "link":
      return linked(token.href, style, inner());
    case "image": // never loaded: that would tell its host who is reading
      return linked(token.href, style, [token.text || tr("Image")]);
    case "del": // "10~20 or 30~40" strikes nothing
      return token.raw.startsWith("~~") ? element("del", {}, inner()) : ["~", ...inner(), "~"];
    case "blockquote":
    case "strong":
    case "em":
      return element(token.type, {}, inner());
    case "br":
    case "hr":
      return element(token.type);
    default:
      if (token.tokens) return isIndented(token) ? paragraph(token, style) : inner();
      return style.keepsLines ? lines(token.text) : token.text;
  }
}

// Markdown would join indented lines to the one above, and so several commands into one.
function paragraph(token, style) {
  const parted = token.raw.replace(/:[ \t]*\n(?= {4}|\t)/, ":\n\n");
  if (parted !== token.raw) return nodes(parser.lexer(parted), style);
  const keepsLines = style.keepsLines || isIndented(token);
  return element("p", {}, nodes(token.tokens, { ...style, keepsLines }));
}

function isIndented(token) {
  return /\n( {4}|\t)/.test(token.raw);
}

function lines(text) {
  return text.split("\n").flatMap((line, at) => (at ? [element("br"), line] : [line]));
}

// A relative link leads somewhere only from a published page, and not to a page's source.
function linked(address, { url }, children) {
  return link(address, SOURCE_FILE.test(address) ? null : url, ...children) ?? children;
}

function table({ header, rows }, style) {
  const row = (tag, cells) => {
    const cell = ({ tokens, align }) => element(tag, { className: align ?? "" }, nodes(tokens, style));
    return element("tr", {}, cells.map(cell));
  };
  const head = element("thead", {}, row("th", header));
  const body = element("tbody", {}, rows.map((cells) => row("td", cells)));
  return element("div", { className: "table", tabIndex: 0 }, element("table", {}, head, body));
}

function codeBlock(text) {
  const code = element("pre", { tabIndex: 0, dir: "ltr" }, element("code", {}, text));
  const copy = iconButton("copy", tr("Copy code"), async () => {
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      getSelection().selectAllChildren(code); // a site without HTTPS has no clipboard API
      if (!document.execCommand("copy")) return;
    }
    show("done", tr("Copied"));
    setTimeout(() => show("copy", tr("Copy code")), COPIED_MS);
  });
  const show = (name, label) => {
    copy.ariaLabel = copy.title = label;
    copy.replaceChildren(icon(name));
  };
  return element("div", { className: "code" }, code, copy);
}

/** Wraps in <mark> what `quote` shows of the rendered passage, if it is there. */
export function mark(rendered, quote, source) {
  const seen = (root) => textsIn(root).flatMap(seenCharacters);
  const joined = (characters) => characters.map(({ text, at }) => text.data[at]).join("");
  const [all, wanted] = [seen(rendered), joined(seen(markdown(quote, source)))];
  const start = joined(all).indexOf(wanted);
  const spans = new Map();
  for (const { text, at } of start < 0 ? [] : all.slice(start, start + wanted.length)) {
    spans.set(text, [spans.get(text)?.[0] ?? at, at + 1]);
  }
  const last = [...spans.keys()].at(-1);
  [...spans].forEach(([text, [from, to]], place) => {
    const range = new Range();
    range.setStart(text, place ? 0 : from);
    range.setEnd(text, text === last ? to : text.length);
    range.surroundContents(element("mark"));
  });
}

function textsIn(parent) {
  return parent instanceof Text ? [parent] : [...parent.childNodes].flatMap(textsIn);
}

function seenCharacters(text) {
  return text.data.split("").flatMap((character, at) => (UNSEEN.test(character) ? [] : { text, at }));
}
