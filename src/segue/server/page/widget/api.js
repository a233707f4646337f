// The server, as the chat sees it.

import { tr } from "./labels.js";

const TIMEOUT_SECONDS = 75; // longer than the server waits for a generator's endpoint
const MESSAGES = {
  gone: tr("The server cannot be reached."),
  slow: tr("The server took too long to answer."),
  stopped: tr("Stopped."),
  locked: tr("This server needs a key."),
};

/** `kind` is a key of MESSAGES, "down", "refused" or "busy", which holds for `seconds`. */
export class Failure extends Error {
  constructor(kind, message = MESSAGES[kind], seconds = 0) {
    super(message);
    Object.assign(this, { kind, seconds });
  }
}

export class Api {
  constructor(base, saved) {
    Object.assign(this, { base, saved });
  }

  /** Returns the reply, with the `id` that a vote names. */
  async reply(messages, signal) {
    const { id, segue } = await this.#call("v1/chat/completions", { body: { messages }, signal });
    return { id, related: [], ...segue };
  }

  overview() {
    return this.#call("v1/overview");
  }

  /** Returns a source's passage, and up to `reach` on either side of it in its file. */
  async around({ file, id }, reach) {
    const query = new URLSearchParams({ file, around: id, reach });
    return (await this.#call(`v1/document?${query}`)).passages;
  }

  vote(id, helpful, comment) {
    return this.#call("v1/feedback", { body: { id, helpful, comment } });
  }

  checkKey(key) {
    return this.#call("v1/models", { key });
  }

  /** Returns whether a failure of the server has passed. Only /ready tries the index. */
  async hasRecovered({ kind }) {
    if (kind === "busy") return true;
    return this.#call(kind === "down" ? "ready" : "health", { key: null }).then(Boolean, () => false);
  }

  async #call(path, { body, signal, key = this.saved.key } = {}) {
    const request = new AbortController();
    const timer = setTimeout(() => request.abort(new Failure("slow")), 1000 * TIMEOUT_SECONDS);
    signal?.addEventListener("abort", () => request.abort(new Failure("stopped")));
    const headers = key ? { Authorization: bearer(key) } : {};
    if (body) headers["Content-Type"] = "application/json";
    try {
      const options = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) };
      const response = await fetch(new URL(path, this.base), { ...options, signal: request.signal });
      if (!response.ok) throw await failureOf(response);
      return await response.json();
    } catch (error) {
      throw request.signal.reason ?? (error instanceof Failure ? error : this.#unreachable());
    } finally {
      clearTimeout(timer);
    }
  }

  // A browser does not tell a script whether the server is down or has refused its origin.
  #unreachable() {
    if (this.base.origin !== location.origin) {
      console.warn(`segue: if ${this.base} is up, start it with --allow-origin ${location.origin}`);
    }
    return new Failure("gone");
  }
}

async function failureOf(response) {
  const body = await response.json().catch(() => null); // a proxy's error page is no JSON
  const message = body?.error?.message;
  if (response.status === 401) return new Failure("locked");
  if (response.status === 429) {
    const seconds = Number(response.headers.get("Retry-After")) || 1;
    return new Failure("busy", message ?? tr("The server is busy."), seconds);
  }
  if (response.status === 504) return new Failure("slow");
  if (!message) return new Failure("gone");
  return new Failure(response.status === 503 ? "down" : "refused", message);
}

// A header holds bytes, and fetch refuses a character that is none.
function bearer(key) {
  return `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}`;
}
