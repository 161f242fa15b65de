"""A variant is described by its own rules, and never by those that it has replaced."""

import pytest

import trickgym as tg
from tests.envs.kit.games import Hearts, SmallHearts, Whist
from trickgym.envs.kit.explaining import in_brief, in_words
from trickgym.envs.kit.shape import options_of

Sheepshead = tg.Game("sheepshead").rules


class ThreeHanded(Sheepshead):
    """The picker plays alone against two."""

    seats, hand_size = 3, 10

    def pickers_partner(self):
        return None

    def share(self, seat, partner):
        return 2 if seat == self.taker else -1

    def leaster_score(self, seat):
        return 0


def told(rules):
    options = {option.name: option.default for option in options_of(rules).values()}
    return "\n\n".join(in_brief(rules, options | {"episode": "match"}))


def test_three_handed_sheepshead_is_told_of_three_players_and_its_own_stakes():
    text = told(ThreeHanded)
    assert "Five players" not in text and "secret partner" not in text and "4 if partner is None" not in text
    assert "There are 3 players" in text and "dealt 10 cards" in text and "The picker plays alone against two." in text
    assert "AC AS AH AD: 11; TC" in text
    assert "self." not in text and "A hold card is kept" in text


def test_a_docstring_is_dropped_once_something_that_it_reads_has_changed():
    text = told(SmallHearts)
    assert "thirteen cards" not in text and "The two of clubs" not in text and "self." not in text
    assert in_words(SmallHearts, "playable") == in_words(ThreeHanded, "on_bury") == ""
    assert in_words(ThreeHanded, "may_pick") == "The dealer must pick."


def test_a_method_that_is_overridden_is_stated_only_if_it_is_still_called():
    class Replaced(Hearts):
        def playable(self):
            """Play any card."""
            return self.hand

    class Extended(Hearts):
        def playable(self):
            """Play a king if you can."""
            return super().playable().prefer(tg.cards("K"))

    assert "Play any card." in told(Replaced) and "two of clubs" not in told(Replaced)
    assert "Play a king if you can." in told(Extended) and "The two of clubs leads" in told(Extended)


def test_a_variant_of_a_users_game_drops_its_docstring():
    class Solo(Whist):
        teams = 0

        def score(self, seat):
            return self.tricks[seat]

    assert "Two teams" in told(Whist)
    assert "Two teams" not in told(Solo) and "no fixed teams" in told(Solo)


def test_a_variant_that_changes_nothing_keeps_the_words_of_its_game():
    class Renamed(Hearts):
        name = "chase_the_lady"

    assert told(Renamed) == told(Hearts)


@pytest.mark.slow
def test_the_prompt_and_the_rules_page_are_the_variants(tmp_path):
    from fastapi.testclient import TestClient

    from trickgym.web.app import create_app

    client = TestClient(create_app({}, tg.Game(SmallHearts), "random"), "http://127.0.0.1")
    page = client.post("/api/rules", json={"game": "small_hearts"}).text
    table = tg.Table(SmallHearts)
    for text in (page, table.view(table.seat).prompt()):
        assert "dealt 4 cards" in text and "thirteen" not in text
