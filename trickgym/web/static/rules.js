// Shows the rules. They use only headings, paragraphs, lists, tables and bold type.

import { ask } from "./api.js";
import { inWords } from "./cards.js";
import { $, element, fill } from "./dom.js";

const inline = (text) => inWords(text.replaceAll("`", "")).split("**").map((part, i) => (i % 2 ? element("b", {}, part) : part));

function block(text) {
  const heading = text.match(/^(#+) (.*)/);
  if (heading) return element(`h${heading[1].length + 1}`, { id: `rules-${heading[2].toLowerCase()}` }, heading[2]);
  if (text.startsWith("- ")) return element("ul", {}, text.split(/^- /m).slice(1).map((item) => element("li", {}, inline(item))));
  if (!text.startsWith("|")) return element("p", {}, inline(text));
  const [head, , ...rows] = text.split("\n").map((line) => line.split("|").slice(1, -1));
  const row = (tag) => (cells) => element("tr", {}, cells.map((cell) => element(tag, {}, inline(cell))));
  return element("table", {}, row("th")(head), rows.map(row("td")));
}

export async function showRules({ game, options = {} }) {
  fill($("#rules article"), (await ask("rules", { game, options })).trim().split(/\r?\n\r?\n/).map(block));
  $("#to-glossary").hidden = !$("#rules-glossary");
  if (!$("#rules").open) $("#rules").showModal();
}
