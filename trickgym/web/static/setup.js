// The dialog that starts a game. It opens as it was last left, unless the server was started with other settings.

import { ask } from "./api.js";
import { preferences, remember } from "./preferences.js";
import { $, capitalised, element, fill } from "./dom.js";

const YOU = "you";

const field = (label, input) => element("label", {}, element("span", {}, label), input);
const list = (name, values, chosen, label = String) =>
  element("select", { name }, values.map((value) => element("option", { value: JSON.stringify(value), selected: `${value}` === `${chosen}` }, label(value))));

function optionField({ name, value, values, least, most }) {
  if (typeof value === "boolean") return field(capitalised(name), element("input", { name, type: "checkbox", checked: value }));
  if (!values) {
    return field(capitalised(name), element("input", { name, type: "number", value, min: least, max: most, required: true }));
  }
  const all = values.includes(value) ? values : [value, ...values];
  return field(capitalised(name), list(name, all, value, (one) => `${one}`.replaceAll("_", " ")));
}

const valueOf = (input) => (input.type === "checkbox" ? input.checked : input.type === "number" ? input.valueAsNumber : JSON.parse(input.value));

export async function prepareSetup(menu, start) {
  const form = $("#setup form");
  const inputs = (box) => [...$(box).querySelectorAll("[name]")];
  const rules = () => ({ game: form.elements.game.value, options: Object.fromEntries(inputs("#options").map((input) => [input.name, valueOf(input)])) });
  const offer = JSON.stringify(menu);
  const last = () => (preferences().offer === offer ? preferences() : {});
  let asked = null;

  async function drawSeats(chosen) {
    const wanted = rules();
    const mine = (asked = ask("agents", wanted));
    $("#seating").ariaBusy = "true";
    try {
      const { seats, teams, agents, usual } = await mine;
      if (asked !== mine) return;
      const valid = (seat, otherwise) => (agents.includes(chosen[seat]) ? chosen[seat] : otherwise);
      const label = (seat) => (teams && seat % teams === 0 ? "Partner" : `Seat ${seat}`);
      fill(
        $("#seating"),
        field("Your seat", list("seat0", [YOU, ...agents], valid(0, YOU), (name) => (name === YOU ? "you play" : `watch ${name}`))),
        Array.from({ length: seats - 1 }, (_, i) => field(label(i + 1), list(`seat${i + 1}`, agents, valid(i + 1, usual)))),
      );
      $("#setup-error").textContent = "";
    } catch (error) {
      $("#setup-error").textContent = capitalised(error.message);
    }
    $("#seating").ariaBusy = "false";
  }

  let drawing = null;
  function drawGame() {
    const game = form.elements.game.value;
    const kept = last().games?.[game];
    fill($("#options"), menu.games[game].options.map((option) => optionField({ ...option, value: kept?.options?.[option.name] ?? option.value })));
    fill($("#seating"));
    return (drawing = drawSeats(kept?.agents ?? []));
  }

  const first = last().game in menu.games ? last().game : menu.game;
  const choice = (name) => element("input", { type: "radio", name: "game", value: name, checked: name === first, onchange: drawGame });
  fill($("#games"), Object.keys(menu.games).map((name) => element("label", {}, choice(name), capitalised(name))));
  $("#options").onchange = () => (drawing = drawSeats(inputs("#seating").map(valueOf)));
  form.elements.quick.checked = preferences().quick === true;
  form.elements.quick.onchange = () => remember({ quick: form.elements.quick.checked });

  form.onsubmit = async (event) => {
    event.preventDefault();
    form.inert = true;
    await drawing;
    if (!inputs("#seating").length) await drawSeats([]);
    const { game, options } = rules();
    const agents = inputs("#seating").map(valueOf).map((name) => (name === YOU ? null : name));
    try {
      await start({ game, options, agents });
      remember({ offer, game, games: { ...last().games, [game]: { options, agents } } });
      $("#setup-error").textContent = "";
    } catch (error) {
      $("#setup-error").textContent = capitalised(error.message);
    }
    form.inert = false;
  };
  await drawGame();
}
