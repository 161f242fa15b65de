import { $, element, fill } from "./dom.js";
import { PRIZE, TOKENS, buy, wallet } from "./wallet.js";

export function drawShop(afterBuying) {
  const { coins, tokens } = wallet();
  $("#coins").textContent = coins;
  $("#purse").textContent = `You have ${coins} coins. Winning a game earns ${PRIZE}.`;
  const offer = ([kind, { name, price, about }]) =>
    element(
      "div",
      { class: "offer" },
      element("div", {}, element("strong", {}, `${name} (you have ${tokens[kind]})`), element("p", {}, about)),
      element("button", { "data-key": `buy-${kind}`, disabled: coins < price, onclick: () => (buy(kind), afterBuying()) }, `Buy for ${price}`),
    );
  fill($("#goods"), Object.entries(TOKENS).map(offer));
}
