"""That the table hides nothing, spends nothing by accident, and gives reasons. Positions come from saved games."""

import itertools
import re

import pytest
from playwright.sync_api import expect

import trickgym as tg
from tests.helpers import finish as finish_at_random
from tests.web.table import FAULTS, READY, deal, first, house_rules, keys, serving, shown, step, tap, tokens

pytestmark = pytest.mark.slow
SCRUNCH = tg.Game("scrunch")
CALLED = tg.Game("sheepshead", partner="called_ace", crack=True, all_pass="doubler")


def bids(values):
    return [{"action": f"bid{tricks}", "value": value, "error": 0.2} for tricks, value in enumerate(values)]


@pytest.mark.parametrize(
    "size", [(1366, 650), pytest.param((1280, 720), marks=pytest.mark.exhaustive), (390, 844)], ids=str
)
def test_nothing_is_covered_or_under_twelve_pixels(page, sit, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    sit(*first(SCRUNCH, "bid1 bid2"), hints=bids([-1.0, 3.0, 2.9, *[-4.0] * 8]))
    for _ in range(4):
        assert page.evaluate(FAULTS) == []
        step(page)
    sit(*first(tg.Game("spades"), "bid3"))
    assert page.evaluate(FAULTS) == []


def test_the_upcard_is_drawn_once(page, sit):
    sit(*first(tg.Game("euchre"), "order"))
    cards = page.eval_on_selector_all("#play [data-card]", "all => all.map(card => card.dataset.card)")
    assert len(cards) == len(set(cards)) == 6


def test_the_hands_left_are_told(page, sit):
    sit(*first(SCRUNCH, ""))
    assert "Hand 1 of 19" in shown(page, "#facts")


def test_a_watcher_is_told_who_sits_where(page, address):
    page.goto(f"{address}?pace=60000")
    deal(page, "euchre", seat0="heuristic")
    assert "heuristic" in shown(page, "[data-seat='0']") and "random" in shown(page, "[data-seat='1']")


def test_a_paused_game_stays_paused_over_a_reload(page, address):
    page.goto(f"{address}?pace=60000")
    deal(page, "euchre", seat0="heuristic")
    page.click("[data-key=pause]")
    page.reload()
    assert shown(page, "[data-key=pause]") == "Play"


def test_the_stake_counts_a_doubler(page, sit):
    sit(*first(CALLED, "pass pass pass pass pass pick alone * * crack"))
    assert "stake x4, for a doubler and a crack" in shown(page, "#facts")


def test_a_crack_says_who_was_cracked(page, sit):
    sit(*first(CALLED, "pick alone * * crack crack"))
    assert "cracked back" in shown(page, "[data-seat='0']") and shown(page, "[data-seat='1']").count("crack") == 1
    assert "cracked the picker" in shown(page, "[data-seat='1']")


def test_calling_up_is_explained(page, sit):
    sit(*first(tg.Game("sheepshead", partner="call_up"), "pick * *", lambda table: len(table.legal_actions()) == 2))
    assert "You had J♦ yourself. Call the next jack up" in shown(page, "#message")


def test_a_leaster_says_how_it_is_won(page, sit):
    sit(*first(tg.Game("sheepshead"), "pass pass pass pass pass"))
    assert "fewest points" in shown(page, "#facts")


def test_a_buried_jack_is_not_said_to_be_held(page, sit):
    game, seed, moves = first(tg.Game("sheepshead", episode="hand"), "pick JD")
    table = tg.Table(game, seed)
    for move in moves:
        table.play(move)
    sit(game, seed, finish_at_random(table).history, pause="hand")
    assert "had no partner, having buried J♦" in shown(page, "#account")


def test_an_under_call_looks_different(page, sit):
    def is_under(table):
        table.play(table.legal_actions()[-1])
        return table.game.decode(table.observe(0))["is_under"]

    sit(*first(CALLED, "pick", is_under))
    assert "under" in shown(page, "[data-key^=call_] >> nth=-1") and "under" not in shown(page, "[data-key=alone]")


def test_a_double_tap_on_peek_spends_nothing(page, sit):
    sit(*first(SCRUNCH, ""))
    page.click("[data-key=peek]")
    page.hover("[data-key=peek-2]")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.wait_for_timeout(500)
    assert tokens(page)["peek"] == 2 and not page.locator(".fan.open").count()


def test_no_hint_is_offered_on_a_forced_move(page, sit):
    sit(*first(SCRUNCH, "bid0 bid0 bid0 bid0 *", lambda table: len(table.legal_actions()) == 1))
    assert page.is_disabled("[data-key=hint]")


def test_a_peek_keeps_the_selected_cards(page, sit):
    sit(*first(SCRUNCH, ""))
    tap(page, keys(page, "#hand .card")[0])
    page.click("[data-key=peek]")
    page.click("[data-key=peek-1]")
    page.wait_for_selector(".fan.open")
    assert shown(page, "[data-key=submit]") == "Submit: bid 1" and tokens(page)["peek"] == 1


def test_a_take_back_whose_reply_is_lost_is_shown_and_paid_for_once(page, sit):
    sit(*first(SCRUNCH, "bid0 bid0 bid0 bid0"), choices=[0])
    page.route("**/undo", lambda route: (route.fetch(), route.abort()), times=1)
    page.click("[data-key=undo]")
    expect(page.locator("[data-key=submit]")).to_have_text("Submit: bid 0", timeout=15_000)
    page.reload()
    page.wait_for_selector(READY)
    assert tokens(page)["undo"] == 1


def test_enter_with_nothing_selected_bids_nothing(page, sit):
    sit(*first(SCRUNCH, ""))
    page.keyboard.press("Enter")
    page.wait_for_timeout(500)
    assert "bid" not in shown(page, "[data-seat='0'] .tags")


def test_a_bid_is_shown_once(page, sit):
    sit(*first(tg.Game("spades"), "bid3"))
    expect(page.locator("[data-seat='3'] .tags span")).to_have_text(["bid 3"])


def test_an_order_that_means_going_alone_says_so(page, sit):
    sit(*first(tg.Game("euchre"), "pass"))
    assert "alone" in shown(page, "[data-key=order]")


def test_cancel_leaves_quick_play_as_it_was(page, sit):
    sit(*first(SCRUNCH, "bid0 bid0 bid0 bid0"))
    page.click("#open-setup")
    page.check("[name=quick]")
    page.click("#setup >> text=Cancel")
    tap(page, keys(page, "#hand .card")[0])
    assert page.locator("#hand .selected").count() == 1
    page.click("#open-setup")
    assert not page.is_checked("[name=quick]")


def test_options_outlast_a_look_at_another_game(page):
    house_rules(page, "euchre")
    page.check("[name=stick_the_dealer]")
    house_rules(page, "scrunch")
    house_rules(page, "euchre")
    assert page.is_checked("[name=stick_the_dealer]")


@pytest.mark.exhaustive
def test_a_hung_server_is_reported_until_it_is_back(page, sit):
    page.clock.install()
    sit(*first(SCRUNCH, ""))
    page.route("**/api/**", lambda route: None)
    page.click("[data-key=submit]")
    expect(page.locator("#waiting")).to_be_visible(timeout=5_000)
    page.clock.run_for(61_000)
    expect(page.locator("#message")).to_contain_text("not answering", timeout=20_000)
    page.unroute("**/api/**")
    page.clock.run_for(61_000)
    expect(page.locator("[data-seat='0'] .tags")).to_contain_text("bid 0")
    expect(page.locator("#message")).not_to_contain_text("not answering")


@pytest.mark.parametrize("is_compiling", [True, False])
def test_a_slow_move_says_whether_the_server_is_compiling(page, sit, is_compiling):
    sit(*first(SCRUNCH, ""))
    page.route("**/api/tables/**", lambda route: None)
    page.route("**/api/ping", lambda route: route.fulfill(json={"compiling": is_compiling}))
    with page.expect_response("**/api/ping"):
        page.click("[data-key=submit]")
    expect(page.locator("#waiting")).to_contain_text("Compiling" if is_compiling else "Waiting for the server")


def test_not_answering_goes_once_the_server_answers(page, sit):
    sit(*first(SCRUNCH, ""))
    page.route(re.compile("api/rules"), lambda route: route.abort(), times=1)
    page.click("#open-rules")
    expect(page.locator("#message")).to_contain_text("not answering")
    expect(page.locator("#message")).not_to_contain_text("not answering", timeout=15_000)


def test_a_link_with_an_old_secret_gets_a_page(browser, tmp_path):
    with serving(tmp_path, "--port", "0", "--host", "127.0.0.1") as link, browser.new_page() as page:
        assert page.goto(link + "old").status == 403
        assert "each start makes a new one" in shown(page, "body") and "{" not in shown(page, "body")


@pytest.mark.parametrize(("second", "verdict"), [(2.9, "too close to call"), (1.0, "Bid 1 is best")])
def test_a_hint_says_what_its_numbers_mean_and_whether_the_best_is_clear(page, sit, second, verdict):
    sit(*first(SCRUNCH, ""), hints=bids([-1.0, 3.0, second, *[-4.0] * 8]))
    assert verdict in shown(page, "#desk") and "points that you gain" in shown(page, "#desk")
    assert shown(page, ".hint.best") == "★ Bid 1: +3.0"


@pytest.mark.exhaustive
def test_the_review_gives_reasons_and_lists_every_mistake(page, sit, address):
    game = tg.Game("scrunch", schedule=(5,) * 8)
    hands = finish_at_random(tg.Table(game, 1)).past_hands
    sit(game, 1, list(itertools.chain(*(hand.actions for hand in hands))), pause="hand")
    page.goto(address + page.get_attribute("text=Open review", "href"))
    lessons = page.locator("body > article").all_inner_texts()
    assert len(lessons) == 5 and all("Better was" in lesson for lesson in lessons)
    counted = int(page.locator("tr:has(th:text-is('You')) td").last.inner_text())
    assert page.locator("body > p:has(b)").count() == counted - 5 > 0


def test_house_rules_are_explained(page):
    house_rules(page, "sheepshead")
    assert "pays double" in shown(page, "#options") and "rarely reach" in shown(page, "#options")


def test_an_empty_number_is_refused_in_plain_words(page):
    house_rules(page, "euchre")
    page.fill("[name=target]", "")
    page.press("[name=target]", "Tab")
    expect(page.locator("#setup-error")).not_to_be_empty()
    assert shown(page, "#setup-error") == "Target must be a whole number from 1 to 50."


def test_the_rules_in_force_can_be_read_before_dealing(page):
    house_rules(page, "euchre")
    page.check("[name=stick_the_dealer]")
    page.click("#setup >> text=Read the rules", timeout=5_000)
    expect(page.locator("#rules")).to_contain_text("The dealer must then name one")
    assert not re.search(r"_|True|False|episode|reward", shown(page, "#rules"))
