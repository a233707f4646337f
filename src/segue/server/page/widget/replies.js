// A reply, with all that can be done with it. `chat` is the Chat that shows it.

import { button, element, group, icon, iconButton } from "./dom.js";
import { tr } from "./labels.js";
import { markdown } from "./markdown.js";
import { citations, headingsOf, restOf, sectionKey, sectionOf } from "./sources.js";

const MAX_COMMENT_CHARACTERS = 2000;
const LEAST_SCORE = 0.01;

export function replyView(chat, turn) {
  const { action, text, sources, choices, related } = turn.reply;
  // The overview ends with a list of its choices, for clients that have no buttons.
  const shown = action === "smalltalk" && choices.length ? text.split("\n\n- ")[0] : text;
  const others = worthOffering(related, sources);
  return [
    markdown(shown, sources[0]),
    action === "answer" && sources.length > 0 && restOffer(chat, turn),
    choices.length > 0 && choicesView(chat, action, choices),
    ...citations(chat.api, sources),
    action === "abstain" && chat.contactLink("chip"),
    action === "answer" && turn.reply.id && votesView(chat, turn),
    action !== "clarify" && others.length > 0 && relatedView(chat, others),
  ].filter(Boolean);
}

export function questionButton(chat, text, onclick = () => chat.choose(text)) {
  return button("row", onclick, element("span", { dir: "auto" }, text), icon("next"));
}

function choicesView(chat, action, choices) {
  if (action !== "clarify") {
    return group("rows", tr("Suggested questions"), choices.map((text) => questionButton(chat, text)));
  }
  const chips = choices.map((text) => button("chip", () => chat.choose(text), text));
  return group("choices", tr("Choices"), chips);
}

/** Returns a source for each other section. Beside an answer, it must be likely, or on its page. */
function worthOffering(related, cited) {
  const isNear = ({ file, score }) => !cited.length || score >= LEAST_SCORE || file === cited[0].file;
  const sections = Map.groupBy(related.filter(isNear), sectionKey);
  for (const source of cited) sections.delete(sectionKey(source));
  return [...sections.values()].map(([first]) => first);
}

function relatedView(chat, sources) {
  const rows = sources.map((source) => {
    return questionButton(chat, headingsOf(source), () => chat.quote(source));
  });
  const label = element("p", { className: "label" }, tr("Related"));
  return group("rows related", tr("Related sections"), label, rows);
}

/** Returns a button that stays hidden until the section is known to go on. */
function restOffer(chat, turn) {
  const { reply } = turn;
  const offer = button("link rest", () => {
    reply.text = [reply.text, ...turn.rest.map(({ quote }) => quote)].join("\n\n");
    reply.sources.push(...turn.rest);
    delete turn.rest;
    chat.redraw(turn);
  }, tr("Show the rest of this section"));
  offer.hidden = !turn.rest?.length;
  if (!turn.rest) {
    const last = reply.sources.findLast((each) => sectionKey(each) === sectionKey(reply.sources[0]));
    sectionOf(chat.api, last).then((section) => {
      turn.rest = restOf(last, section).filter(({ quote }) => !reply.text.includes(quote));
      offer.hidden = !turn.rest.length;
      chat.saved.saveTurns();
    });
  }
  return offer;
}

function votesView(chat, turn) {
  const status = element("span", { role: "status" });
  const up = iconButton("up", tr("Helpful"), () => send(true));
  const down = iconButton("down", tr("Not helpful"), () => send(false));
  const comment = element("input", {
    ariaLabel: tr("What was wrong?"),
    placeholder: tr("What was wrong?"),
    maxLength: MAX_COMMENT_CHARACTERS,
    value: turn.comment ?? "",
    oninput: () => change({ comment: comment.value }),
  });
  const form = element("form", {}, comment, element("button", { className: "chip" }, tr("Send feedback")));
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (await send(false, comment.value.trim())) down.focus();
  };

  function change(fields) {
    Object.assign(turn, fields);
    chat.saved.saveTurns();
    show();
  }

  function show() {
    up.ariaPressed = String(turn.vote === true);
    down.ariaPressed = String(turn.vote === false);
    form.hidden = turn.comment === undefined;
  }

  async function send(helpful, text) {
    try {
      await chat.api.vote(turn.reply.id, helpful, text || undefined);
    } catch (failure) {
      status.textContent = `${tr("Your vote was not sent.")} ${failure.message}`;
      return false;
    }
    status.textContent = tr("Thank you.");
    change({ vote: helpful, comment: helpful || text !== undefined ? undefined : comment.value });
    if (!form.hidden) form.scrollIntoView({ block: "nearest" });
    return true;
  }

  show();
  return group("votes", tr("Was this helpful?"), up, down, status, form);
}
