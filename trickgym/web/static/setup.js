// The dialog that starts a game. It opens as it was last left, unless the server was started with other settings.

import { ask } from "./api.js";
import { preferences, remember } from "./preferences.js";
import { showRules } from "./rules.js";
import { $, capitalised, element, fill } from "./dom.js";

const YOU = "you";
const AGAIN = 2000; // milliseconds, before asking a silent server again

const field = (label, input, meaning) =>
  element("label", {}, element("span", {}, label, meaning && element("small", {}, `${capitalised(meaning)}.`)), input);
const list = (name, values, chosen, label = String) =>
  element("select", { name }, values.map((value) => element("option", { value: JSON.stringify(value), selected: `${value}` === `${chosen}` }, label(value))));

function optionInput({ name, value, values, least, most }) {
  if (typeof value === "boolean") return element("input", { name, type: "checkbox", checked: value });
  if (!values) return element("input", { name, type: "number", value, min: least, max: most, required: true });
  return list(name, values.includes(value) ? values : [value, ...values], value, (one) => `${one}`.replaceAll("_", " "));
}

const optionField = (option) => field(capitalised(option.name), optionInput(option), option.meaning || null);

const valueOf = (input) => (input.type === "checkbox" ? input.checked : input.type === "number" ? input.valueAsNumber : JSON.parse(input.value));

const valid = (value) => (Number.isNaN(value) ? null : value);

export async function prepareSetup(menu, start) {
  const form = $("#setup form");
  const inputs = (box) => [...$(box).querySelectorAll("[name]")];
  const rules = () => ({ game: form.elements.game.value, options: Object.fromEntries(inputs("#options").map((input) => [input.name, valueOf(input)])) });
  const offer = JSON.stringify(menu);
  const last = () => (preferences().offer === offer ? preferences() : {});
  let drafts = {}; // for each game, what has been chosen since the dialog opened
  let asked = null;
  let waiting = null;

  function report(error) {
    $("#setup-error").textContent = error ? capitalised(error.message) : "";
    clearTimeout(waiting);
    if (error?.silent) waiting = setTimeout(() => (drawing = drawSeats(inputs("#seating").map(valueOf))), AGAIN);
  }

  function checkNumbers() {
    const wrong = inputs("#options").find((input) => !input.validity.valid);
    if (wrong) report(new Error(`${wrong.name} must be a whole number from ${wrong.min} to ${wrong.max}.`));
    return !wrong;
  }

  async function drawSeats(chosen) {
    if (!checkNumbers()) return;
    const wanted = rules();
    const mine = (asked = ask("agents", wanted));
    $("#seating").ariaBusy = "true";
    try {
      const { places, teams, agents, strengths, usual, moot } = await mine;
      if (asked !== mine) return;
      const able = (seat, otherwise) => (agents.includes(chosen[seat]) ? chosen[seat] : otherwise);
      const label = (seat) => places[seat] + (teams && seat % teams === 0 ? ", your partner" : "");
      const rated = (name) => (name in strengths ? `${name}: ${strengths[name]}` : name);
      for (const input of inputs("#options")) input.closest("label").hidden = moot.includes(input.name);
      fill(
        $("#seating"),
        field("Your seat", list("seat0", [YOU, ...agents], able(0, YOU), (name) => (name === YOU ? "you play" : `watch ${name}`))),
        places.slice(1).map((_, i) => field(label(i + 1), list(`seat${i + 1}`, agents, able(i + 1, usual), rated))),
      );
      report(null);
    } catch (error) {
      report(error);
    }
    $("#seating").ariaBusy = "false";
  }

  let drawing = null;
  function drawGame() {
    const game = form.elements.game.value;
    const kept = drafts[game] ?? last().games?.[game];
    fill($("#options"), menu.games[game].options.map((option) => optionField({ ...option, value: valid(kept?.options?.[option.name]) ?? option.value })));
    fill($("#seating"));
    return (drawing = drawSeats(kept?.agents ?? []));
  }

  // As it was at the last deal. Closing it without dealing changes nothing.
  function drawAfresh() {
    const first = last().game in menu.games ? last().game : menu.game;
    const choice = (name) => element("input", { type: "radio", name: "game", value: name, checked: name === first, onchange: drawGame });
    fill($("#games"), Object.keys(menu.games).map((name) => element("label", {}, choice(name), capitalised(name))));
    form.elements.quick.checked = preferences().quick === true;
    drafts = {};
    return drawGame();
  }

  $("#options").onchange = () => (drawing = drawSeats(inputs("#seating").map(valueOf)));
  for (const box of ["#options", "#seating"]) {
    $(box).addEventListener("change", () => (drafts[rules().game] = { options: rules().options, agents: inputs("#seating").map(valueOf) }));
  }
  $("#setup").onclose = drawAfresh;
  $("#read-rules").onclick = () => checkNumbers() && showRules(rules()).catch(report);

  form.onsubmit = async (event) => {
    event.preventDefault();
    form.inert = true;
    await drawing;
    if (!inputs("#seating").length) await drawSeats([]);
    const { game, options } = rules();
    const agents = inputs("#seating").map(valueOf).map((name) => (name === YOU ? null : name));
    const quick = form.elements.quick.checked;
    try {
      await start({ game, options, agents }, () => remember({ quick }));
      remember({ offer, game, games: { ...last().games, [game]: { options, agents } } });
      report(null);
    } catch (error) {
      report(error);
    }
    form.inert = false;
  };
  await drawAfresh();
}
