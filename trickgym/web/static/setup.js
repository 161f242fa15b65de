// The dialog that starts a game.

import { $, capitalised, element, fill } from "./dom.js";

const YOU = "you";
const MOST_LISTED = 8;

const field = (label, input) => element("label", {}, element("span", {}, label), input);
const list = (name, values, chosen, label = String) =>
  element("select", { name }, values.map((value) => element("option", { value: JSON.stringify(value), selected: `${value}` === `${chosen}` }, label(value))));

function optionField({ name, value, values }) {
  if (typeof value === "boolean") return field(capitalised(name), element("input", { name, type: "checkbox", checked: value }));
  if (values.length > MOST_LISTED) {
    return field(capitalised(name), element("input", { name, type: "number", value, min: values[0], max: values.at(-1), required: true }));
  }
  const all = values.includes(value) ? values : [value, ...values];
  return field(capitalised(name), list(name, all, value, (one) => `${one}`.replaceAll("_", " ")));
}

const valueOf = (input) => (input.type === "checkbox" ? input.checked : input.type === "number" ? input.valueAsNumber : JSON.parse(input.value));

export function prepareSetup(menu, start) {
  const form = $("#setup form");
  const inputs = (box) => [...$(box).querySelectorAll("[name]")];

  function drawSeats() {
    const game = form.elements.game.value;
    const seats = form.elements.players ? valueOf(form.elements.players) : menu.games[game].seats;
    const label = (seat) => (game === "euchre" && seat === 2 ? "Partner" : `Seat ${seat}`);
    fill(
      $("#seating"),
      field("Your seat", list("seat0", [YOU, ...menu.agents], YOU, (name) => (name === YOU ? "you play" : `watch ${name}`))),
      Array.from({ length: seats - 1 }, (_, i) => field(label(i + 1), list(`seat${i + 1}`, menu.agents, menu.opponents))),
    );
  }

  function drawGame() {
    fill($("#options"), menu.games[form.elements.game.value].options.map(optionField));
    form.elements.players?.addEventListener("change", drawSeats);
    drawSeats();
  }

  const choice = (name) => element("input", { type: "radio", name: "game", value: name, checked: name === menu.game, onchange: drawGame });
  fill($("#games"), Object.keys(menu.games).map((name) => element("label", {}, choice(name), capitalised(name))));
  drawGame();

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const options = Object.fromEntries(inputs("#options").map((input) => [input.name, valueOf(input)]));
    const agents = inputs("#seating").map(valueOf).map((name) => (name === YOU ? null : name));
    $("#setup-error").textContent = "";
    form.inert = true;
    try {
      await start({ game: form.elements.game.value, options, agents });
    } catch (error) {
      $("#setup-error").textContent = capitalised(error.message);
    }
    form.inert = false;
  });
}
