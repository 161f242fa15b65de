// What the page says: prompts, news, how a hand was scored, and the standings.

import { inWords } from "./cards.js";
import { element } from "./dom.js";
import { shortName, sides } from "./felt.js";
import { PRIZE } from "./wallet.js";

const PROMPTS = {
  round_one: "Order up the upcard's suit as trump, or pass.",
  round_two: "Name trump.",
  discard: "Tap a card to discard, then Submit.",
  alone: "Will you play alone?",
  defend_alone: "Will you defend alone?",
  pick: "Pick up the blind, or pass.",
  call: "Call a card: whoever holds it is your partner.",
  under: "Tap a card to lay face down for the called suit, then Submit.",
  bury: "Bury two cards, one at a time: tap one, then Submit.",
  crack: "Crack to double the stake, or pass.",
  recrack: "You were cracked. Crack to double the stake again, or pass.",
  bid: "Tap as many cards as you bid, then Submit.",
  play: "Tap a card, then Submit.",
};

export const won = (scene) => !scene.watching && scene.winners.includes(0);

function ending(scene) {
  const leaders = sides(scene).filter((side) => side.score === scene.seats[scene.winners[0]].score);
  const coins = won(scene) ? ` You earn ${PRIZE} coins!` : "";
  if (leaders.length > 1) return `A tie between ${leaders.map((side) => side.name).join(", ").replace(/, ([^,]*)$/, " and $1")}.${coins}`;
  return won(scene) ? `You win, and earn ${PRIZE} coins!` : `${leaders[0].name} won.`;
}

function prompt(scene, quick) {
  if (scene.phase === "crack" && scene.legal.length === 1) return "You are the partner, so you may only pass. Nobody else is told why.";
  if (scene.phase === "call" && scene.legal.includes("together")) return "Together leaves the jack of diamonds as your partner's card.";
  if (scene.phase !== "bid") return quick ? PROMPTS[scene.phase].replace(", then Submit", "") : PROMPTS[scene.phase];
  const hooked = Object.keys(scene.reasons).find((call) => scene.reasons[call].includes("hook"));
  return PROMPTS.bid + (hooked ? ` As dealer you may not bid ${hooked.slice(3)}: the bids would add up to the tricks.` : "");
}

export function news(scene, quick) {
  const name = (seat) => shortName(scene.seats[seat]);
  if (scene.done) return ending(scene);
  if (scene.pause) {
    const taken = scene.winner === null ? "Everyone passed." : `${name(scene.winner)} took the trick.`;
    return scene.pause === "hand" ? `${taken} ${name(0)} scored ${scene.sheet.at(-1)[0]} this hand.` : taken;
  }
  return scene.legal.length ? prompt(scene, quick) : `${name(scene.seats.findIndex((seat) => seat.toAct))} to play…`;
}

function standings(scene) {
  const ranked = sides(scene).sort((a, b) => b.score - a.score);
  const entry = ({ name, score }) => {
    const tied = ranked.filter((side) => side.score === score).length > 1;
    return element("li", {}, element("b", {}, `${ranked.findIndex((side) => side.score === score) + 1}${tied ? " (tie)" : "."}`), ` ${name}: ${score}`);
  };
  return element("ol", { id: "standings", "aria-label": "Standings" }, ranked.map(entry));
}

export const account = (scene) => [scene.done && standings(scene), ...scene.account.map((line) => element("p", {}, inWords(line)))];
