// The conversation. It lives in this tab: the server keeps nothing.

import { GONE, Refusal, complete, isAlive } from "./api.js";
import { choices, citation, element, prose } from "./views.js";

const LIKELY_SHIFT = 0.5;
const HEALTH_INTERVAL_MS = 5000;

const [log, notice, form, question, send, restart, unlock, key] = [
  "log", "notice", "ask", "question", "send", "restart", "unlock", "key",
].map((id) => document.getElementById(id));

let messages = [];
let pending = null; // the AbortController of the reply that is on its way

async function ask(text) {
  if (pending || !text) return;
  const asked = [...messages, { role: "user", content: text }];
  const answer = element("div", { className: "reply", ariaBusy: "true" });
  const said = element("p", { className: "question", dir: "auto" }, text);
  const turn = element("article", {}, said, answer);
  log.append(turn);
  turn.scrollIntoView();
  notice.textContent = "";
  setPending(new AbortController());
  try {
    const reply = await complete(asked, {
      key: sessionStorage.getItem("key"),
      signal: pending.signal,
      onText: (soFar) => answer.replaceChildren(...prose(soFar)),
    });
    messages = [...asked, { role: "assistant", content: reply.text }];
    show(reply, turn, answer);
  } catch (error) {
    turn.remove();
    if (error.name !== "AbortError") explain(error, text);
  } finally {
    setPending(null);
  }
}

function show(reply, turn, answer) {
  for (const outdated of log.querySelectorAll(".choices button")) outdated.disabled = true;
  answer.replaceChildren(...prose(reply.text));
  if (reply.action === "answer") {
    answer.append(...reply.sources.map(citation));
    if (reply.shift > LIKELY_SHIFT) turn.prepend(element("div", { className: "shift" }, "New topic"));
  }
  if (reply.choices.length) answer.append(choices(reply.choices, choose));
  answer.ariaBusy = "false";
  turn.scrollIntoView();
}

function choose(text) {
  question.focus(); // the button is about to be disabled
  ask(text);
}

function explain(error, text) {
  question.value ||= text; // so that Enter tries again
  if (error.status === 401) {
    if (sessionStorage.getItem("key")) notice.textContent = "That API key was not accepted.";
    unlock.returnValue = key.value = "";
    unlock.showModal();
  } else {
    notice.textContent = error instanceof Refusal ? error.message : GONE;
  }
}

function setPending(controller) {
  pending = controller;
  send.disabled = Boolean(controller);
}

form.onsubmit = (event) => {
  event.preventDefault();
  if (pending) return;
  const text = question.value.trim();
  question.value = "";
  question.focus();
  ask(text);
};

question.onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
};

restart.onclick = () => {
  pending?.abort();
  messages = [];
  log.replaceChildren();
  question.focus();
};

unlock.onclose = () => {
  if (!unlock.returnValue) return;
  sessionStorage.setItem("key", key.value.trim());
  form.requestSubmit();
};

setInterval(async () => {
  if (document.hidden) return;
  const isGone = !(await isAlive());
  if (isGone !== (notice.textContent === GONE)) notice.textContent = isGone ? GONE : "";
}, HEALTH_INTERVAL_MS);
