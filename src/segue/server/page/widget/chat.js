// The chat: its header, the conversation, and the box to type in.

import { button, element, group, icon, iconButton, link, scrollWithin } from "./dom.js";
import { askForKey } from "./key.js";
import { tr } from "./labels.js";
import { markdown } from "./markdown.js";
import { questionButton, replyView } from "./replies.js";
import { headingsOf } from "./sources.js";

const LIKELY_SHIFT = 0.5;
const RECOVERY_MS = 3000; // between looks at a server that could not be reached
// These are shown for as long as they hold. Any other failure is told beside its question.
const ONGOING = ["gone", "down", "busy", "locked"];
const WELCOME = tr("Ask a question, and get an answer from the documents.");

export class Chat {
  #views = new WeakMap(); // each turn's element
  #pending = null; // the AbortController of the reply that is on its way
  #recovery; // the timer that will clear the notice
  #hasOverview = false;

  /** `closer` is a button that ends the header, if the chat can be closed. */
  constructor(api, settings, { isPage, closer }) {
    Object.assign(this, { api, settings, saved: api.saved });
    this.restarter = iconButton("restart", tr("New conversation"), () => this.#restart());
    this.restarter.append(element("span", {}, tr("New conversation")));
    const keyButton = isPage && settings.has_keys && iconButton("key", tr("API key"), () => this.#unlock());
    const name = element(isPage ? "h1" : "h2", {}, settings.name);
    const header = element("div", { className: "bar" }, name, keyButton, this.restarter, closer);

    this.overview = element("div");
    const welcome = markdown(settings.welcome ?? WELCOME);
    this.empty = element("div", { className: "empty" }, welcome, this.overview);
    this.log = element("div", { role: "log", ariaLabel: tr("Conversation") });
    this.scroller = group("scroller", tr("Messages"), this.empty, this.log);
    this.scroller.tabIndex = 0;

    const undo = button("link", () => this.#undo(), tr("Undo"));
    this.undoer = element("p", { className: "undo" }, tr("The conversation was cleared."), " ", undo);
    this.notice = element("p", { className: "problem", role: "alert" });
    const footer = [this.undoer, this.notice, this.#form(), this.contactLink("contact")];
    const parts = [header, this.scroller, element("div", { className: "footer" }, footer)];
    this.element = element("div", { className: "chat" }, parts);
  }

  /** Shows what is saved. A question that another page left waiting is asked again. */
  restore() {
    this.#pending?.abort();
    this.#pending = null;
    this.input.value = this.saved.draft;
    this.log.replaceChildren(...this.saved.turns.map((turn) => this.#view(turn)));
    this.#update();
    const last = this.saved.turns.at(-1);
    if (last) this.#reveal(last);
    if (last?.isWaiting) this.#answer(last);
  }

  focus() {
    this.input.focus({ preventScroll: true });
  }

  /** Asks a question that was offered, and leaves the draft as it is. */
  choose(question) {
    this.#keepFocus();
    if (!this.#pending) this.#answer({ question });
  }

  /** Adds a turn that shows a section. The server is not asked, so it is surely that section. */
  quote(source) {
    if (this.#pending) return;
    const sources = [{ ...source, quote: source.passage }];
    const reply = { text: source.passage, action: "answer", sources, choices: [], related: [] };
    this.#keepFocus();
    this.#add({ question: headingsOf(source), reply });
  }

  /** Draws a turn anew, after a button in it has changed it. */
  redraw(turn) {
    this.#replace(turn).focus({ preventScroll: true });
    this.saved.saveTurns();
  }

  contactLink(className) {
    const { contact_url, contact_label } = this.settings;
    return contact_url && Object.assign(link(contact_url, null, tr(contact_label)), { className });
  }

  #form() {
    this.input = element("textarea", {
      rows: 1,
      dir: "auto",
      ariaLabel: tr("Your question"),
      placeholder: tr("Ask a question"),
      enterKeyHint: "send",
      oninput: () => this.saved.set({ draft: this.input.value }),
    });
    this.sender = iconButton("send", tr("Send"), () => form.requestSubmit());
    this.stopper = iconButton("stop", tr("Stop"), () => {
      this.#pending.abort();
      this.#keepFocus();
    });
    const form = element("form", { className: "ask" }, this.input, this.sender, this.stopper);
    this.input.onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      form.requestSubmit();
    };
    form.onsubmit = (event) => {
      event.preventDefault();
      const question = this.input.value.trim();
      if (this.#pending || !question) return;
      this.focus();
      this.#answer({ question });
      this.saved.set({ draft: (this.input.value = "") });
    };
    return form;
  }

  /** Asks a turn's question. Whatever goes wrong, the turn stays, and can be asked again. */
  async #answer(turn) {
    const pending = (this.#pending = new AbortController());
    this.#notify(null);
    this.#add(Object.assign(turn, { isWaiting: true }));
    let failure;
    try {
      const messages = this.saved.messagesWith(turn.question);
      turn.reply = await this.api.reply(messages, pending.signal);
    } catch (error) {
      failure = error;
    }
    if (this.#pending !== pending) return; // the conversation is another one by now
    this.#pending = null;
    const isOngoing = ONGOING.includes(failure?.kind);
    Object.assign(turn, { isWaiting: false, problem: isOngoing ? null : failure?.message });
    this.#replace(turn);
    this.saved.saveTurns();
    this.#update();
    if (isOngoing) this.#notify(failure);
    this.#reveal(turn);
    if (failure?.kind === "locked" && (await this.#unlock())) this.#answer(turn);
  }

  /** Puts a turn at the end of the conversation. */
  #add(turn) {
    this.#views.get(turn)?.remove();
    const turns = [...this.saved.turns.filter((other) => other !== turn), turn];
    this.saved.set({ turns, cleared: [] });
    this.log.append(this.#view(turn));
    this.#update();
    this.#reveal(turn);
  }

  #view(turn) {
    const { question, reply, isWaiting } = turn;
    const answer = element("div", { className: "reply", ariaBusy: String(Boolean(isWaiting)) });
    if (reply) {
      answer.append(...replyView(this, turn));
    } else if (isWaiting) {
      answer.append(element("span", { className: "waiting", role: "img", ariaLabel: tr("Searching") }));
    } else {
      const retry = button("link", () => this.#retry(turn), tr("Ask again"));
      answer.append(element("p", { className: "unanswered" }, turn.problem ?? tr("Not answered."), " ", retry));
    }
    const isShift = reply?.action === "answer" && reply.shift > LIKELY_SHIFT;
    const shift = isShift && element("div", { className: "shift" }, tr("New topic"));
    const asked = element("p", { className: "question", dir: "auto" }, question);
    this.#views.set(turn, element("article", { tabIndex: -1 }, shift, asked, answer));
    return this.#views.get(turn);
  }

  #replace(turn) {
    this.#views.get(turn).replaceWith(this.#view(turn));
    return this.#views.get(turn);
  }

  #reveal(turn) {
    scrollWithin(this.scroller, this.#views.get(turn), 0);
  }

  #retry(turn) {
    this.#keepFocus();
    if (!this.#pending) this.#answer(turn);
  }

  // The button that has the focus is about to go. On a phone, the box would raise the keyboard.
  #keepFocus() {
    const hasKeyboard = matchMedia("(hover: hover)").matches;
    (hasKeyboard ? this.input : this.scroller).focus({ preventScroll: true });
  }

  #update() {
    const { turns, cleared } = this.saved;
    this.empty.hidden = turns.length > 0;
    this.restarter.hidden = !turns.length;
    this.undoer.hidden = !cleared.length;
    this.sender.hidden = Boolean(this.#pending);
    this.stopper.hidden = !this.#pending;
    // Small talk leaves a question open, here as on the server.
    const open = turns.findLast(({ reply }) => reply && reply.action !== "smalltalk");
    for (const choice of this.log.querySelectorAll(".choices button")) {
      choice.disabled = !this.#views.get(open).contains(choice);
    }
    if (!turns.length) this.#showOverview();
  }

  async #showOverview() {
    if (this.#hasOverview) return;
    this.#hasOverview = true;
    try {
      const { topics, questions } = await this.api.overview();
      const label = (text) => element("p", { className: "label" }, text);
      const names = element("ul", {}, topics.map((topic) => element("li", { dir: "auto" }, topic)));
      const rows = questions.map((text) => questionButton(this, text));
      this.overview.replaceChildren(
        topics.length ? group("topics", tr("Topics"), label(tr("Topics")), names) : "",
        rows.length ? group("rows", tr("Suggested questions"), label(tr("Try asking")), rows) : "",
      );
    } catch (failure) {
      this.#hasOverview = false;
      if (!ONGOING.includes(failure.kind)) return; // the chat works without it
      if (failure.kind !== "locked") return this.#notify(failure);
      const unlock = button("chip", () => this.#unlock(), icon("key"), tr("Enter your key"));
      this.overview.replaceChildren(element("p", {}, failure.message), unlock);
    }
  }

  /** Shows a failure until it no longer holds. */
  #notify(failure) {
    const message = failure?.message ?? "";
    if (this.notice.textContent !== message) this.notice.textContent = message; // or it is read again
    clearTimeout(this.#recovery);
    if (!failure || failure.kind === "locked") return;
    const timer = (this.#recovery = setTimeout(async () => {
      const hasPassed = !document.hidden && (await this.api.hasRecovered(failure));
      if (timer !== this.#recovery || !this.notice.textContent) return;
      if (!hasPassed) return this.#notify(failure);
      this.#notify(null);
      this.#update();
    }, 1000 * failure.seconds || RECOVERY_MS));
  }

  /** Asks for a key, and returns whether one was given. */
  async #unlock() {
    const key = await askForKey(this.api, this.element.closest(".segue"));
    if (key === null) return false;
    // What a key has shown leaves with it.
    this.saved.set(key ? { key } : { key: null, turns: [], cleared: [] });
    this.#hasOverview = false;
    this.overview.replaceChildren();
    this.#notify(null);
    this.restore();
    this.#keepFocus();
    return Boolean(key);
  }

  #restart() {
    for (const turn of this.saved.turns) delete turn.isWaiting;
    this.#swap({ turns: [], cleared: this.saved.turns });
  }

  #undo() {
    this.#swap({ turns: this.saved.cleared, cleared: [] });
  }

  #swap(conversations) {
    this.saved.set(conversations);
    this.#notify(null);
    this.restore();
    this.#keepFocus();
  }
}
