// Drawing the table, the last trick and the score sheet from the server's scene.

import { card, cardBack, inWords, symbolOf } from "./cards.js";
import { $, classes, element, fill } from "./dom.js";

export const shortName = (seat) => seat.name.replace(/ \(.*/s, "");

function around(scene, seat) {
  const angle = (2 * Math.PI * seat) / scene.seats.length;
  return `--x: ${-Math.sin(angle).toFixed(3)}; --y: ${Math.cos(angle).toFixed(3)}`;
}

function place(scene, seat, number) {
  const said = scene.phase === "play" || scene.phase === "over" || scene.game === "scrunch" ? [] : seat.calls.slice(-1);
  const tags = new Set([...seat.roles, ...said]);
  const cards = seat.hand?.map((name) => card(name)) ?? Array.from({ length: seat.held }, cardBack);
  const flags = { dealer: seat.dealer, "to-act": seat.toAct, blink: scene.winner === number };
  return element(
    "div",
    { class: classes("seat", flags), style: around(scene, number), "data-seat": number },
    number > 0 && element("div", { class: classes("fan", { open: seat.hand }), "aria-label": `${seat.held} cards` }, cards),
    element("div", { class: "name", title: seat.name }, seat.toAct && "▸ ", shortName(seat)),
    element("div", { class: "standing" }, `${seat.tricks} ${seat.tricks === 1 ? "trick" : "tricks"} · score ${seat.score}`),
    element(
      "div",
      { class: "tags" },
      seat.dealer && element("span", { class: "chip" }, "dealer"),
      [...tags].map((tag) => element("span", {}, tag)),
    ),
    seat.madeBid && element("div", { class: "bubble" }, "I made mine!"),
  );
}

function corner(scene) {
  const facts = scene.facts.filter((fact) => !fact.startsWith("trump")).map(inWords);
  if (scene.putAway.length) facts.push(`you put away ${inWords(scene.putAway.join(" "))}`);
  const trump = scene.game === "sheepshead" ? `Q, J, ${symbolOf("D")}` : scene.trump && symbolOf(scene.trump);
  const red = ["hearts", "diamonds"].includes(scene.trump);
  return [
    trump && element("div", { id: "trump", class: classes("", { red }), title: scene.trump }, element("small", {}, "Trump"), trump),
    element("div", { id: "facts" }, [`Hand ${scene.hand}`, ...facts].map((fact) => element("div", {}, fact))),
  ];
}

function drawSheet(scene) {
  const teams = scene.game === "euchre";
  const seats = teams ? [0, 1] : scene.seats.map((_, seat) => seat);
  const heading = (seat) => (teams ? [seat, seat + 2] : [seat]).map((s) => shortName(scene.seats[s])).join(" & ");
  const row = (tag, first, cell) => element("tr", {}, [first, ...seats.map(cell)].map((text) => element(tag, {}, `${text}`)));
  fill(
    $("#sheet"),
    element("thead", {}, row("th", "", heading)),
    element("tbody", {}, scene.sheet.map((points, hand) => row("td", hand + 1, (seat) => points[seat] || "·"))),
    element("tfoot", {}, row("th", "Total", (seat) => scene.seats[seat].score)),
  );
}

export function drawTable(scene) {
  const played = scene.trick.map(({ seat, card: name }) =>
    card(name, { style: around(scene, seat), flags: { played: true, blink: scene.winner === seat } }),
  );
  fill(
    $("#felt"),
    corner(scene),
    scene.seats.map((seat, number) => place(scene, seat, number)),
    played,
    scene.upcard && scene.upcardLive && card(scene.upcard, { flags: { played: true }, style: "--x: 0; --y: 0" }),
  );
  $("#felt").dataset.seats = scene.seats.length;
  const last = scene.lastTrick.map(({ seat, card: name }) =>
    element(
      "figure",
      { class: classes("", { took: seat === scene.lastWinner }) },
      card(name),
      element("figcaption", {}, seat === scene.lastWinner && "★", shortName(scene.seats[seat])),
    ),
  );
  fill($("#last-trick"), last.length ? last : "None yet in this hand.");
  drawSheet(scene);
}
