// The flow of a game: what the person can do now, and when the agents move.

import { ask } from "./api.js";
import { card, inWords, symbolOf } from "./cards.js";
import { $, capitalised, classes, element, fill } from "./dom.js";
import { drawTable, shortName } from "./felt.js";
import { showRules } from "./rules.js";
import { prepareSetup } from "./setup.js";
import { drawShop } from "./shop.js";
import { PRIZE, TOKENS, collectPrize, spend, wallet } from "./wallet.js";

const TABLE_KEY = "trickgym.table";
const PACE = Number(new URLSearchParams(location.search).get("pace") ?? 600); // milliseconds between moves
const PROMPTS = {
  round_one: "Order up the upcard's suit as trump, or pass.",
  round_two: "Name trump.",
  discard: "Tap a card to discard, then Submit.",
  alone: "Will you play alone?",
  defend_alone: "Will you defend alone?",
  pick: "Pick up the blind, or pass.",
  bury: "Bury two cards, one at a time: tap one, then Submit.",
  bid: "Tap as many cards as you bid, then Submit.",
  play: "Tap a card, then Submit.",
};

let scene = null;
let selected = new Set();
let fault = null; // { card, text }
let choosingPeek = false;
let busy = false;
let timer = null;

const myTurn = () => scene.legal.length > 0;
const bidding = () => myTurn() && scene.phase === "bid";
const wantsCard = () => myTurn() && /^[^a-z]/.test(scene.legal[0]);
const lastCard = () => wantsCard() && scene.seats[0].held === 1;
const won = () => !scene.watching && scene.winners.includes(0);
const sentence = (text) => `${capitalised(inWords(text))}.`;

function show(next) {
  if (next.id !== scene?.id || next.version !== scene.version) selected = new Set();
  [scene, fault, choosingPeek] = [next, null, false];
  localStorage.setItem(TABLE_KEY, scene.id);
  if (won()) collectPrize(scene.id);
  draw();
  clearTimeout(timer);
  if (lastCard()) timer = setTimeout(() => send("move", { action: scene.legal[0] }), PACE);
  else if (!myTurn() && !scene.done && (!scene.pause || scene.watching)) {
    timer = setTimeout(() => send("advance"), scene.pause ? 3 * PACE : PACE);
  }
}

async function send(verb, details = {}) {
  if (busy) return;
  busy = true;
  const { id, version } = scene;
  try {
    const next = await ask(`tables/${id}/${verb}`, { version, ...details });
    if (verb in TOKENS) spend(verb);
    if (scene.id === id) show(next);
  } catch (error) {
    if (error.status === 409) show(await ask(`tables/${id}`));
    else complain(error.message);
  } finally {
    busy = false;
  }
  if (scene.id !== id) show(scene); // a new game began meanwhile, and its first move found us busy
}

function complain(text, name = null) {
  fault = { card: name, text: sentence(text.replace(/[.?]$/, "")) };
  draw();
}

function tap(name) {
  if (!bidding() && !wantsCard()) return complain(myTurn() ? "make your call first" : "it is not your turn");
  if (name in scene.reasons) return complain(scene.reasons[name], name);
  const was = selected.delete(name);
  if (!bidding()) selected.clear();
  if (!was) selected.add(name);
  fault = null;
  draw();
}

function submit() {
  const action = bidding() ? `bid${selected.size}` : [...selected][0];
  if (action in scene.reasons) complain(`you cannot bid ${selected.size}, by ${scene.reasons[action]}`);
  else if (action) send("move", { action });
}

function news() {
  const name = (seat) => shortName(scene.seats[seat]);
  if (scene.done) return won() ? `You win, and earn ${PRIZE} coins!` : `${scene.winners.map(name).join(" and ")} won.`;
  if (scene.pause) {
    const taken = scene.winner === null ? "Everyone passed." : `${name(scene.winner)} took the trick.`;
    const points = scene.sheet.at(-1)?.[0];
    return scene.pause === "hand" ? `${taken} ${name(0)} scored ${points} this hand.` : taken;
  }
  if (!myTurn()) return `${name(scene.seats.findIndex((seat) => seat.toAct))} is thinking…`;
  const hooked = bidding() && Object.keys(scene.reasons).find((call) => scene.reasons[call].includes("hook"));
  const warning = hooked ? ` As dealer you may not bid ${hooked.slice(3)}: the bids would add up to the tricks.` : "";
  return lastCard() ? "Your last card." : PROMPTS[scene.phase] + warning;
}

function hintFor(action) {
  const hint = scene.hints?.find((one) => one.action === action);
  if (!hint) return null;
  const best = hint.value === Math.max(...scene.hints.map((one) => one.value));
  const label = `${best ? "★" : ""}${hint.value >= 0 ? "+" : ""}${hint.value.toFixed(1 + (scene.game !== "scrunch"))}`;
  return element("span", { class: classes("hint", { best }), title: `± ${hint.error.toFixed(2)}` }, label);
}

const button = (key, label, onclick, attributes = {}) => element("button", { "data-key": key, onclick, ...attributes }, label);

function controls() {
  const link = (verb, label, attributes) => element("a", { class: "button", href: `api/tables/${scene.id}/${verb}`, ...attributes }, label);
  const primary = { class: "primary" };
  if (scene.done) {
    const again = button("again", "New game", () => $("#setup").showModal(), primary);
    return [again, link("record", "Download record", { download: true }), link("review", "Open review", { target: "_blank" })];
  }
  if (scene.pause) return [button("next", "Next", () => send("advance"), primary)];
  if (bidding()) {
    const hints = (scene.hints ?? []).map(({ action }) => element("span", { class: "bid-hint" }, `${action.slice(3)}: `, hintFor(action)));
    return [button("submit", `Submit: bid ${selected.size}`, submit, primary), hints].flat();
  }
  if (wantsCard()) return lastCard() ? [] : [button("submit", "Submit", submit, { ...primary, disabled: !selected.size })];
  const label = (call) => (scene.phase === "round_two" && call !== "pass" ? `${symbolOf(call)} ` : "") + capitalised(call);
  return scene.legal.map((action) => button(action, [label(action), hintFor(action)], () => send("move", { action }), primary));
}

function cheats() {
  if (scene.watching || scene.done) return [];
  const hidden = scene.seats.flatMap((seat, number) => (seat.hand ? [] : [number]));
  const togglePeek = () => ((choosingPeek = !choosingPeek), draw());
  if (choosingPeek) {
    const peekAt = (seat) => button(`peek-${seat}`, shortName(scene.seats[seat]), () => send("peek", { seat }));
    return [...hidden.map(peekAt), button("peek", "Cancel", togglePeek)];
  }
  const settled = myTurn() || scene.pause;
  const usable = { hint: myTurn() && !scene.hints, peek: settled && hidden.length && scene.pause !== "hand", undo: settled && scene.canUndo };
  return Object.entries(wallet().tokens).map(([kind, count]) => {
    const use = !count ? () => $("#shop").showModal() : kind === "peek" ? togglePeek : () => send(kind);
    return button(kind, `${TOKENS[kind].name} × ${count}`, use, { disabled: !usable[kind] });
  });
}

function draw() {
  const focused = document.activeElement?.dataset.key;
  drawShop(draw);
  if (scene) {
    $("#title").textContent = capitalised(scene.game);
    drawTable(scene);
    $("#message").textContent = fault?.text ?? news();
    $("#message").className = fault ? "error" : "";
    const held = (name) => {
      const flags = { selected: selected.has(name), barred: name in scene.reasons, blink: fault?.card === name };
      const node = card(name, { tag: "button", flags, "data-key": name, "aria-pressed": `${selected.has(name)}`, onclick: () => tap(name) });
      node.append(hintFor(name) ?? "");
      return element("span", {}, node);
    };
    fill($("#hand"), scene.seats[0].hand.map(held));
    fill($("#controls"), controls());
    fill($("#cheats"), cheats());
    document.body.dataset.version = scene.version;
  }
  // Drawing replaces the buttons, so put the keyboard back where it was, or on the likeliest next step.
  const same = focused && $(`[data-key="${focused}"]:enabled`);
  const next = scene && !$("dialog[open]") && (bidding() || wantsCard() ? $("#hand .card:not(.barred)") : $("#controls button"));
  (same && (myTurnOrDialog() || !next) ? same : next || null)?.focus({ preventScroll: true });
}

const myTurnOrDialog = () => $("dialog[open]") || (scene && (bidding() || wantsCard()));

$("#hand").addEventListener("keydown", (event) => {
  const step = { ArrowLeft: "previousElementSibling", ArrowRight: "nextElementSibling" }[event.key];
  if (step) event.target.parentElement[step]?.firstChild.focus();
  if (event.key === "Enter" && (bidding() || selected.has(event.target.dataset.card))) {
    event.preventDefault();
    submit();
  }
});

const menu = await ask("menu");
prepareSetup(menu, async (wanted) => {
  const first = await ask("tables", wanted);
  $("#setup").close();
  show(first);
});
$("#open-setup").onclick = () => $("#setup").showModal();
$("#open-shop").onclick = () => (draw(), $("#shop").showModal());
$("#open-rules").onclick = () => showRules(scene?.game ?? menu.game);
$("#to-glossary").onclick = () => $("#rules-glossary").scrollIntoView();
for (const closer of document.querySelectorAll("[data-close]")) closer.onclick = () => closer.closest("dialog").close();
draw();

const saved = localStorage.getItem(TABLE_KEY);
const resumed = saved && (await ask(`tables/${saved}`).catch(() => null));
if (resumed) show(resumed);
else $("#setup").showModal();
