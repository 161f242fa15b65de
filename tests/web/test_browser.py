"""The table in Chromium, against a real `trickgym play` on loopback."""

import itertools
import re

import pytest
from playwright.sync_api import expect

import trickgym as tg
from tests.helpers import FIXTURES
from tests.web.table import READY, deal, finish, keys, press, serving, step, tap

pytestmark = pytest.mark.slow
RANKS_SHOW = """all => all.map(rank => {
  const box = rank.getBoundingClientRect();
  return rank.parentNode.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 4));
})"""


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("euchre", {"target": 3}),
        pytest.param("sheepshead", {"hands": 2}, marks=pytest.mark.exhaustive),
        ("scrunch", {"episode": "hand"}),
    ],
)
def test_a_whole_game_ends_with_its_record(page, game, options):
    deal(page, game, **options)
    finish(page)
    with page.expect_download() as download:
        page.click("text=Download record")
    (match,) = tg.read_records(download.value.path())
    totals = list(map(int, page.locator("#sheet tfoot th").all_inner_texts()[1:]))
    assert match.done and match.game == tg.Game(game, **options) and totals == match.scores[: len(totals)]
    assert page.inner_text("#coins") == ("25" if match.scores[0] == max(match.scores) else "0")
    said = {"euchre": "The makers needed 3 tricks", "sheepshead": "(?i)card points", "scrunch": "Missed: "}[game]
    assert re.search(said, page.inner_text("#account")) and page.locator("#standings li").count() == len(totals)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.parametrize("game", ["spades", pytest.param("hearts", marks=pytest.mark.exhaustive)])
def test_a_game_with_no_code_for_the_table_is_played_to_its_end(page, game):
    deal(page, game, episode="hand")
    finish(page)
    assert re.search(r"scored .*\d+ for ", page.inner_text("#account"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_bidding_by_taps_an_illegal_card_and_a_reload(page):
    deal(page, "scrunch")
    cards = keys(page, "#hand .card")
    for card in (*cards[:3], cards[1]):
        tap(page, card)
    expect(page.locator("[data-key=submit]")).to_have_text("Submit: bid 2")
    press(page, "submit")
    expect(page.locator("[data-seat='0'] .tags")).to_contain_text("bid 2")
    while not keys(page, "#hand .barred"):
        step(page)
    tap(page, keys(page, "#hand .barred")[0])
    expect(page.locator("#message")).to_contain_text("does not follow")
    expect(page.locator("#hand .blink")).to_have_count(1)
    expect(page.locator("[data-key=submit]")).to_be_disabled()
    expect(page.locator(".to-act .name")).to_have_css("color", "rgb(255, 255, 255)")
    before = page.inner_text("#felt"), keys(page, "#hand .card")
    page.reload()
    page.wait_for_selector(READY)
    assert (page.inner_text("#felt"), keys(page, "#hand .card")) == before

    page.keyboard.press("Space")
    page.keyboard.press("Enter")
    expect(page.locator("[data-key=next]")).to_be_focused()
    expect(page.locator(".seat.blink")).to_have_count(1)
    expect(page.locator(".dealer .name")).to_have_css("color", "rgb(139, 0, 0)")


def test_the_hook_is_explained_and_a_made_bid_is_cheered(page):
    deal(page, "scrunch", schedule="up", seat1="heuristic", seat2="heuristic", seat3="heuristic")
    cheered = False
    while "may not bid" not in page.inner_text("#message"):
        if "You scored 1" in page.inner_text("#message"):
            expect(page.locator("[data-seat='0'] .bubble")).to_have_text("I made mine!")
            cheered = True
        step(page)
    for card in keys(page, "#hand .card")[: int(re.search(r"bid (\d+)", page.inner_text("#message"))[1])]:
        tap(page, card)
    page.click("[data-key=submit]")
    expect(page.locator("#message")).to_contain_text("the dealer may not make the bids add up")
    assert cheered


def test_winning_earns_coins_once_and_they_buy_each_cheat(page):
    deal(page, "euchre", seat2="heuristic", target=4)
    finish(page)
    page.reload()
    expect(page.locator("#message")).to_have_text("You win, and earn 25 coins!")
    page.click("#open-shop")
    for kind, left in (("hint", "20"), ("peek", "10"), ("undo", "0")):
        page.click(f"[data-key=buy-{kind}]")
        expect(page.locator("#coins")).to_have_text(left)
    expect(page.locator("[data-key=buy-hint]")).to_be_disabled()
    page.keyboard.press("Escape")
    page.click("[data-key=again]")
    deal(page, "scrunch")
    page.click("[data-key=hint]")
    page.wait_for_selector(".hint.best")
    page.click("[data-key=peek]")
    press(page, "peek-1")
    page.reload()
    expect(page.locator(".hint.best")).to_have_count(1)  # until the move is made
    expect(page.locator("[data-seat='1'] [data-card]")).to_have_count(10)
    step(page)
    expect(page.locator(".hint")).to_have_count(0)
    press(page, "undo")
    expect(page.locator("[data-key=submit]")).to_have_text("Submit: bid 0")
    assert page.locator("#cheats button").all_inner_texts() == ["Hint × 0", "Peek × 0", "Take back × 0"]


def test_a_wallet_of_format_1_opens_whole(page):
    page.evaluate("saved => localStorage.setItem('trickgym.wallet', saved)", (FIXTURES / "wallet-v1.json").read_text())
    page.reload()
    deal(page, "euchre")
    assert page.inner_text("#coins") == "30"
    assert page.locator("#cheats button").all_inner_texts() == ["Hint × 1", "Peek × 0", "Take back × 2"]


def test_watching_rules_and_review(page):
    deal(page, "sheepshead", seat0="heuristic", episode="hand")
    page.click("#open-rules")
    expect(page.locator("#rules")).to_contain_text("schmear")
    expect(page.locator("#rules h3").first).to_have_text("If you have never played")
    page.keyboard.press("Escape")
    with page.expect_popup() as review:
        page.click("text=Open review")
    expect(review.value.locator("body")).to_contain_text("South")
    review.value.click("summary")
    review.value.click("article:visible label:text('Next')")
    expect(review.value.locator(".steps article:visible nav")).to_contain_text("2 of ")
    expect(review.value.locator(".steps")).to_contain_text("put 2 cards away")
    review.value.set_viewport_size({"width": 360, "height": 560})
    assert review.value.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.inner_text("#coins") == "0"


def to_the_end_of_a_hand(page):
    while not page.inner_text("#account"):
        step(page)


@pytest.mark.parametrize("gesture", ["double click", "held key"])
def test_no_gesture_carries_over_from_next_to_the_bid(page, gesture):
    deal(page, "scrunch", schedule="up")
    to_the_end_of_a_hand(page)
    page.click("[data-key=next]") if gesture == "double click" else page.keyboard.down("Enter")
    page.wait_for_selector("[data-key=submit]")
    version = page.get_attribute("body", "data-version")
    if gesture == "double click":
        page.hover("[data-key=submit]")
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
    else:
        page.keyboard.down("Enter")
    page.wait_for_timeout(300)
    assert page.get_attribute("body", "data-version") == version


def test_a_failed_request_is_made_again_and_the_game_outlasts_its_server(browser, tmp_path):
    page = browser.new_page()
    with serving(tmp_path, "--port", "0") as link:
        page.goto(f"{link}?pace=0")
        deal(page, "scrunch")
    page.click("[data-key=submit]")
    expect(page.locator("#message")).to_contain_text("not answering")
    with serving(tmp_path, "--port", link.split(":")[2].strip("/")):
        expect(page.locator("[data-seat='0'] .tags")).to_contain_text("bid 0")
    page.close()


def test_the_link_for_a_phone_works_and_nothing_works_without_it(browser, tmp_path):
    page = browser.new_page()
    with serving(tmp_path, "--port", "0", "--host", "127.0.0.1") as link:
        assert page.goto(link.partition("?")[0]).status == 403
        page.goto(f"{link}&pace=0")
        deal(page, "scrunch")
        expect(page.locator("#hand .card")).to_have_count(10)
    page.close()


def test_new_game_remembers_its_settings_and_quick_play_takes_one_tap(page):
    deal(page, "scrunch", players=3, seat2="heuristic", quick=True)
    page.reload()
    page.locator("[data-key=submit]").dispatch_event("click")
    for held in (9, 8):
        page.wait_for_selector("#message:text('Play a card. Tap it.')")
        page.locator("#hand .card:not(.barred)").first.dispatch_event("click")
        expect(page.locator("#hand .card")).to_have_count(held)
    page.click("#open-setup")
    chosen = [page.input_value(f"[name={name}]") for name in ("players", "seat1", "seat2")]
    assert chosen == ["3", '"random"', '"heuristic"'] and page.is_checked("[value=scrunch]")


def test_a_watcher_can_pause_step_and_change_the_speed(page, address):
    page.goto(f"{address}?pace=60000")
    deal(page, "euchre", seat0="heuristic")
    page.click("[data-key=speed]")
    expect(page.locator("[data-key=speed]")).to_have_text("Speed ×2")
    press(page, "step")
    expect(page.locator("[data-key=pause]")).to_have_text("Play")
    assert page.get_attribute("body", "data-version") == "1"


def test_the_left_bower_is_marked(page):
    deal(page, "euchre", seat0="heuristic", seat1="heuristic")
    bower = page.wait_for_selector(".card.noted:has(u:text-is('trump'))")
    assert re.fullmatch("jack of .*, it is the left bower, which is trump", bower.get_attribute("aria-label"))


def test_a_called_ace_hand_with_a_crack(page):
    deal(page, "sheepshead", partner="called_ace", crack=True, hands=50)
    while not re.search("as partner.*doubled for the crack", page.inner_text("#account"), re.DOTALL):
        wanted = [key for key in keys(page, "#controls button") if key in ("pick", "crack") or key.startswith("call_")]
        press(page, wanted[0]) if wanted else step(page)
    assert re.search(r"called (A|10)", page.inner_text("#facts"))
    expect(page.locator(".tags .gold")).to_have_text("partner")


@pytest.mark.parametrize(
    ("size", "game", "options"),
    [((360, 560), "scrunch", {"players": 7}), ((640, 340), "scrunch", {"players": 7}), ((640, 340), "sheepshead", {})],
)
@pytest.mark.exhaustive
def test_on_a_short_phone_nothing_is_cut_off_or_overlaps(page, size, game, options):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    deal(page, game, **options)
    while True:
        boxes = page.eval_on_selector_all(
            ".seat, #desk, #middle", "all => all.map(n => n.getBoundingClientRect().toJSON())"
        )
        assert all(box["top"] >= 0 and box["bottom"] <= size[1] + 1 and box["right"] <= size[0] for box in boxes)
        for a, b in itertools.combinations(boxes, 2):
            assert (
                min(a["right"] - b["left"], b["right"] - a["left"], a["bottom"] - b["top"], b["bottom"] - a["top"]) < 1
            )
        assert all(page.eval_on_selector_all(".played b", RANKS_SHOW))
        if page.inner_text("#account"):
            break
        step(page)
