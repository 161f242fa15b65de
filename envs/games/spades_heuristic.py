"""A club player's rules of thumb for Spades. Tricks are counted in tenths."""

from typing import Any

from trickgym.envs.kit.cards import CLUBS, DIAMONDS, HEARTS, SPADES, Card, Cards, cards
from trickgym.envs.kit.fields import Seat

SIDE_SUITS = (CLUBS, DIAMONDS, HEARTS)
ACES, KINGS, QUEENS = cards("A"), cards("K"), cards("Q")

# What a holding is worth. A tuple goes by the length of the suit, from none.
SPADE_LENGTH = (-4, -2, 1, 4, 8, 14, 20, 27, 35, 45, 55, 70, 85, 100)
SPADE_HONOURS = {"A": 10, "K": 8, "Q": 6, "J": 4, "T": 2}
SIDE_ACE = 9
SIDE_KING = (0, 1, 8, 8, 7, 6, 4)
SIDE_QUEEN = (0, 0, 1, 3, 2, 1, 1)
RUFFS = ((0, 0, 0), (5, 5, 3), (9, 7, 4), (13, 9, 4))  # with 0 to 3 spades: for a void, a singleton and a doubleton
ROUNDING = 2
FOR_OTHER_BIDS = 2  # off, for each trick by which an earlier bid is over three

# The risk of a nil is one for each rank by which a side suit's three lowest cards are over a 3, an 8 and a ten.
SAFE_RANKS = (1, 6, 8)
SAFE_SPADE = 7  # a nine
ACE_RISK = 3  # on top, for an ace among those three
SPADE_RISK = 2  # for each spade, and for each rank by which it is over the safe one
MOST_RISK = 6
SMALLEST_BONUS = 30  # for which a nil is worth more than the trick that it would bid

# The play.
SPARE_TO_SET = 1  # with no more tricks than these that neither team needs, play to set the others
SLACK_TO_ATTACK = 3  # tricks in hand, over twice the team's need, before it ducks ahead of a nil
CHEAP_BAGS = 20  # under such a penalty, take every trick
KING_GUARD = 8  # a discard is chosen by its rank, plus this for the last guard of a king
FOR_LENGTH = 7  # plus this for each card of its suit, with spades to ruff with


def heuristic(game: Any) -> str:
    if game.phase == "bid":
        return bid(game)
    legal: Cards = game.playable()
    best = masters(game)
    is_nil = is_on_nil(game, game.seat)
    target = nil_to_set(game)
    if not is_nil and needs_cover(game):
        card = cover(game, legal, best)
    elif not is_nil and target is None and wants_tricks(game, best):
        card = lead_to_win(game, legal, best) if game.leading else follow_to_win(game, legal)
    elif game.leading:
        return lead_low(game, legal if target is None else legal.prefer(~game.shown_out_of(target)))
    else:
        return duck(game, legal, is_nil)
    return throw_low(game, legal, best) if card is None else card


# The bidding.


def bid(game: Any) -> str:
    partners = game.bid[game.partner_of(game.seat)]
    if partners != 0 and game.nil_bonus >= SMALLEST_BONUS and is_safe_for_nil(game):
        return "nil"
    earlier = [other for other in game.bid if other is not None]
    tricks = (count_tricks(game) + ROUNDING - FOR_OTHER_BIDS * (sum(earlier) - 3 * len(earlier))) // 10
    if game.seat == game.dealer:
        tricks = min(tricks, game.hand_size - sum(earlier))
    if partners is not None and game.hands_played:
        tricks = for_the_match(game, tricks, partners)
    call: str = game.calls[min(max(tricks, 1), game.hand_size - (partners or 0))]
    return call


def for_the_match(game: Any, tricks: int, partners: int) -> int:
    """In what looks like the last hand, shade a bid that is more than enough, and stretch one that falls short."""
    right, left = game.left_of(game.seat, 3), game.left_of(game.seat)
    theirs = game.scores[right] + promised(game, game.bid[right]) + promised(game, game.bid[left])
    ours = game.scores[game.seat] + promised(game, partners) + 10 * tricks
    if ours - 10 >= max(game.target, theirs + 20):
        return tricks - 1
    if theirs >= max(game.target, ours - 2) and theirs < ours + 20:
        return int(tricks + (theirs - ours + 12) // 10)
    return tricks


def promised(game: Any, tricks: int | None) -> int:
    """What a bid would score. One that is still to come is taken to be three."""
    return int(30 if tricks is None else 10 * tricks or game.nil_bonus)


def count_tricks(game: Any) -> int:
    spades = game.hand & SPADES
    tenths = SPADE_LENGTH[len(spades)] + sum(SPADE_HONOURS.get(card.rank, 0) for card in spades)
    for suit in SIDE_SUITS:
        held = game.hand & suit
        tenths += SIDE_ACE if held & ACES else 0
        tenths += SIDE_KING[min(len(held), 6)] if held & KINGS else 0
        tenths += SIDE_QUEEN[min(len(held), 6)] if held & QUEENS else 0
        tenths += RUFFS[min(len(spades), 3)][len(held)] if len(held) < 3 else 0
    return tenths


def is_safe_for_nil(game: Any) -> bool:
    """Only the three lowest cards of a side suit matter, since it is seldom led a fourth time."""
    spades = game.hand & SPADES
    if len(spades) > 3 or spades & (ACES | KINGS):
        return False
    risk = SPADE_RISK * sum(1 + max(game.rank_of(card) - SAFE_SPADE, 0) for card in spades)
    for card in game.hand - SPADES:
        lower = len((game.hand & card.suit) - game.stronger_than(card)) - 1
        if lower < 3:
            risk += max(game.rank_of(card) - SAFE_RANKS[lower], 0) + (ACE_RISK if card in ACES else 0)
    return bool(risk <= MOST_RISK)


# The state of the hand.


def is_on_nil(game: Any, seat: Seat) -> bool:
    return bool(game.bid[seat] == 0 and game.tricks[seat] == 0)


def has_played(game: Any, seat: Seat) -> bool:
    return bool(game.played[seat] & game.trick)


def needed(game: Any, seat: Seat) -> int:
    """The tricks that a team still needs."""
    counted = sum(game.tricks[member] for member in game.team_of(seat) if game.bid[member] or game.nil_tricks_help)
    return int(max(game.contract(seat) - counted, 0))


def goes_out(game: Any, seat: Seat) -> bool:
    """Whether making its contract would take a team to the target."""
    return bool(game.hands_played and game.scores[seat] + 10 * game.contract(seat) >= game.target)


def wants_tricks(game: Any, best: Cards) -> bool:
    """For the contract, or to set the others. Any other trick is a bag."""
    left = game.hand_size - game.tricks_played
    ours, theirs = needed(game, game.seat), needed(game, game.left_of(game.seat))
    spare = left - ours - theirs
    if ours > left or game.bag_penalty < CHEAP_BAGS or (0 < theirs <= left and spare <= SPARE_TO_SET):
        return True
    if (0 < theirs <= left and goes_out(game, game.left_of(game.seat))) or (ours and goes_out(game, game.seat)):
        return True
    return ours > max(len(best & SPADES), len(game.hand & SPADES) - len(game.outstanding & SPADES))


def masters(game: Any) -> Cards:
    """The cards of the hand that are now the highest of their suits."""
    out = game.outstanding
    best: Cards = game.hand & [card for card in game.hand if not out & card.suit & game.stronger_than(card)]
    return best


def lowest(choices: Cards) -> Card:
    """The deck is in the order of rank."""
    return next(iter(choices))


def highest(game: Any, choices: Cards) -> Card:
    return max(choices, key=game.rank_of)


def over(game: Any, card: Card) -> int:
    """How many higher cards of its suit are still out."""
    return len(game.outstanding & card.suit & game.stronger_than(card))


def under(game: Any, card: Card) -> int:
    return len((game.outstanding & card.suit) - game.stronger_than(card))


# Losing tricks.


def lead_low(game: Any, legal: Cards) -> Card:
    """The card that is likeliest to be beaten."""
    return min(legal, key=lambda card: 3 * under(game, card) - over(game, card))


def duck(game: Any, legal: Cards, is_nil: bool) -> Card:
    """Get rid of the most dangerous card that loses. If the trick is the team's anyway, spend a high card on it."""
    partner = game.partner_of(game.seat)
    losers: Cards = legal - game.winners
    is_settled = len(game.trick) == game.seats - 1 or (
        not is_nil and not game.outstanding & game.suit_led & game.winners
    )
    if is_settled and (not losers or (game.winner == partner and not is_nil)):
        losers = legal
    if not losers:
        return lowest(legal)
    if losers & game.suit_led:
        return highest(game, losers)
    return max(losers, key=lambda card: under(game, card) + (4 if card in SPADES else 0))


def throw_low(game: Any, legal: Cards, best: Cards) -> Card:
    """Keep spades and masters, guard kings, and shorten a suit to ruff it."""
    spare = legal.prefer(~SPADES).prefer(~game.winners)
    if game.leading:
        spare = spare.prefer(~ruffed_by_the_others(game))
    return min(spare.prefer(~best), key=lambda card: game.rank_of(card) + worth_keeping(game, game.hand & card.suit))


def worth_keeping(game: Any, held: Cards) -> int:
    return (KING_GUARD if held & KINGS and len(held) == 2 else 0) + (
        FOR_LENGTH * len(held) if game.hand & SPADES else 0
    )


# Nil. From here on, None stands for a low card.


def needs_cover(game: Any) -> bool:
    partner = game.partner_of(game.seat)
    if not is_on_nil(game, partner):
        return False
    if has_played(game, partner):
        return bool(game.winner == partner)
    return bool(game.leading or game.suit_led - game.shown_out_of(partner))


def cover(game: Any, legal: Cards, best: Cards) -> Card | None:
    """Overtake the partner, or play high ahead of it. Lead a suit that it is out of."""
    partner = game.partner_of(game.seat)
    if game.leading:
        void = legal & game.shown_out_of(partner)
        return lowest(void.prefer(best)) if void else min(legal, key=lambda card: over(game, card))
    winners = legal & game.winners
    if not winners:
        return None
    if has_played(game, partner) or not winners & game.suit_led:
        return lowest(winners)
    return highest(game, winners) if len(game.outstanding & game.suit_led & game.winners) > 1 else None


def nil_to_set(game: Any) -> Seat | None:
    """An opponent on nil who is winning this trick, or may be left to if the contract can afford it."""
    for bidder in (game.left_of(game.seat), game.left_of(game.seat, 3)):
        if is_on_nil(game, bidder):
            if has_played(game, bidder):
                can_be_set = game.winner == bidder
            else:
                slack = game.hand_size - game.tricks_played - 2 * needed(game, game.seat)
                higher = (game.outstanding & game.suit_led & game.winners) - game.shown_out_of(bidder)
                can_be_set = slack >= SLACK_TO_ATTACK and (game.leading or len(higher) > 3)
            if can_be_set:
                return bidder  # type: ignore[no-any-return]
    return None


# Winning tricks.


def ruffed_by(game: Any, seat: Seat) -> Cards:
    """The side suits that a seat is out of, while it may still hold a spade."""
    void: Cards = game.shown_out_of(seat)
    return void - SPADES if (game.outstanding & SPADES) - void else void - void


def ruffed_by_the_others(game: Any) -> Cards:
    return ruffed_by(game, game.left_of(game.seat)) | ruffed_by(game, game.left_of(game.seat, 3))


def lead_to_win(game: Any, legal: Cards, best: Cards) -> Card | None:
    """Cash a master, give the partner a ruff, or draw trumps from length."""
    side = legal - SPADES - ruffed_by_the_others(game)
    if side & best:
        card = max(side & best, key=lambda card: under(game, card))
        if under(game, card) or not game.outstanding & SPADES:
            return card
    for_partner = side & ruffed_by(game, game.partner_of(game.seat))
    if for_partner:
        return lowest(for_partner)
    if legal & best & SPADES and 2 * len(game.hand & SPADES) >= len(game.outstanding & SPADES):
        return lowest(best & SPADES)
    return None


def follow_to_win(game: Any, legal: Cards) -> Card | None:
    """Second hand low, and third hand high; but take a trick that is sure, as cheaply as can be."""
    winners: Cards = legal & game.winners
    threats = threats_from_the_left(game)
    partner = game.partner_of(game.seat)
    if not winners or (game.winner == partner and not threats & game.winners):
        return None
    for card in winners:
        if not threats & game.stronger_than(card):
            return card
    if game.winner == partner and len(threats & game.winners) <= 2:
        return None
    if not winners & game.suit_led or threats - game.suit_led:
        return lowest(winners)
    if len(game.trick) == 1 and not is_on_nil(game, partner):
        return None
    unbeaten = threats & game.stronger_than(highest(game, winners))
    return next(card for card in winners if threats & game.stronger_than(card) == unbeaten)


def threats_from_the_left(game: Any) -> Cards:
    """What an opponent who is still to play may win with. It is taken to follow suit until it has failed to."""
    left = game.left_of(game.seat)
    possible: Cards = game.outstanding - game.shown_out_of(left)
    if has_played(game, left) or is_on_nil(game, left):
        return possible - possible
    return possible.prefer(game.suit_led)
