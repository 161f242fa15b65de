// What the page says: prompts, news, how a hand was scored, and the standings.

import { inWords, isSuit, symbolOf } from "./cards.js";
import { capitalised, element } from "./dom.js";
import { sides } from "./felt.js";
import { PRIZE } from "./wallet.js";

export const won = (scene) => !scene.watching && scene.winners.includes(0);

function ending(scene) {
  if (scene.teams === 1) return `Together you scored ${scene.seats[0].score}.`;
  const leaders = sides(scene).filter((side) => side.score === scene.seats[scene.winners[0]].score);
  const coins = won(scene) ? ` You earn ${PRIZE} coins!` : "";
  if (leaders.length > 1) return `A tie between ${leaders.map((side) => side.name).join(", ").replace(/, ([^,]*)$/, " and $1")}.${coins}`;
  return won(scene) ? `You win, and earn ${PRIZE} coins!` : `${leaders[0].name} won.`;
}

// With quick play, one tap plays a card.
function prompt(scene, quick, chosen) {
  const asked = inWords(scene.prompt);
  const { number, to } = scene.wanted;
  const whose = to === null ? "" : ` for ${scene.seats[to].name}`;
  if (number > 1) return `${asked} ${chosen < number ? `Choose ${number - chosen}${chosen ? " more" : ""}${whose}, then Submit.` : `Submit these ${number}${whose}.`}`;
  if (scene.bids.length) return `${asked} Tap that many cards, then Submit.`;
  if (!scene.seats[scene.playsFor].hand.includes(scene.legal[0])) return asked;
  return `${asked} ${whose && `It is${whose}. `}${quick ? "Tap it." : "Tap it, then Submit."}`;
}

export const moveName = (move) => (isSuit(move) ? `${symbolOf(move)} ` : "") + capitalised(inWords(move));

export function news(scene, quick, chosen) {
  const name = (seat) => scene.seats[seat].name;
  if (scene.done) return ending(scene);
  if (scene.pause) {
    const taken = scene.winner === null ? "The hand is over." : `${name(scene.winner)} took the trick.`;
    return scene.pause === "hand" ? `${taken} ${name(0)} scored ${scene.sheet.at(-1)[0]} this hand.` : taken;
  }
  return scene.legal.length ? prompt(scene, quick, chosen) : `${name(scene.seats.findIndex((seat) => seat.toAct))} to play…`;
}

function standings(scene) {
  const ranked = sides(scene).sort((a, b) => (b.score - a.score) * (scene.lowestWins ? -1 : 1));
  const entry = ({ name, score }) => {
    const tied = ranked.filter((side) => side.score === score).length > 1;
    return element("li", {}, element("b", {}, `${ranked.findIndex((side) => side.score === score) + 1}${tied ? " (tie)" : "."}`), ` ${name}: ${score}`);
  };
  return element("ol", { id: "standings", "aria-label": "Standings" }, ranked.map(entry));
}

export const account = (scene) => [scene.done && standings(scene), ...scene.account.map((line) => element("p", {}, inWords(line)))];
