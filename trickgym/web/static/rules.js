// Shows a rule sheet. The sheets use only headings, paragraphs, numbered lists, tables and code spans.

import { ask } from "./api.js";
import { $, element, fill } from "./dom.js";

const inline = (text) => text.split("`").map((part, i) => (i % 2 ? element("code", {}, part) : part));

function block(text) {
  const heading = text.match(/^(#+) (.*)/);
  if (heading) return element(`h${heading[1].length + 1}`, { id: `rules-${heading[2].toLowerCase()}` }, heading[2]);
  if (/^\d\. /.test(text)) return element("ol", {}, text.split(/^\d\. /m).slice(1).map((item) => element("li", {}, inline(item))));
  if (!text.startsWith("|")) return element("p", {}, inline(text));
  const [head, , ...rows] = text.split("\n").map((line) => line.split("|").slice(1, -1));
  const row = (tag) => (cells) => element("tr", {}, cells.map((cell) => element(tag, {}, inline(cell))));
  return element("table", {}, row("th")(head), rows.map(row("td")));
}

export async function showRules(game) {
  fill($("#rules article"), (await ask(`rules/${game}`)).trim().split(/\r?\n\r?\n/).map(block));
  $("#rules").showModal();
}
