// Citations: what a source is called, the section around it, and the document that holds it.

import { button, element, icon, iconButton, link, scrollWithin } from "./dom.js";
import { tr } from "./labels.js";
import { mark, markdown } from "./markdown.js";

const SECTION_REACH = 3; // passages on either side of a quote
const DOCUMENT_REACH = 50;

export function headingsOf({ topic, title, file, id }) {
  const headings = [...new Set([...topic, title])].filter(Boolean).slice(-2);
  return headings.join(" › ") || file || id;
}

/** Returns what is equal for the passages that were cut from under one heading. */
export function sectionKey({ file, id, topic, title, row }) {
  return JSON.stringify([file ?? id, topic, title, row]);
}

/** Returns the passages of a source's section, or its own alone if the server has no more. */
export async function sectionOf(api, source) {
  const near = source.file ? await api.around(source, SECTION_REACH).catch(() => []) : [];
  const at = near.findIndex(({ id, text }) => id === source.id && text === source.passage);
  if (at < 0) return [{ ...source, text: source.passage }];
  const isOutside = near.map((passage) => sectionKey(passage) !== sectionKey(source));
  const end = isOutside.indexOf(true, at);
  return near.slice(isOutside.lastIndexOf(true, at) + 1, end < 0 ? undefined : end);
}

/** Returns what follows a source's quote in its section, as further sources. */
export function restOf(source, section) {
  const start = source.passage.indexOf(source.quote);
  const after = start < 0 ? "" : source.passage.slice(start + source.quote.length);
  const own = { ...source, quote: after.replace(/^\s*\n|^ +/, "").trimEnd() };
  const later = section.slice(section.findIndex(({ id }) => id === source.id) + 1);
  const others = later.map(({ text, ...cited }) => ({ ...cited, quote: text, passage: text }));
  return [own, ...others].filter(({ quote }) => quote);
}

/** Returns a citation for each section, which opens to that section with the quotes marked. */
export function citations(api, sources) {
  const sections = Map.groupBy(sources, sectionKey);
  return [...sections.values()].map((quoted) => citation(api, quoted));
}

function citation(api, quoted) {
  const [source] = quoted;
  const place = element("span", { className: "place" }, placeOf(source));
  const name = element("span", {}, headingsOf(source), " ", place);
  const text = element("div", { className: "section", tabIndex: 0 });
  const summary = element("summary", {}, icon("page"), name);
  const details = element("details", { className: "citation" }, summary, text);
  const opener = link(source.url, null, source.page ? tr("Open at page {}", source.page) : tr("Open the page"));
  const read = () => showDocument(api, quoted, details);
  details.append(opener ?? (source.file ? button("link", read, tr("Read the document")) : ""));

  const show = (passages) => {
    text.replaceChildren(...passages.map((passage) => withMarks(passage, quoted)));
    const first = text.querySelector("mark");
    if (first) scrollWithin(text, first, 48);
    if (details.open) details.scrollIntoView({ block: "nearest" });
  };
  details.ontoggle = async () => {
    if (!details.open) return;
    const own = new Map(quoted.map((each) => [each.id, { ...each, text: each.passage }]));
    if (text.firstChild) return details.scrollIntoView({ block: "nearest" });
    show([...own.values()]);
    const section = await sectionOf(api, source);
    if (section.length > own.size) show(section);
  };
  return details;
}

function placeOf({ file, page, row, url, outdated }) {
  const name = url ? null : file?.split(/[\\/]/).at(-1);
  const parts = [name, page && tr("page {}", page), row && tr("row {}", row), outdated && tr("an earlier version")];
  return parts.filter(Boolean).join(", ");
}

function withMarks(passage, quoted) {
  const rendered = markdown(passage.text, passage);
  for (const { id, quote } of quoted) if (id === passage.id) mark(rendered, quote, passage);
  return rendered;
}

/** Shows the indexed text of the file that was quoted, in a dialog beside `citation`. */
async function showDocument(api, quoted, citation) {
  const [source] = quoted;
  const close = iconButton("close", tr("Close the document"), () => dialog.close());
  const title = element("h2", {}, source.file.split(/[\\/]/).at(-1));
  const text = element("div", { className: "text", tabIndex: 0 }, tr("Loading…"));
  const head = element("div", { className: "bar" }, title, close);
  const dialog = element("dialog", { className: "document", ariaLabel: title.textContent }, head, text);
  dialog.onclose = () => dialog.remove();
  citation.closest(".segue").append(dialog);
  dialog.showModal();

  async function showAround(centre) {
    try {
      const passages = await api.around(centre, DOCUMENT_REACH);
      const at = passages.findIndex(({ id }) => id === centre.id);
      const parts = passages.map((passage, place) => {
        const isNew = !place || sectionKey(passage) !== sectionKey(passages[place - 1]);
        const heading = isNew && element("h3", {}, headingsOf(passage));
        return element("div", {}, heading, withMarks(passage, quoted));
      });
      const more = (count, label, edge) => (count < DOCUMENT_REACH ? "" : button("chip", () => showAround(edge), label));
      const earlier = more(at, tr("Earlier"), passages[0]);
      text.replaceChildren(earlier, ...parts, more(passages.length - at - 1, tr("Later"), passages.at(-1)));
      scrollWithin(text, parts[at], 48);
    } catch (failure) {
      text.replaceChildren(element("p", { className: "problem", role: "alert" }, failure.message));
    }
    text.focus();
  }
  await showAround(source);
}
