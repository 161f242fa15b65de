"""A club player's rules of thumb for Five Hundred."""

import trickgym as tg

JOKER, ACES, KINGS, QUEENS, JACKS = map(tg.cards, ("joker", "A", "K", "Q", "J"))
LOW = tg.cards("4 5 6 7")

# A hand's points with a suit as trumps. The joker, the bowers and the ace count as trumps too.
TRUMP, JOKER_HELD, RIGHT_BOWER, LEFT_BOWER, TRUMP_ACE = 10, 4, 6, 3, 2
SIDE_ACE, SIDE_KING = 7, 4
NO_TRUMPS = {JOKER: 15, ACES: 12, KINGS: 6, QUEENS: 2}
SUPPORT = 10  # on, in the strain of the partner's bid
CAUTION = 2  # off, in any other, or once the partner has passed
FOR_SIX, FOR_SEVEN, FOR_EACH_MORE = 40, 54, 16
MISERE_RISK = 5  # the most: one for each card over a seven, and another for each over a jack


def heuristic(game):
    if game.phase == "bid":
        return bid(game)
    legal = game.hand if game.phase == "discard" else game.playable()
    if game.contract == "misere":
        return play_misere(game, legal)
    best = masters(game)
    card = None
    if game.phase == "play":
        card = lead(game, legal, best) if game.leading else follow(game, legal)
    return throw_low(game, legal, best) if card is None else card


# The auction.


def bid(game):
    """As many tricks as the hand is worth, in its best strain."""
    partner = game.partner_of(game.seat)
    if game.bidder == partner and game.contract == "misere":
        return "pass"
    choice, most = "pass", FOR_SIX - 1
    for strain in (*tg.SUITS, "no_trumps"):
        points = points_in_no_trumps(game) if strain == "no_trumps" else points_with_trumps(game, strain)
        if game.bidder == partner and game.contract.endswith(strain):
            points += SUPPORT
        elif game.bidder == partner or game.passed[partner]:
            points -= CAUTION
        call = f"bid{min(max(7 + (points - FOR_SEVEN) // FOR_EACH_MORE, 6), 10)}_{strain}"
        if points > most and (game.contract is None or game.calls.index(call) > game.calls.index(game.contract)):
            choice, most = call, points
    risk = len(game.hand - LOW) + len(game.hand & (JOKER | ACES | KINGS | QUEENS))
    if choice == "pass" and game.bidder != partner and risk <= MISERE_RISK and "misere" in game.may_bid():
        return "misere"
    return choice


def points_with_trumps(game, suit):
    right, left = game.hand & JACKS & suit, game.hand & JACKS & suit.same_colour
    trumps = game.hand & (suit | JOKER) | left
    side = game.hand - trumps
    points = TRUMP * len(trumps) + JOKER_HELD * len(trumps & JOKER) + TRUMP_ACE * len(trumps & ACES)
    points += RIGHT_BOWER * len(right) + LEFT_BOWER * len(left)
    return points + SIDE_ACE * len(side & ACES) + SIDE_KING * len(side & KINGS)


def points_in_no_trumps(game):
    return sum(points * len(game.hand & kind) for kind, points in NO_TRUMPS.items())


# The play. Where a card is chosen, None stands for a low one.


def suit_with(game, card):
    return game.cards_of(game.suit_of(card))


def masters(game):
    """The cards of the hand that are now the highest of their suits."""
    out = game.outstanding
    return game.hand & [card for card in game.hand if not out & suit_with(game, card) & game.stronger_than(card)]


def lowest(game, cards):
    return min(cards, key=game.rank_of)


def ruffed_by(game, seat):
    """The side suits that a seat is out of, while it may still hold a trump."""
    void = game.shown_out_of(seat)
    return void - game.trumps if (game.outstanding & game.trumps) - void else void - void


def lead(game, legal, best):
    """The bidders draw trumps. Then anybody cashes masters, gives the partner a ruff, or sets up a long suit."""
    left, partner, right = game.left_of(game.seat), game.partner_of(game.seat), game.left_of(game.seat, 3)
    trumps = legal & game.trumps
    against = (game.outstanding & game.trumps) - (game.shown_out_of(left) & game.shown_out_of(right))
    if game.trump is not None and game.bidder in (game.seat, partner) and trumps and against:
        if trumps & best or (game.bidder == game.seat and len(trumps) >= 3):
            return lowest(game, trumps.prefer(best))
        if game.bidder == partner and len(against) > 4:
            return max(trumps, key=game.rank_of)
    side = legal - game.trumps - ruffed_by(game, left) - ruffed_by(game, right)
    if side & best:
        return max(side & best, key=lambda card: len(game.outstanding & suit_with(game, card)))
    if side & ruffed_by(game, partner):
        return lowest(game, side & ruffed_by(game, partner))
    if game.trump is None and side:
        return max(side, key=lambda card: len(legal & suit_with(game, card)))
    if trumps and len(legal - trumps) <= 1 and trumps <= best:
        return lowest(game, trumps)
    return None


def follow(game, legal):
    """Second hand low, and third hand high; but take a trick that is sure, as cheaply as can be."""
    winners = legal & game.winners
    threats = (game.outstanding - game.shown_out_of(game.left_of(game.seat))).prefer(game.suit_led)
    if len(game.trick) == 3:
        threats = threats - threats
    sure = winners & [card for card in winners if not threats & game.stronger_than(card)]
    if not winners or (game.winner == game.partner_of(game.seat) and len(threats & game.winners) <= (0 if sure else 1)):
        return None
    if sure or not winners & game.suit_led or threats - game.suit_led:
        return lowest(game, sure or winners)
    return max(winners, key=game.rank_of) if len(game.trick) == 2 else None


def throw_low(game, legal, best):
    """Keep trumps and masters, guard kings, and shorten a suit to ruff it."""
    spare = legal.prefer(~game.trumps).prefer(~game.winners).prefer(~best)
    return min(spare, key=lambda card: game.rank_of(card) + worth_keeping(game, suit_with(game, card), best))


def worth_keeping(game, suit, best):
    held = game.hand & suit
    if game.phase == "discard":
        return 6 * len(held) + 5 * len(held & KINGS) + 3 * len(held & best)
    return (4 if game.hand & game.trumps else 1) * len(held) + (10 if held & KINGS and len(held) <= 2 else 0)


def under(game, card, among):
    """How many of these are of its suit, and no higher."""
    return len((among & suit_with(game, card)) - game.stronger_than(card))


def play_misere(game, legal):
    """Everybody leads low and ducks. Once the bidder is safe in a trick, the others get rid of high cards."""
    out = game.outstanding
    if game.phase == "play" and game.leading:
        wanted = legal.prefer(~JOKER).prefer(~game.shown_out_of(game.bidder))
        return min(wanted, key=lambda card: 3 * under(game, card, out) - len(out & game.stronger_than(card)))
    is_safe = game.played[game.bidder] & game.trick and game.winner != game.bidder
    losers = legal if is_safe else legal - game.winners
    if not losers:
        return lowest(game, legal)
    guard = 0 if losers & game.suit_led else 2
    return max(losers, key=lambda card: game.rank_of(card) - guard * under(game, card, game.hand))
