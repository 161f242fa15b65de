import { classes, element } from "./dom.js";

const SUITS = { C: ["♣", "clubs"], D: ["♦", "diamonds"], H: ["♥", "hearts"], S: ["♠", "spades"] };
const RANKS = { T: "10", J: "jack", Q: "queen", K: "king", A: "ace" };
const AS_TEXT = "\ufe0e"; // keeps phones from drawing a suit as an emoji

export const symbolOf = (suit) => SUITS[suit[0].toUpperCase()][0] + AS_TEXT;
const rankOf = (name) => (name[0] === "T" ? "10" : name[0]);
export const inWords = (text) => text.replace(/\b[2-9TJQKA][CDHS]\b/g, (name) => rankOf(name) + symbolOf(name[1]));

export function card(name, { tag = "span", flags = {}, ...attributes } = {}) {
  const symbol = symbolOf(name[1]);
  return element(
    tag,
    {
      class: classes("card", { red: "DH".includes(name[1]), court: "JQK".includes(name[0]), ...flags }),
      role: tag === "span" && "img",
      "aria-label": `${RANKS[name[0]] ?? name[0]} of ${SUITS[name[1]][1]}`,
      "data-card": name,
      ...attributes,
    },
    element("b", {}, rankOf(name), element("br"), symbol),
    element("i", {}, symbol),
  );
}

export const cardBack = () => element("span", { class: "card back" });
