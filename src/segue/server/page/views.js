// Replies as elements. Text only ever becomes text nodes, so nothing in it can run or load.

const FENCED = /^ *(`{3,}|~{3,}).*\n([^]*?)(?:\n *\1|$(?![^]))/m;
const TABLE_RULE = /^[ |:-]*-[ |:-]*$/;
const WRAPPED_LINE = /\n(?!\s*(?:[-*+>|]|\d+[.)])\s) */g;
const EMPHASIS = /(`[^`]+`|\*\*[^*]+\*\*)/;

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** The little Markdown that a quote needs in order to be read: code, tables, lists and bold. */
export function prose(text) {
  const [before, , code] = text.split(FENCED, 3);
  const blocks = before.split(/\n\s*\n/).filter((block) => block.trim()).map(block);
  if (code === undefined) return blocks;
  const after = text.slice(before.length + text.match(FENCED)[0].length);
  return [...blocks, element("pre", {}, code), ...prose(after)];
}

function block(text) {
  const [head, rule, ...rows] = text.trim().split("\n");
  if (rule?.includes("|") && TABLE_RULE.test(rule)) {
    return element("table", {}, row("th", head), ...rows.map((line) => row("td", line)));
  }
  return element("p", { dir: "auto" }, ...inline(text.trim().replace(WRAPPED_LINE, " ")));
}

function row(tag, line) {
  const cells = line.trim().replace(/^\||\|$/g, "").split(/(?<!\\)\|/);
  const texts = cells.map((cell) => cell.trim().replaceAll("\\|", "|"));
  return element("tr", {}, ...texts.map((text) => element(tag, {}, ...inline(text))));
}

function inline(text) {
  return text.split(EMPHASIS).map((part, index) => {
    if (index % 2 === 0) return part;
    if (part.startsWith("`")) return element("code", {}, part.slice(1, -1));
    return element("strong", {}, part.slice(2, -2));
  });
}

/** A source's name, which opens to its passage with the quote marked. */
export function citation({ id, file, page, row, topic, title, passage, quote }) {
  const place = [file ?? id, page && `page ${page}`, row && `row ${row}`];
  const headings = [...new Set([...topic, title])];
  const name = joined([joined(place, ", "), joined(headings, " › ")], " · ");

  const start = passage.indexOf(quote);
  const mark = element("mark", {}, quote);
  const marked = [passage.slice(0, start), mark, passage.slice(start + quote.length)];
  const shown = element("blockquote", { dir: "auto" }, ...(start < 0 ? [passage] : marked));

  const details = element("details", {}, element("summary", {}, name), shown);
  details.ontoggle = () => details.open && mark.scrollIntoView({ block: "nearest" });
  return details;
}

export function choices(texts, onChoice) {
  const buttons = texts.map((text) => element("button", { onclick: () => onChoice(text) }, text));
  const properties = { className: "choices", role: "group", ariaLabel: "Choices" };
  return element("div", properties, ...buttons);
}

function joined(parts, separator) {
  return parts.filter(Boolean).join(separator);
}
