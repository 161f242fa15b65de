// Coins and tokens, kept in this browser. They are read afresh each time, since another tab may spend them.

const KEY = "trickgym.wallet";
const REMEMBERED_WINS = 100;
export const PRIZE = 25;
export const TOKENS = {
  hint: { name: "Hint", price: 5, about: "The expert's value for each of your moves." },
  peek: { name: "Peek", price: 10, about: "See one other player's cards for the rest of the hand." },
  undo: { name: "Take back", price: 10, about: "Go back to your last choice." },
};

const count = (value) => (Number.isSafeInteger(value) && value > 0 ? value : 0);

export function wallet() {
  let saved = {};
  try {
    saved = JSON.parse(localStorage.getItem(KEY)) ?? {};
  } catch {
    // A damaged wallet is an empty one.
  }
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

export const spend = (kind) => change((now) => (now.tokens[kind] = count(now.tokens[kind] - 1)));
