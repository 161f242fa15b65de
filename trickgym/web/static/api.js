// Requests. The server may be busy for a while, as when it compiles, so a slow one is given up only if pings go unanswered too.

const SLOW = 1000; // milliseconds, as are the rest
const BETWEEN_PINGS = 3000;
const FOR_A_PING = 10000;
const FOR_A_REQUEST = 60000;
const WAITING = "Waiting for the server…";
const COMPILING = "Compiling for this machine. It takes a few seconds, and only the first time…";
let slow = 0; // requests

const signs = () => document.querySelectorAll("#waiting, #setup-waiting");

function showWaiting(change) {
  for (const sign of signs()) {
    if (!slow) sign.textContent = WAITING;
    sign.hidden = slow + change === 0;
  }
  slow += change;
}

async function ping() {
  const response = await fetch("api/ping", { signal: AbortSignal.timeout(FOR_A_PING) });
  if (response.ok && (await response.json()).compiling) for (const sign of signs()) sign.textContent = COMPILING;
}

async function answerTo(path, request) {
  const response = await fetch(`api/${path}`, request);
  const isJson = response.headers.get("content-type")?.includes("json");
  return [response, await (isJson ? response.json() : response.text())];
}

export async function ask(path, body) {
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const request = new AbortController();
  const giveUp = () => request.abort();
  let isSlow = false;
  const timers = [
    setTimeout(() => ((isSlow = true), showWaiting(1), ping().catch(() => {})), SLOW),
    setInterval(() => ping().catch(giveUp), BETWEEN_PINGS),
    setTimeout(giveUp, FOR_A_REQUEST),
  ];
  const [response, answer] = await answerTo(path, { ...(body && post), signal: request.signal })
    .catch(() => {
      throw Object.assign(new Error("The server is not answering. Is trickgym play still running?"), { silent: true });
    })
    .finally(() => {
      timers.forEach(clearTimeout);
      if (isSlow) showWaiting(-1);
    });
  if (!response.ok) throw Object.assign(new Error(answer.error ?? response.statusText), { status: response.status });
  return answer;
}
