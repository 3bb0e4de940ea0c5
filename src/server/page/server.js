// Requests to Lodestone. A question may rightly take minutes, so a server that
// hangs is found by asking /livez meanwhile.

export const PROBE_INTERVAL_MS = 1000;
const PROBE_TIMEOUT_MS = 4000;
// The server gives up on a question after two minutes, and others may be ahead of it.
const MAX_WAIT_MS = 300_000;

// A failure that says nothing about the question, so that asking again may help.
export class Unavailable extends Error {
  constructor(message, {isNotReady = false, isAway = false} = {}) {
    super(message);
    Object.assign(this, {isNotReady, isAway});
  }
}

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const silence = (hangs) => new Unavailable(hangs ?
    "Lodestone does not answer. It may be paused or overloaded." :
    "Lodestone cannot be reached. It may have stopped, or the port-forward may have closed.", {isAway: true});

// Gives the error, if Lodestone is not there.
export const probe = () => fetch("livez", {signal: AbortSignal.timeout(PROBE_TIMEOUT_MS)})
    .then(() => undefined, ({name}) => silence(name === "TimeoutError"));

// Returns when `request` has ended, and ends it if the server seems to hang. A large reply on a
// slow link can hold up the probe, so `received`, which counts its bytes, is a sign of life too.
async function watch(request, received) {
  const began = Date.now();
  for (await pause(PROBE_INTERVAL_MS); !request.signal.aborted; await pause(PROBE_INTERVAL_MS)) {
    const before = received();
    const isAlive = !(await probe()) || received() > before;
    if (!isAlive || Date.now() - began > MAX_WAIT_MS) request.abort();
  }
}

// With a `body`, the request is a POST. Aborting `signal` makes the server stop work on it.
export async function ask(path, body, signal) {
  const request = new AbortController();
  signal?.addEventListener("abort", () => request.abort());
  let bytes = 0;
  const counter = new TransformStream({transform(chunk, stream) {
    bytes += chunk.length;
    stream.enqueue(chunk);
  }});
  watch(request, () => bytes);
  let response, text;
  try {
    response = await fetch(path, {method: body === undefined ? "GET" : "POST", body, signal: request.signal});
    text = await new Response(response.body.pipeThrough(counter)).text();
  } catch {
    throw silence(request.signal.aborted);
  } finally {
    request.abort();
  }
  if (response.ok) return JSON.parse(text);
  const cause = text.replace(/^lodestone: /, "").trim();
  if (response.status === 503) throw new Unavailable(`Lodestone is not ready: ${cause}`, {isNotReady: true});
  if (response.status === 429) throw new Unavailable(cause);
  throw response.status > 500 ? new Unavailable(`A proxy answered ${response.status}.`) : new Error(cause);
}
