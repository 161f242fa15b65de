// A hint: the best move, those too close to it to call, and what each is worth.

import { classes, element } from "./dom.js";
import { moveName } from "./words.js";

const MOST_SHOWN = 8;

export const isBest = (scene, move) => scene.advice?.best === move;

export function advice(scene) {
  if (!scene.advice) return [];
  const { best, close, decimals, forTheMatch } = scene.advice;
  const moves = [...scene.hints].sort((a, b) => b.value - a.value);
  const entry = ({ action, value }) => {
    const flags = { best: action === best, close: close.includes(action) };
    const points = `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(decimals)}`;
    return element("li", { class: classes("hint", flags) }, `${flags.best ? "★ " : flags.close ? "≈ " : ""}${moveName(action)}: ${points}`);
  };
  const verdict = `★ ${moveName(best)} ${close.length ? "looks best, but each move marked ≈ is too close to call" : "is best"}.`;
  const unit = `Each number is the points that you gain on your opponents in this hand, on average${forTheMatch ? ", weighed by the match score" : ""}.`;
  const more = moves.length > MOST_SHOWN && element("li", { class: "hint" }, `${moves.length - MOST_SHOWN} more, none better`);
  return [element("p", {}, `${verdict} ${unit}`), element("ol", {}, moves.slice(0, MOST_SHOWN).map(entry), more)];
}
