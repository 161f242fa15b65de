"""A club player's rules of thumb for Hearts. It never sets out to shoot the moon."""

from typing import Any

from trickgym.envs.kit.cards import HEARTS, SPADES, Card, Cards, cards
from trickgym.envs.kit.fields import Seat

QUEEN = cards("QS")
OVER_THE_QUEEN = cards("KS AS")
JACK = cards("JD")
JACK_OR_OVER = cards("JD QD KD AD")
PENALTIES = HEARTS | QUEEN

ENOUGH_SPADES = 3  # under the queen, to keep her or the cards over her
SAFE_LENGTH = 4  # with so many of a suit to spare, everyone is likely to follow
EARLY_TRICKS = 7  # in which the lead is no burden
MOON_POINTS = 19  # one seat is after the moon if it has taken as many, and nobody else any
MOON_HEARTS = 8  # or as many hearts


def heuristic(game: Any) -> Card:
    if game.phase == "pass":
        return max(game.hand, key=lambda card: urge_to_pass(game, card))  # type: ignore[no-any-return]
    legal: Cards = game.playable()
    void = shown_out(game)
    if game.leading:
        return min(legal, key=lambda card: risk_of_leading(game, card, void))
    if legal & game.suit_led:
        return follow(game, legal, void)
    return throw(game, legal)


def lowest(choices: Cards) -> Card:
    """The deck is in the order of rank."""
    return next(iter(choices))


def highest(game: Any, choices: Cards) -> Card:
    return max(choices, key=game.rank_of)


def under(game: Any, card: Card, among: Cards) -> int:
    """How many of these are lower cards of its suit."""
    return len((among & card.suit) - game.stronger_than(card) - card)


def shown_out(game: Any) -> Cards:
    """The suits that somebody who is still to play has failed to follow."""
    void: Cards = game.hand - game.hand
    for places in range(1, game.seats):
        if places < game.seats - len(game.trick):
            void = void | game.shown_out_of(game.left_of(game.seat, places))
    return void


def shooter(game: Any) -> Seat | None:
    """Another seat that has taken every penalty so far, and enough to be after the moon."""
    taken = (game.gone - game.trick) & PENALTIES
    if game.points_in(taken) >= MOON_POINTS or len(taken & HEARTS) >= MOON_HEARTS:
        for seat in range(game.seats):
            if seat != game.seat and taken <= game.taken[seat]:
                return seat
    return None


def may_win(game: Any, seat: Seat | None) -> bool:
    """This trick."""
    return seat is not None and (game.winner == seat or not game.played[seat] & game.trick)


def urge_to_pass(game: Any, card: Card) -> int:
    """High spades that lack guards, and then high cards of short suits."""
    if card in SPADES:
        guards = len((game.hand & SPADES) - QUEEN - OVER_THE_QUEEN)
        if guards >= ENOUGH_SPADES or card not in QUEEN | OVER_THE_QUEEN:
            return -50
        return 50 if card in QUEEN else 40
    if game.jack_of_diamonds and card in JACK_OR_OVER:
        return -40
    return int(2 * game.rank_of(card) - 2 * under(game, card, game.hand) - len(game.hand & card.suit))


def risk_of_leading(game: Any, card: Card, void: Cards) -> int:
    """Lead low from a short suit that everyone can follow, and lead spades to force out the queen."""
    out = game.outstanding
    lower, higher = under(game, card, out), out & game.stronger_than(card)
    if card in QUEEN:
        return -100 if higher and not lower else 200
    if (card in OVER_THE_QUEEN and out & QUEEN) or (game.jack_of_diamonds and card in JACK and higher):
        return 150
    risk = len(game.hand & card.suit) + (3 * lower if card in void else 0)
    if not higher:
        risk += 10 if lower else 100
    if card in SPADES and not game.gone & QUEEN:
        risk += 14 if game.hand & (QUEEN | OVER_THE_QUEEN) else -18
    return risk


def follow(game: Any, legal: Cards, void: Cards) -> Card:
    """Duck with the highest card that loses, unless the trick can be won safely with a high one."""
    losers = legal - game.winners
    is_last = len(game.trick) == game.seats - 1
    is_for_the_moon = may_win(game, shooter(game))
    if losers & QUEEN and not (is_for_the_moon and legal - QUEEN):
        return lowest(losers & QUEEN)
    if game.jack_of_diamonds and legal & JACK:
        if game.winners & JACK and (is_last or not game.outstanding & JACK_OR_OVER):
            return lowest(legal & JACK)
        legal, losers = legal - JACK, losers - JACK
    safe = legal - QUEEN - OVER_THE_QUEEN if game.outstanding & QUEEN and not is_last else legal - QUEEN
    if safe and is_worth_winning(game, void, is_for_the_moon):
        return highest(game, safe)
    if losers:
        return highest(game, losers.prefer(~QUEEN))
    if safe and (is_last or not game.outstanding & game.stronger_than(lowest(safe))):
        return highest(game, safe)
    return lowest(safe or legal.prefer(~QUEEN))


def is_worth_winning(game: Any, void: Cards, is_for_the_moon: bool) -> bool:
    """To stop a moon, for the jack, or because the trick is clean and will likely stay so."""
    if game.jack_of_diamonds and game.trick & JACK and not game.trick & QUEEN:
        return True
    if game.trick & PENALTIES:
        return is_for_the_moon
    to_come = game.seats - 1 - len(game.trick)
    if not to_come:
        return bool(game.tricks_played < EARLY_TRICKS)
    if game.tricks_played == 0 and game.clean_first_trick:
        return True
    return not game.suit_led & void and len(game.outstanding & game.suit_led) - to_come >= SAFE_LENGTH


def throw(game: Any, legal: Cards) -> Card:
    """The queen, or else the most dangerous card. Against a moon, give a penalty to anyone else."""
    if game.jack_of_diamonds:
        legal = legal.prefer(~JACK)
    after_the_moon = shooter(game)
    if may_win(game, after_the_moon):
        return lowest(legal.prefer(~PENALTIES))
    if after_the_moon is not None:
        legal = legal.prefer(PENALTIES)
    return max(legal.prefer(QUEEN), key=lambda card: urge_to_throw(game, card))


def urge_to_throw(game: Any, card: Card) -> int:
    """High cards of short suits. Low spades stay while the queen is out."""
    if card in SPADES and game.outstanding & QUEEN:
        return 20 if card in OVER_THE_QUEEN else -20
    urge = 2 * under(game, card, game.outstanding) - under(game, card, game.hand) - 2 * len(game.hand & card.suit)
    return urge + 1 if card in HEARTS else urge
