// The flow of a game: what the person can do now, and when the agents move.

import { advice, isBest } from "./advice.js";
import { ask } from "./api.js";
import { callButtons } from "./calls.js";
import { card, inWords, useDeck } from "./cards.js";
import { $, capitalised, element, fill } from "./dom.js";
import { drawTable } from "./felt.js";
import { guardGestures } from "./gestures.js";
import { preferences, remember } from "./preferences.js";
import { showRules } from "./rules.js";
import { prepareSetup } from "./setup.js";
import { drawShop } from "./shop.js";
import { TOKENS, collectPrize, forgive, owe, settle, wallet } from "./wallet.js";
import { account, news, won } from "./words.js";

const TABLE_KEY = "trickgym.table";
const PACE = Number(new URLSearchParams(location.search).get("pace") ?? 600); // milliseconds between moves
const AGAIN = 2000; // before asking a silent server again
const SPEEDS = [0.5, 1, 2, 4];
const PAUSES = { trick: 3, hand: 8 }; // in moves, when they pass by themselves
const ASIDE = 0.25; // and a question during the play
const SECOND = "'"; // ends the key of the second of two twins

let menu = null;
let scene = null;
let selected = new Set();
let fault = null; // { card, text }
let failure = null; // { text, retry }: a request that did not get through
let choosingPeek = false;
let busy = false;
let timer = null;

const quick = () => preferences().quick === true;
const speed = () => (scene.watching && SPEEDS.includes(preferences().speed) ? preferences().speed : 1);
const held = () => preferences().paused === scene.id; // by the watcher
const myTurn = () => scene.legal.length > 0;
const bidding = () => myTurn() && scene.bids.length > 0;
const hand = () => scene.seats[scene.playsFor].hand;
const wantsCard = () => myTurn() && hand().includes(scene.legal[0]);
const several = () => scene.wanted.number > 1;
const oneTap = () => quick() && !several();
const lastCard = () => wantsCard() && hand().length === 1;
const hasNothingToSay = () => scene.isAside && scene.legal.length === 1;
const nameOf = (key) => key.replace(SECOND, "");
const clearsItself = () => scene.watching || (quick() && scene.pause === "trick");
const sentence = (text) => `${capitalised(inWords(text.replace(/[.?]$/, "")))}${text.endsWith("?") ? "?" : "."}`;

function show(next) {
  if (next.id !== scene?.id || next.moves !== scene.moves) selected = new Set();
  [scene, fault, failure, choosingPeek] = [next, null, null, false];
  localStorage.setItem(TABLE_KEY, scene.id);
  useDeck(scene);
  settle(scene);
  if (won(scene)) collectPrize(scene.id);
  draw();
  clearTimeout(timer);
  const pace = PACE * (PAUSES[scene.pause] ?? (scene.isAside ? ASIDE : 1));
  if (lastCard() || hasNothingToSay()) timer = setTimeout(() => send("move", { action: scene.legal[0] }), pace);
  else if (!myTurn() && !scene.done && !held() && (!scene.pause || clearsItself())) {
    timer = setTimeout(() => send("advance"), pace / speed());
  }
}

// Run a request. If it fails, say so and offer it again; a table that is gone can only be replaced.
async function attempt(request) {
  try {
    await request();
    if (failure) scene ? show(scene) : ((failure = null), draw()); // the agents may have been waiting to move
  } catch (error) {
    const failed = (failure = { text: sentence(error.message), retry: error.status !== 404 && (() => attempt(request)) });
    if (error.silent) setTimeout(() => failure === failed && failed.retry(), AGAIN);
    draw();
  }
}

// A request names the version that it acts on, so sending it twice is harmless.
async function send(verb, details = {}) {
  if (busy || failure) return;
  busy = true;
  const asked = scene;
  const post = async () => {
    const answer = (next) => scene.id === asked.id && show(next);
    try {
      answer(await ask(`tables/${asked.id}/${verb}`, { version: asked.version, ...details }));
    } catch (error) {
      if (error.status === 409 && !failure) forgive(); // another page moved first
      if (error.status === 409) answer(await ask(`tables/${asked.id}`));
      else if (error.status === 400 && verb !== "advance") forgive(), complain(error.message);
      else throw error;
    }
  };
  if (verb in TOKENS) owe(verb, asked);
  await attempt(post);
  busy = false;
  if (scene.id !== asked.id) show(scene); // a new game began meanwhile, and its first move found us busy
}

function complain(text, name = null) {
  fault = { card: name, text: sentence(text) };
  draw();
}

function tap(key) {
  const name = nameOf(key);
  if (!bidding() && !wantsCard()) return complain(myTurn() ? "make your call first" : "it is not your turn");
  if (name in scene.reasons) return complain(scene.reasons[name], name);
  if (oneTap() && wantsCard()) return send("move", { action: name });
  const was = selected.delete(key);
  if (several() && selected.size === scene.wanted.number) return complain(`you have chosen ${selected.size}; tap one of those to put it back`);
  if (!bidding() && !several()) selected.clear();
  if (!was) selected.add(key);
  fault = null;
  draw();
}

function submit() {
  const action = bidding() ? scene.bids[selected.size] : [...selected].map(nameOf).join(" ");
  if (action in scene.reasons) complain(`you cannot bid ${selected.size}, by ${scene.reasons[action]}`);
  else if (action) send("move", { action });
}

const button = (key, label, onclick, attributes = {}) => element("button", { "data-key": key, onclick, ...attributes }, label);

function watchControls() {
  const hold = (now) => (remember({ paused: now && scene.id }), show(scene));
  const faster = () => (remember({ speed: SPEEDS[(SPEEDS.indexOf(speed()) + 1) % SPEEDS.length] }), show(scene));
  return [
    button("pause", held() ? "Play" : "Pause", () => hold(!held()), { class: "primary" }),
    button("step", "Step", () => (hold(true), send("advance"))),
    button("speed", `Speed ×${speed()}`, faster),
  ];
}

function controls() {
  const link = (verb, label, attributes) => element("a", { class: "button", href: `api/tables/${scene.id}/${verb}`, ...attributes }, label);
  const primary = { class: "primary" };
  const again = button("again", "New game", () => $("#setup").showModal(), primary);
  if (failure) return [failure.retry ? button("retry", "Try again", failure.retry, primary) : again];
  if (!scene) return [];
  if (scene.done) return [again, link("record", "Download record", { download: true }), link("review", "Open review", { target: "_blank" })];
  if (scene.watching) return watchControls();
  if (scene.pause) return [button("next", "Next", () => send("advance"), primary)];
  if (hasNothingToSay()) return [];
  if (bidding()) return [button("submit", `Submit: bid ${selected.size}`, submit, primary)];
  const label = several() ? `Submit ${selected.size} of ${scene.wanted.number}` : "Submit";
  if (wantsCard()) return lastCard() || oneTap() ? [] : [button("submit", label, submit, { ...primary, disabled: !selected.size })];
  return callButtons(scene, (call) => send("move", { action: call }));
}

function cheats() {
  if (!scene || scene.watching || scene.done || failure) return [];
  const hidden = scene.seats.flatMap((seat, number) => (seat.hand ? [] : [number]));
  const togglePeek = () => ((choosingPeek = !choosingPeek), draw());
  // The seats open above the tokens, which stay put. So a second tap on Peek, however slow, only closes them.
  const peekAt = (seat) => button(`peek-${seat}`, scene.seats[seat].name, () => send("peek", { seat }));
  const seats = choosingPeek && element("div", { id: "peek-at", role: "group", "aria-label": "Whose cards" }, "Peek at", hidden.map(peekAt));
  const settled = myTurn() || scene.pause;
  const usable = { hint: scene.legal.length > 1 && !scene.advice, peek: settled && hidden.length && scene.pause !== "hand", undo: settled && scene.canUndo };
  const tokens = Object.entries(wallet().tokens).map(([kind, count]) => {
    const use = !count ? () => $("#shop").showModal() : kind === "peek" ? togglePeek : () => send(kind);
    return button(kind, `${TOKENS[kind].name} × ${count}`, use, { disabled: !usable[kind] });
  });
  return [...tokens, seats];
}

function draw() {
  const focused = document.activeElement?.dataset.key;
  drawShop(draw);
  if (scene) {
    $("#title").textContent = capitalised(scene.game);
    drawTable(scene);
    const inHand = (name, place, cards) => {
      const key = cards.indexOf(name) < place ? name + SECOND : name;
      const flags = { selected: selected.has(key), barred: name in scene.reasons, blink: fault?.card === name };
      const node = card(name, { tag: "button", scene, flags, "data-key": key, "aria-pressed": `${selected.has(key)}`, onclick: () => tap(key) });
      if (isBest(scene, name)) node.append(element("span", { class: "star" }, "★"));
      return element("span", {}, node);
    };
    fill($("#hand"), hand().map(inHand));
    fill($("#advice"), advice(scene));
    fill($("#account"), account(scene));
    document.body.dataset.version = scene.version;
  }
  $("#message").textContent = (failure ?? fault)?.text ?? (!scene ? "" : lastCard() ? "Your last card." : hasNothingToSay() ? "" : news(scene, quick(), selected.size));
  $("#message").className = failure || fault ? "error" : "";
  fill($("#controls"), controls());
  $("#controls").classList.toggle("scrolls", $("#controls").scrollHeight > $("#controls").clientHeight + 1);
  fill($("#cheats"), cheats());
  // Drawing replaces the buttons, so put the keyboard back where it was, or on the likeliest next step.
  const same = focused && $(`[data-key="${focused}"]:enabled`);
  const next = scene && !$("dialog[open]") && (bidding() || wantsCard() ? $("#hand .card:not(.barred)") : $("#controls button"));
  (same && (myTurnOrDialog() || !next) ? same : next || null)?.focus({ preventScroll: true });
}

const myTurnOrDialog = () => $("dialog[open]") || (scene && (scene.watching || bidding() || wantsCard()));

$("#hand").addEventListener("keydown", (event) => {
  const step = { ArrowLeft: "previousElementSibling", ArrowRight: "nextElementSibling" }[event.key];
  if (step) event.target.parentElement[step]?.firstChild.focus();
  if (event.key === "Enter" && (bidding() ? selected.size : several() ? selected.size === scene.wanted.number : selected.has(event.target.dataset.key))) {
    event.preventDefault();
    submit();
  }
});

guardGestures(document.body, () => [scene?.id, scene?.version, choosingPeek, $("dialog[open]")?.id, wallet().coins].join());
$("#open-setup").onclick = () => $("#setup").showModal();
$("#open-shop").onclick = () => (draw(), $("#shop").showModal());
$("#open-rules").onclick = () => attempt(async () => showRules(scene ?? menu ?? (await ask("menu"))));
$("#to-glossary").onclick = () => $("#rules-glossary")?.scrollIntoView();
for (const closer of document.querySelectorAll("[data-close]")) closer.onclick = () => closer.closest("dialog").close();
draw();

await attempt(async () => {
  menu = await ask("menu");
  await prepareSetup(menu, async (wanted, onceDealt) => {
    const first = await ask("tables", wanted);
    onceDealt();
    $("#setup").close();
    show(first);
  });
  const saved = localStorage.getItem(TABLE_KEY);
  if (saved) return show(await ask(`tables/${saved}`));
  $("#setup").showModal();
});
