// The server, as the page sees it.

export const GONE = "The server cannot be reached.";

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Streams a reply: `onText` gets the text so far, and the result is the structured reply. */
export async function complete(messages, { key, signal, onText }) {
  const response = await fetch("v1/chat/completions", {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(key && { Authorization: bearer(key) }) },
    body: JSON.stringify({ model: "segue", messages, stream: true }),
    signal,
  });
  if (!response.ok) {
    const body = await response.json().catch(() => null); // a proxy's error page is no JSON
    throw new Refusal(response.status, body?.error?.message ?? GONE);
  }
  let text = "";
  let reply;
  for await (const event of events(response.body)) {
    onText((text += event.choices[0].delta.content ?? ""));
    reply = event.segue ?? reply;
  }
  if (!reply) throw new Error("The stream was cut short.");
  return reply;
}

export async function isAlive() {
  const options = { cache: "no-store", signal: AbortSignal.timeout(10_000) };
  return fetch("health", options).then((response) => response.ok, () => false);
}

// A header holds bytes, and fetch refuses a character that is none.
function bearer(key) {
  return `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}`;
}

async function* events(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (unfinished + read.value).split("\n");
    unfinished = lines.pop();
    for (const line of lines) {
      if (line.startsWith("data: {")) yield JSON.parse(line.slice("data: ".length));
    }
  }
}
