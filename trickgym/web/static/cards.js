import { classes, element } from "./dom.js";

const SIGNS = { C: "♣", D: "♦", H: "♥", S: "♠" };
const USUAL = { C: "clubs", D: "diamonds", H: "hearts", S: "spades" };
const RANKS = { T: "10", J: "jack", Q: "queen", K: "king", A: "ace" };
const AS_TEXT = "\ufe0e"; // keeps phones from drawing a suit as an emoji

let suits = USUAL; // by letter. A game's own suit has that for its sign.
export const useSuits = (own) => (suits = { ...USUAL, ...own });

const signOf = (letter) => (letter in SIGNS ? SIGNS[letter] + AS_TEXT : letter);
export const symbolOf = (suit) => signOf(Object.keys(suits).find((letter) => suits[letter] === suit));
const JOKERS = { LJ: "little joker", BJ: "big joker" };
const rankOf = (name) => name.slice(0, -1).replace("T", "10");
export const inWords = (text) =>
  text.replace(/(?<=[a-z0-9])_(?=\w)/g, " ").replace(/\b(1?[1-9]|2[0-9]|[A-Z])[CDHS]\b/g, (name) => rankOf(name) + signOf(name.at(-1)));

export const isSuit = (word) => Object.values(suits).includes(word);

// A token is held and played like a card, for one that lies face down. Its name is a word.
const isToken = (name) => /^[a-z]/.test(name);

export function card(name, { tag = "span", flags = {}, scene = null, ...attributes } = {}) {
  if (isToken(name)) {
    const face = scene?.tokenFace ? inWords(scene.tokenFace) : "";
    return element(tag, { class: classes("card back token", flags), "aria-label": `the ${name} card`, "data-card": name, ...attributes }, element("u", {}, name, element("br"), face));
  }
  const note = scene?.cardNotes[name];
  const [rank, suit] = [name.slice(0, -1), name.at(-1)];
  const symbol = name in JOKERS ? "★" : signOf(suit);
  const spoken = JOKERS[name] ?? `${RANKS[rank] ?? rank} of ${suits[suit]}`;
  return element(
    tag,
    {
      class: classes(note ? "card noted" : "card", { red: "DH".includes(suit) || name === "BJ", court: "JQK".includes(rank), ...flags }),
      role: tag === "span" && "img",
      "aria-label": `${spoken}${note ? `, ${note.meaning}` : ""}`,
      "data-card": name,
      ...attributes,
    },
    element("b", {}, name in JOKERS ? "Jk" : rankOf(name), element("br"), symbol),
    element("i", {}, symbol),
    note && element("u", {}, note.tag),
  );
}

export const cardBack = () => element("span", { class: "card back" });
