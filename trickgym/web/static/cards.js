import { classes, element } from "./dom.js";

const SUITS = { C: ["♣", "clubs"], D: ["♦", "diamonds"], H: ["♥", "hearts"], S: ["♠", "spades"] };
const RANKS = { T: "10", J: "jack", Q: "queen", K: "king", A: "ace" };
const AS_TEXT = "\ufe0e"; // keeps phones from drawing a suit as an emoji

export const symbolOf = (suit) => SUITS[suit[0].toUpperCase()][0] + AS_TEXT;
const rankOf = (name) => (name[0] === "T" ? "10" : name[0]);
export const inWords = (text) => text.replace("call_", "call ").replace(/\b[2-9TJQKA][CDHS]\b/g, (name) => rankOf(name) + symbolOf(name[1]));

// In Euchre, the other jack of trump's colour is a trump too.
export const leftBower = (scene) => scene.game === "euchre" && scene.trump && `J${"SHDC"["cdhs".indexOf(scene.trump[0])]}`;

export function card(name, { tag = "span", flags = {}, scene = null, ...attributes } = {}) {
  if (name === "under") {
    const face = scene?.under ? inWords(scene.under) : "";
    return element(tag, { class: classes("card back under", flags), "aria-label": "the under card", "data-card": name, ...attributes }, element("u", {}, "under", element("br"), face));
  }
  const bower = scene && name === leftBower(scene);
  const symbol = symbolOf(name[1]);
  return element(
    tag,
    {
      class: classes("card", { red: "DH".includes(name[1]), court: "JQK".includes(name[0]), bower, ...flags }),
      role: tag === "span" && "img",
      "aria-label": `${RANKS[name[0]] ?? name[0]} of ${SUITS[name[1]][1]}${bower ? ", the left bower, which is trump" : ""}`,
      "data-card": name,
      ...attributes,
    },
    element("b", {}, rankOf(name), element("br"), symbol),
    element("i", {}, symbol),
    bower && element("u", {}, "trump"),
  );
}

export const cardBack = () => element("span", { class: "card back" });
