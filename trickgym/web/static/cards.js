import { classes, element } from "./dom.js";

const SIGNS = { C: "♣", D: "♦", H: "♥", S: "♠" };
const USUAL = { C: "clubs", D: "diamonds", H: "hearts", S: "spades" };
const RANKS = { T: "10", J: "jack", Q: "queen", K: "king", A: "ace" };
const AS_TEXT = "\ufe0e"; // keeps phones from drawing a suit as an emoji

let suits = USUAL; // by letter. A game's own suit has that for its sign.
let jokers = {}; // their names in words
export const useDeck = (scene) => ([suits, jokers] = [{ ...USUAL, ...scene.suits }, scene.jokers]);

const signOf = (letter) => (letter in SIGNS ? SIGNS[letter] + AS_TEXT : letter);
export const symbolOf = (suit) => signOf(Object.keys(suits).find((letter) => suits[letter] === suit));
const rankOf = (name) => name.slice(0, -1).replace("T", "10");
export const inWords = (text) =>
  text
    .replace(/(?<=[a-z0-9])_(?=\w)|(?<=\b[a-z]{2,})(?=\d)/g, " ")
    .replace(/\b[BL]J\b/g, (name) => jokers[name] ?? name)
    .replace(/\b(1?[1-9]|2[0-9]|[A-Z])[CDHS]\b/g, (name) => rankOf(name) + signOf(name.at(-1)));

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
  const symbol = name in jokers ? "★" : signOf(suit);
  const spoken = jokers[name] ?? `${RANKS[rank] ?? rank} of ${suits[suit]}`;
  return element(
    tag,
    {
      class: classes(note ? "card noted" : "card", { red: "DH".includes(suit) || name === "BJ", court: "JQK".includes(rank), ...flags }),
      role: tag === "span" && "img",
      "aria-label": `${spoken}${note ? `, ${note.meaning}` : ""}`,
      "data-card": name,
      ...attributes,
    },
    name in jokers ? element("b", { class: "joker" }, spoken) : element("b", {}, rankOf(name), element("br"), symbol),
    element("i", {}, symbol),
    note && element("u", {}, isSuit(note.tag) ? `as ${symbolOf(note.tag)}` : note.tag),
  );
}

export const cardBack = () => element("span", { class: "card back" });
