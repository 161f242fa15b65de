// Coins and tokens, kept in this browser. They are read afresh each time, since another tab may spend them.

import { stored } from "./preferences.js";

const OWED = "trickgym.owed";
const KEY = "trickgym.wallet";
const REMEMBERED_WINS = 100;
export const PRIZE = 25;
export const TOKENS = {
  hint: { name: "Hint", price: 5, about: "Which move the expert would make, and what each is worth." },
  peek: { name: "Peek", price: 10, about: "See one other player's cards for the rest of the hand." },
  undo: { name: "Take back", price: 10, about: "Go back to your last choice." },
};

const count = (value) => (Number.isSafeInteger(value) && value > 0 ? value : 0);

export function wallet() {
  const saved = stored(KEY);
  const tokens = Object.fromEntries(Object.keys(TOKENS).map((kind) => [kind, count(saved.tokens?.[kind])]));
  return { format: 1, coins: count(saved.coins), tokens, won: Array.isArray(saved.won) ? saved.won : [] };
}

function change(edit) {
  const now = wallet();
  edit(now);
  localStorage.setItem(KEY, JSON.stringify(now));
}

export const collectPrize = (table) =>
  change((now) => {
    if (now.won.includes(table)) return;
    now.coins += PRIZE;
    now.won = [...now.won, table].slice(-REMEMBERED_WINS);
  });

export const buy = (kind) =>
  change((now) => {
    if (now.coins < TOKENS[kind].price) return;
    now.coins -= TOKENS[kind].price;
    now.tokens[kind] += 1;
  });

// A token is noted as owed before it is used, and spent once the table shows its effect. So a lost reply changes nothing.
export const owe = (kind, { id, version }) => localStorage.setItem(OWED, JSON.stringify({ kind, id, version }));
export const forgive = () => localStorage.removeItem(OWED);

export function settle(scene) {
  const owed = stored(OWED);
  if (!(owed.kind in TOKENS) || owed.id !== scene.id) return;
  forgive();
  const wasUsed = owed.kind === "hint" ? scene.advice && scene.version === owed.version : scene.version > owed.version;
  if (wasUsed) change((now) => (now.tokens[owed.kind] = count(now.tokens[owed.kind] - 1)));
}
