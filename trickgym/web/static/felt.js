// Drawing the table, the last trick and the score sheet from the server's scene.

import { card, cardBack, inWords, symbolOf } from "./cards.js";
import { $, classes, element, fill } from "./dom.js";

// How many seats are on the left, along the top and on the right, by the number of players.
const SIDES = { 2: [0, 1, 0], 3: [1, 0, 1], 4: [1, 1, 1], 5: [1, 2, 1], 6: [2, 1, 2], 7: [2, 2, 2] };

function around(scene, seat) {
  const angle = (2 * Math.PI * seat) / scene.seats.length;
  const layer = Math.round(10 + 10 * Math.cos(angle)); // nearer cards lie on top, so every rank shows
  return `--x: ${-Math.sin(angle).toFixed(3)}; --y: ${Math.cos(angle).toFixed(3)}; z-index: ${layer}`;
}

function place(scene, seat, number) {
  const cards = seat.hand?.map((name) => card(name, { scene })) ?? Array.from({ length: seat.held }, cardBack);
  const flags = { dealer: seat.dealer, "to-act": seat.toAct, blink: scene.winner === number };
  return element(
    "div",
    { class: classes("seat", flags), "data-seat": number },
    number !== scene.playsFor && element("div", { class: classes("fan", { open: seat.hand }), "aria-label": `${seat.held} cards` }, cards),
    element("div", { class: "name", title: seat.agent }, seat.toAct && "▸ ", seat.name),
    scene.watching && element("div", { class: "agent" }, seat.agent),
    element("div", { class: "standing" }, `${seat.tricks} ${seat.tricks === 1 ? "trick" : "tricks"} · score\u00a0${seat.score}`),
    element(
      "div",
      { class: "tags" },
      seat.dealer && element("span", { class: "chip" }, "dealer"),
      seat.tags.map(({ text, notable }) => element("span", { class: notable && "gold" }, inWords(text))),
      seat.cheer && element("span", { class: "bubble" }, seat.cheer),
    ),
  );
}

function facts(scene) {
  const lines = [{ text: `Hand ${scene.hand}${scene.hands ? ` of ${scene.hands}` : ""}` }];
  if (scene.target) lines.push({ text: `playing to ${scene.target}` });
  lines.push(...scene.facts);
  for (const { name, shared } of sides(scene)) if (shared.length) lines.push({ text: `${name}: ${shared.join(", ")}` });
  scene.seats.forEach(({ name }, seat) => {
    const cards = scene.passed.filter((pass) => pass.to === seat).map((pass) => pass.card);
    if (cards.length) lines.push({ text: `passed ${cards.join(" ")} to ${name}` });
  });
  if (scene.putAway.length) lines.push({ text: `put away ${scene.putAway.join(" ")}` });
  const line = ({ text, notable }) => element("div", { class: notable && "gold" }, inWords(text));
  return element("div", { id: "facts" }, lines.map(line));
}

function trumpSign(scene) {
  const trump = scene.trumpSign ?? (scene.trump && symbolOf(scene.trump));
  const red = ["hearts", "diamonds"].includes(scene.trump);
  return trump && element("div", { id: "trump", class: classes("", { red }), title: scene.trump }, element("small", {}, "Trump"), trump);
}

// Each side's name and total: the partnerships if there are any, and otherwise the seats.
export function sides(scene) {
  const count = scene.teams || scene.seats.length;
  return scene.seats.slice(0, count).map(({ score, shared }, first) => {
    const members = scene.seats.filter((_, seat) => seat % count === first);
    return { name: members.map(({ name }) => name).join(" & "), score, shared };
  });
}

function drawSheet(scene) {
  const row = (tag, first, cell) => element("tr", {}, [first, ...sides(scene).map(cell)].map((text) => element(tag, {}, `${text}`)));
  fill(
    $("#sheet"),
    element("thead", {}, row("th", "", (side) => side.name)),
    element("tbody", {}, scene.sheet.map((points, hand) => row("td", hand + 1, (_, seat) => points[seat] || "·"))),
    element("tfoot", {}, row("th", "Total", (side) => side.score)),
  );
}

export function drawTable(scene) {
  const played = scene.trick.map(({ seat, card: name }) =>
    card(name, { scene, style: around(scene, seat), flags: { played: true, blink: scene.winner === seat } }),
  );
  const upcard = scene.upcard && card(scene.upcard, { flags: { played: true }, style: "--x: 0; --y: 0" });
  const [own, ...others] = scene.seats.map((seat, number) => place(scene, seat, number));
  const side = (id, at) => element("div", { id }, others.splice(0, SIDES[scene.seats.length][at]));
  fill(
    $("#felt"),
    ["left", "top", "right"].map(side),
    element("div", { id: "middle" }, played, upcard),
    element("div", { id: "near" }, facts(scene), own, trumpSign(scene)),
  );
  $("#felt").dataset.seats = scene.seats.length;
  const last = scene.lastTrick.map(({ seat, card: name }) =>
    element(
      "figure",
      { class: classes("", { took: seat === scene.lastWinner }) },
      card(name, { scene }),
      element("figcaption", {}, seat === scene.lastWinner && "★", scene.seats[seat].name),
    ),
  );
  fill($("#last-trick"), last.length ? last : "None yet in this hand.");
  drawSheet(scene);
}
