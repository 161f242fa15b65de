"""That the table speaks each game's language, a user's too, and springs no surprises."""

import json
import random
import re

import pytest
from playwright.sync_api import expect

import trickgym as tg
from examples.five_hundred.five_hundred import FiveHundred
from tests.helpers import finish
from tests.web.table import FAULTS, deal, first, house_rules, keys, press, shown, tap, tokens
from trickgym.envs.tables.table import past_of

pytestmark = pytest.mark.slow
HEARTS, SPADES, SCRUNCH = tg.Game("hearts"), tg.Game("spades"), tg.Game("scrunch")
PHONE, LAPTOP = {"width": 390, "height": 844}, {"width": 1366, "height": 650}
CLIPPED = """selector => [...document.querySelectorAll(selector)].filter(node => {
  const range = document.createRange();
  range.selectNodeContents(node);
  const box = range.getBoundingClientRect();
  const corners = [[box.left + 2, box.top + 2], [box.right - 2, box.bottom - 2]];
  return corners.some(([x, y]) => !node.contains(document.elementFromPoint(x, y)));
}).map(node => node.textContent)"""


def hands(game, holds, choose=lambda table, chance: chance.choice(table.legal_actions()), most=1):
    """The first game, of up to so many hands, that reaches a finished hand of which that holds."""
    for seed in range(5000):
        table, chance, moves = tg.Table(game, seed), random.Random(seed), []
        while not table.done and (played := len(past_of(table))) < most:
            while len(past_of(table)) == played:
                moves.append(choose(table, chance))
                table.play(moves[-1])
            if holds(table.past_hands[played]):
                return game, seed, moves
    raise AssertionError("no hand fits")


def a_moon():
    return hands(HEARTS, lambda hand: sorted(hand.points) == [-26, -26, -26, 0] and hand.points[0])


def a_failed_nil_and_ten_bags():
    def choose(table, chance):
        legal = table.legal_actions()
        return ("nil" if table.seat == 0 else "bid1") if "nil" in legal else chance.choice(legal)

    return hands(SPADES, lambda hand: -190 < hand.points[0] < -170, choose, most=2)


def test_a_moon_is_named_and_hearts_is_counted_as_its_players_do(page, sit):
    sit(*a_moon(), pause="hand")
    account = shown(page, "#account")
    assert "each scored 26 for another player's moon" in account and "scored 0 for shooting the moon" in account
    assert "score 26" in shown(page, "[data-seat='0']") and "-" not in shown(page, "#sheet")


def test_a_failed_nil_and_a_bag_penalty_add_up_and_bags_are_shown_once(page, sit):
    sit(*a_failed_nil_and_ten_bags(), pause="hand")
    total, parts = re.search(r"You and North scored (-\d+): (.*?)\.", shown(page, "#account")).groups()
    assert "-100 for reaching ten bags, and -100 for a failed nil" in parts
    assert sum(map(int, re.findall(r"(-?\d+) for", parts))) == int(total)
    assert "nil failed" in shown(page, "[data-seat='0']") and "bid 0" not in shown(page, "#felt")
    assert "bags" not in "".join(page.locator(".seat").all_inner_texts())
    assert re.search(r"West & East: bags \d", shown(page, "#facts"))


def test_a_users_rules_have_no_source(page):
    house_rules(page, "five_hundred")
    page.click("#read-rules")
    expect(page.locator("#rules")).to_contain_text("the right bower")
    assert "self." not in shown(page, "#rules") and re.search(r"for bidding \d+ and taking", shown(page, "#rules"))


def test_three_cards_are_passed_with_one_submit_and_then_shown(page, sit):
    page.set_viewport_size(PHONE)
    sit(*first(HEARTS, ""))
    assert shown(page, "#message") == "Pass three cards to the left. Choose 3 for West, then Submit."
    cards = keys(page, "#hand .card")[:4]
    tap(page, cards[0])
    assert "Choose 2 more" in shown(page, "#message")
    for card in cards[1:]:
        tap(page, card)
    assert page.locator("#hand .selected").count() == 3 and "you have chosen 3" in shown(page, "#message").lower()
    press(page, "submit")
    assert not set(cards[:3]) & set(keys(page, "#hand .card"))
    assert re.search(r"passed \S+ \S+ \S+ to West", shown(page, "#facts"))
    assert page.locator("#hand u").all_inner_texts() == ["new"] * 3 and page.evaluate(CLIPPED, "#hand u") == []


def test_a_bury_is_one_move_to_take_back(page, sit):
    sit(*first(tg.Game("sheepshead"), "pick"))
    for card in keys(page, "#hand .card")[-2:]:
        tap(page, card)
    press(page, "submit")
    assert re.search(r"put away \S+ \S+", shown(page, "#facts"))
    press(page, "undo")
    assert len(keys(page, "#hand .card")) == 8


def test_a_hand_with_no_pass_is_announced(page, sit):
    sit(*first(tg.Game("hearts", passing="none"), ""))
    assert "no cards are passed in this hand" in shown(page, "#facts .gold")


def holding(*cards):
    return lambda table: set(cards) <= set(table.view(0).hand)


def test_the_kitty_the_left_bower_and_the_joker_are_marked_and_labels_are_words(page, sit):
    sit(*first(tg.Game(FiveHundred), "bid10_hearts pass pass pass", holding("BJ", "JD")))
    labels = " | ".join(page.eval_on_selector_all("#hand .card", "all => all.map(card => card.ariaLabel)"))
    assert "jack of diamonds, it counts as trump" in labels and labels.count("from the kitty") >= 2
    assert page.get_attribute("#hand [data-key=BJ]", "aria-label").startswith("joker")
    assert shown(page, "#hand [data-key=BJ] b").lower() == "joker" and "contract 10 hearts" in shown(page, "#facts")
    assert page.evaluate(CLIPPED, "#hand u") == []
    tap(page, "BJ")
    press(page, "submit")
    assert "put away joker" in shown(page, "#facts")


def test_a_card_that_seems_to_follow_gets_its_reason(page, sit):
    def is_tempted(table):
        return table.history[-1][1] == "D" and "JD" in table.view(0).hand and "JD" not in table.legal_actions()

    sit(*first(tg.Game(FiveHundred), "bid6_hearts pass pass pass * * * *", is_tempted))
    tap(page, "JD")
    assert shown(page, "#message") == "J♦ does not follow diamonds, since it counts as trump."


def test_an_illegal_card_gets_the_one_rule_that_it_breaks(page, sit):
    sit(*first(tg.Game("hearts", passing="none"), "* * * *", holding("AH")))
    tap(page, "AH")
    assert shown(page, "#message") == "A♥ is not allowed now. Hearts have not been broken."


@pytest.mark.parametrize("size", [PHONE, LAPTOP], ids=["phone", "laptop"])
def test_a_long_auction_is_a_grid_and_a_pass_is_shown_once(page, sit, size):
    page.set_viewport_size(size)
    sit(*first(tg.Game(FiveHundred), "pass"))
    assert page.evaluate(FAULTS) == [] and shown(page, "[data-key=bid10_no_trumps]") == "10NT"
    assert shown(page, "[data-seat='3'] .tags").count("pass") == 1


def test_euchre_shows_its_target_and_only_this_rounds_passes(page, sit):
    sit(*first(tg.Game("euchre"), "pass pass pass pass pass"))
    assert "playing to 10" in shown(page, "#facts") and shown(page, "#felt").count("pass") == 1


def test_no_button_of_new_game_is_clipped_on_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    house_rules(page, "euchre")
    assert page.evaluate(CLIPPED, "#setup footer button") == []
    box, button = (page.locator(selector).bounding_box() for selector in ("#setup form", "#read-rules"))
    assert button["x"] >= box["x"]


def test_seven_players_fit_the_score_sheet_of_a_small_laptop(page, sit):
    page.set_viewport_size(LAPTOP)
    sit(*hands(tg.Game("scrunch", players=7), lambda hand: True), pause="hand")
    assert page.eval_on_selector("section:has(> #sheet)", "box => box.scrollWidth <= box.clientWidth")


@pytest.mark.parametrize("way_out", ["Cancel", "Escape"])
def test_leaving_new_game_changes_nothing(page, way_out):
    deal(page, "scrunch")
    page.click("#open-setup")
    page.select_option("[name=seat1]", '"heuristic"')
    house_rules(page, "euchre")
    page.check("[name=stick_the_dealer]")
    page.click("#setup >> text=Cancel") if way_out == "Cancel" else page.keyboard.press("Escape")
    page.click("#open-setup")
    page.wait_for_selector("#seating[aria-busy=false] select")
    assert page.is_checked("[value=scrunch]") and page.input_value("[name=seat1]") == '"random"'
    house_rules(page, "euchre")
    assert not page.is_checked("[name=stick_the_dealer]")


def test_rules_while_the_server_is_down_do_not_freeze_the_table(page, sit, address):
    sit(*first(SCRUNCH, ""))
    page.goto(f"{address}?pace=500")
    page.click("[data-key=submit]")
    expect(page.locator("[data-seat='0'] .tags")).to_contain_text("bid 0")
    page.route("**/api/**", lambda route: route.abort())
    page.click("#open-rules")
    page.wait_for_timeout(1000)
    page.unroute("**/api/**")
    expect(page.locator("[data-seat='3'] .tags")).to_contain_text("bid", timeout=15_000)


def test_a_slow_double_tap_on_peek_spends_nothing(page, sit):
    sit(*first(SCRUNCH, ""))
    box = page.locator("[data-key=peek]").bounding_box()
    for _ in range(2):
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        page.wait_for_timeout(600)
    assert tokens(page)["peek"] == 2 and not page.locator(".fan.open").count()


def test_a_take_back_finds_the_hint_that_was_bought(page, sit):
    sit(*first(SCRUNCH, ""), hints=[{"action": f"bid{n}", "value": -n, "error": 0.1} for n in range(11)])
    press(page, "submit")
    assert not page.locator(".hint").count()
    press(page, "undo")
    assert shown(page, ".hint.best").startswith("★ Bid 0")


def test_an_option_that_would_be_ignored_is_not_offered(page):
    house_rules(page, "sheepshead")
    assert page.is_visible("[name=go_alone]")
    page.select_option("[name=partner]", json.dumps("called_ace"))
    expect(page.locator("[name=go_alone]")).to_be_hidden(timeout=15_000)


def test_new_game_rates_the_opponents_and_names_the_seats_as_the_table_does(page):
    house_rules(page, "euchre")
    assert page.locator("#seating label > span").all_inner_texts()[1:] == ["West", "North, your partner", "East"]
    assert "heuristic: a club player" in shown(page, "[name=seat1]")


def review_of(page, address):
    page.goto(address + page.get_attribute("text=Open review", "href"))
    return page.locator("body > article").all_inner_texts()


def test_a_review_gives_one_figure_for_one_thing_in_a_players_words(page, sit, address):
    game = tg.Game("scrunch", schedule=(5, 5))
    sit(game, 1, [move for hand in finish(tg.Table(game, 1)).past_hands for move in hand.actions], pause="hand")
    lessons = review_of(page, address)
    costs = [
        float(cost) for cost in re.findall(r"by (\d+\.\d\d) ± \S+ points, weighed by the match", " ".join(lessons))
    ]
    assert lessons and all(len(re.findall(r"\d points", lesson)) == 1 for lesson in lessons)
    total = float(page.locator("tr:has(th:text-is('You')) td").nth(2).inner_text().split()[0])
    assert total == pytest.approx(sum(costs), abs=0.03) and not page.is_visible("#making")
    assert not re.search(r"worlds=|margin|You\s*leads|best [-+]\d|agent", page.text_content("body").split("}")[-1])


def test_a_review_shows_a_sign_while_it_is_made(page, sit, address):
    sit(*hands(tg.Game("scrunch", schedule=(2,)), lambda hand: True), pause="hand")
    source = page.request.get(address + page.get_attribute("text=Open review", "href")).text()
    assert 0 < source.index("Going over every move") < 300
