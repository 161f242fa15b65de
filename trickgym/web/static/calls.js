// The buttons for calls. A long auction is a grid, with a row for each level and a column for each strain.

import { isBest } from "./advice.js";
import { inWords, isSuit, symbolOf } from "./cards.js";
import { classes, element } from "./dom.js";
import { moveName } from "./words.js";

const LONG = 12;
const parts = (call) => call.match(/^bid(\d+)_(\w+)$/)?.slice(1);

export function callButtons(scene, choose) {
  const button = (call, label, attributes = {}) => {
    const note = call in scene.callNotes && element("small", {}, inWords(scene.callNotes[call]));
    return element("button", { "data-key": call, class: "primary", onclick: () => choose(call), ...attributes }, isBest(scene, call) && "★ ", label, note);
  };
  const bids = scene.legal.length > LONG ? scene.legal.filter(parts) : [];
  const others = scene.legal.filter((call) => !bids.includes(call)).map((call) => button(call, moveName(call)));
  if (!bids.length) return others;

  const levels = [...new Set(bids.map((call) => parts(call)[0]))];
  const strains = [...new Set(bids.map((call) => parts(call)[1]).reverse())].reverse(); // as at the top level, which has all
  const cell = (call) => {
    const [level, strain] = parts(call);
    const sign = isSuit(strain) ? symbolOf(strain) : strain.replace(/(\w)[^_]*_?/g, "$1").toUpperCase();
    return button(call, level + sign, {
      class: classes("primary", { red: ["hearts", "diamonds"].includes(strain) }),
      style: `grid-area: ${levels.indexOf(level) + 1} / ${strains.indexOf(strain) + 1}`,
      "aria-label": moveName(call),
    });
  };
  return [element("div", { id: "calls" }, others), element("div", { id: "bids" }, bids.map(cell))];
}
