import { classes, element } from "./dom.js";

const SUITS = { C: ["♣", "clubs"], D: ["♦", "diamonds"], H: ["♥", "hearts"], S: ["♠", "spades"] };
const RANKS = { T: "10", J: "jack", Q: "queen", K: "king", A: "ace" };
const AS_TEXT = "\ufe0e"; // keeps phones from drawing a suit as an emoji

export const symbolOf = (suit) => SUITS[suit[0].toUpperCase()][0] + AS_TEXT;
const rankOf = (name) => (name[0] === "T" ? "10" : name[0]);
export const inWords = (text) => text.replace("call_", "call ").replace(/\b[2-9TJQKA][CDHS]\b/g, (name) => rankOf(name) + symbolOf(name[1]));

export const isSuit = (word) => Object.values(SUITS).some(([, name]) => name === word);

// A token is held and played like a card, for one that lies face down. Its name is a word.
const isToken = (name) => /^[a-z]/.test(name);

export function card(name, { tag = "span", flags = {}, scene = null, ...attributes } = {}) {
  if (isToken(name)) {
    const face = scene?.tokenFace ? inWords(scene.tokenFace) : "";
    return element(tag, { class: classes("card back token", flags), "aria-label": `the ${name} card`, "data-card": name, ...attributes }, element("u", {}, name, element("br"), face));
  }
  const note = scene?.cardNotes[name];
  const symbol = symbolOf(name[1]);
  return element(
    tag,
    {
      class: classes(note ? `card ${note.kind}` : "card", { red: "DH".includes(name[1]), court: "JQK".includes(name[0]), ...flags }),
      role: tag === "span" && "img",
      "aria-label": `${RANKS[name[0]] ?? name[0]} of ${SUITS[name[1]][1]}${note ? `, ${note.meaning}` : ""}`,
      "data-card": name,
      ...attributes,
    },
    element("b", {}, rankOf(name), element("br"), symbol),
    element("i", {}, symbol),
    note && element("u", {}, note.tag),
  );
}

export const cardBack = () => element("span", { class: "card back" });
