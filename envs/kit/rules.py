"""The class that a game's author extends. Its methods run as Python, and the compiler reads them too."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

from trickgym.envs.core import tricks as play
from trickgym.envs.core import twins
from trickgym.envs.core.state import MOST_CARDS_IN_A_DECK, OVER
from trickgym.envs.jit.bits import has, index
from trickgym.envs.kit import exchanges
from trickgym.envs.kit import stock as pile
from trickgym.envs.kit.bridge import announced, bits_of, card_numbered, cards_in, check
from trickgym.envs.kit.cards import TRUMPS, Card, Cards, Suit
from trickgym.envs.kit.fields import BySeat, Field, Seat, core, public, record_of, shape_of
from trickgym.envs.kit.origin import note_origin
from trickgym.envs.support.errors import RulesError

MOST_HANDS = 1000
MOST_POINTS = 30_000  # of a seat, in one hand
SCORE_LIMIT = 1_000_000  # at the start of a match
MOST_SCORE = SCORE_LIMIT + MOST_HANDS * MOST_POINTS


def _first_active(seat: int, sitting_out: Any) -> int:
    seats = len(sitting_out)
    return next(other % seats for other in range(seat, seat + seats) if not sitting_out[other % seats])


class Rules:
    """One trick-taking game. `docs/your-own-game.md` is its manual."""

    # What a game states. The first four may be properties that read options.
    seats: Any
    deck: Any
    calls: Any = ()
    teams: Any = 0
    name: ClassVar[str] = ""
    card_points: ClassVar[Mapping[Any, int]] = {}
    zero_sum: ClassVar[bool] = False
    most_calls: ClassVar[int] = 40
    most_hands: ClassVar[int] = 200
    suits: ClassVar[Sequence[Suit]] = ()
    tokens: ClassVar[Sequence[str]] = ()
    heuristic: ClassVar[Any] = None  # a method that gives the move of the seat to act. A variant does not inherit it.
    wording: ClassVar[Any] = None  # a subclass of `Wording`, which a variant does not inherit either

    # What it may read. `hand_size` and `trump` may also be stated, as constants.
    hand_size: int = core("hand_size")
    trump: Suit | None = public("the trump suit")
    phase: str = core("phase")
    seat: Seat = core("seat")
    dealer: Seat = core("dealer")
    hands: BySeat[Cards] = core("hands")
    upcard: Card = core("upcard")
    kitty: Cards = core("undealt")
    stock: int = core("stock", range(MOST_CARDS_IN_A_DECK + 1))
    taker: Seat = core("taker")
    taken_up: Cards = core("taken_up")
    buried: Cards = core("buried")
    sitting_out: BySeat[bool] = public("it takes no part in the play")
    trick: Cards = core("trick")
    suit_led: Cards = core("led")
    winners: Cards = core("beats")
    leader: Seat = core("leader")
    winner: Seat = core("winner")
    tricks_played: int = core("tricks")
    tricks: BySeat[int] = core("won")
    taken: BySeat[Cards] = core("taken")
    played: BySeat[Cards] = core("played")
    gone: Cards = core("gone")
    points: BySeat[int] = core("points", range(-MOST_POINTS, MOST_POINTS + 1))
    scores: BySeat[int] = core("scores", range(-MOST_SCORE, MOST_SCORE + 1))
    hands_played: int = core("hands_played", range(MOST_HANDS + 1))

    def __init_subclass__(cls) -> None:
        note_origin(cls)

    def __init__(self) -> None:
        raise RulesError(f"{type(self).__name__} is not made directly; give the class itself to tg.Game or tg.Table")

    def __setattr__(self, name: str, value: object) -> None:
        if not isinstance(getattr(type(self), name, None), Field):
            raise RulesError(f"self.{name} is not a field; declare it in the class, with tg.public or tg.private")
        super().__setattr__(name, value)

    # What a game overrides.

    def check_options(self) -> None:
        """Raise a ValueError for options that do not fit together."""

    def hand_sizes(self) -> Sequence[int]:
        """For each hand of a match in turn, and then round again."""
        return [self.hand_size] * int(self.seats)

    def suit_of(self, card: Card) -> Suit | None:
        """The suit that a card follows."""
        return card.suit or self.trump or TRUMPS

    def rank_of(self, card: Card) -> int:
        """Within its suit, a card beats those with a lower number."""
        rank: int = shape_of(self).ranks[card.rank]
        return rank

    def begin(self) -> None:
        """After the deal. The dealer's left is asked the first question, or leads, unless this says otherwise."""

    def playable(self) -> Any:
        """Follow suit if you can."""
        return self.hand.prefer(self.suit_led)

    def before_card(self) -> None:
        """When `self.seat` is about to play to a trick. It may `ask` a question first."""

    def suit_to_follow(self) -> Suit | None:
        """Of a trick that has a card."""
        return self.suit_of(next(iter(self.trick)))

    def beaten_by(self, card: Card) -> Any:
        """The cards that would take the trick from this one, which is the best in it so far."""
        return cards_in(self, ranks_now(self).stronger[card])

    def on_play(self, card: Card) -> None:
        """After `self.seat` has played a card."""

    def on_trick(self, winner: Seat) -> None:
        """After a trick's last card, while `self.trick` still holds it."""

    def score(self, seat: Seat) -> int:
        """A seat's points for a finished hand. More is better."""
        raise NotImplementedError

    def plays_for(self, seat: Seat) -> int:
        """During the play, a number that the seats of one side share. Nobody is told, so it may read any card."""
        side: int = seat % (self.teams or self.seats)
        return side

    def after_hand(self) -> None:
        """Once `self.points` are known, to bring any kept fields up to date."""

    def match_over(self) -> bool:
        """Once a hand's points are in `self.scores`."""
        return self.hands_played >= len(shape_of(self).sizes)

    @staticmethod
    def explain(options: Mapping[str, Any]) -> Iterable[str]:
        """The rules under these options, as paragraphs for a newcomer. Without it, the docstrings serve."""
        return []

    # What it may ask.

    @property
    def hand(self) -> Cards:
        """Of the seat to act, or of the dummy that it is to play for."""
        if shape_of(self).has_dummy:
            return cards_in(self, exchanges.hand_to_play(record_of(self)))
        return self.hands[self.seat]

    @property
    def turn(self) -> Seat:
        """In the play, the seat whose card is due."""
        return index(exchanges.whose_turn(record_of(self)), shape_of(self).seats)

    @property
    def leading(self) -> bool:
        return not self.trick

    @property
    def trumps(self) -> Cards:
        return cards_in(self, ranks_now(self).trumps)

    @property
    def first_buried(self) -> Cards:
        """The first card that was put away or replaced, if there is one."""
        return cards_in(self, exchanges.first_put_away(record_of(self)))

    def cards_of(self, suit: Suit | None) -> Cards:
        """The cards that follow a suit now, whatever is printed on them."""
        return cards_in(self, ranks_now(self).cards.get(suit, 0))

    @property
    def outstanding(self) -> Cards:
        """The cards that have not been played, and that the seat to act neither holds nor has put away."""
        put_away = cards_in(self, exchanges.put_away_by_the_seat(record_of(self)))
        return cards_in(self, shape_of(self).all_cards) - (self.hands[self.seat] | self.gone | put_away)

    def shown_out_of(self, seat: Seat) -> Cards:
        """Every card of the suits that a seat has failed to follow."""
        cards = cards_in(self, 0)
        for number, suit in enumerate(shape_of(self).suits):
            seats = play.shown_out(record_of(self), number)
            cards = cards | self.cards_of(suit) if has(seats, _checked(self, seat)) else cards
        return cards

    def shown_by(self, seat: Seat) -> Cards:
        """The cards that everyone knows a seat to hold, such as a dummy's."""
        return cards_in(self, exchanges.shown_by(record_of(self), _checked(self, seat)))

    def stronger_than(self, card: Card) -> Cards:
        """The cards that would take a trick from it: the higher ones of its suit and, over a plain suit, trumps."""
        return cards_in(self, ranks_now(self).stronger[card])

    def left_of(self, seat: Seat, places: int = 1) -> Seat:
        if places == 1:
            return index(play.left_of(_checked(self, seat), self.seats), shape_of(self).seats)
        other: int = (_checked(self, seat) + places) % self.seats
        return other

    def partner_of(self, seat: Seat) -> Seat:
        """The next seat of the same team."""
        check(self.teams, "partner_of needs teams")
        return self.left_of(seat, self.teams)

    def team_of(self, seat: Seat) -> list[Seat]:
        """With that seat first. Without teams, each seat is its own."""
        return [self.left_of(seat, places) for places in range(0, self.seats, self.teams or self.seats)]

    def team_tricks(self, seat: Seat) -> int:
        return sum(self.tricks[member] for member in self.team_of(seat))

    def points_in(self, cards: Cards) -> int:
        """By `card_points`."""
        return sum(points * len(cards & kind) for kind, points in self.card_points.items())

    def holder(self, card: Any) -> Seat:
        """The seat that holds a card or has played it, or None. Nobody is told, so it is for scoring."""
        holder: Any = None
        for seat in range(shape_of(self).seats):
            holder = seat if card in self.hands[seat] | self.played[seat] else holder
        return holder  # type: ignore[no-any-return]

    # What it may do.

    def ask(self, seat: Seat, question: str) -> None:
        """Put the question that `on_QUESTION` takes the answer to."""
        if not _is_calling(self):
            check(shape_of(self).asks_in_play and self.phase != "over", ASKED_LATE)
            check(question in shape_of(self).first_actions, "a question during the play is answered by a call")
        exchanges.ask(record_of(self), _checked(self, seat), shape_of(self).phase_of(question))

    def lead(self, seat: Seat) -> None:
        """Begin the play, with this seat or, if it sits out, the next."""
        check(_is_calling(self), "lead is for the first trick, and only once; after that the winner leads")
        check(not all(self.sitting_out), "every seat sits out")
        look_at_all(self)
        if shape_of(self).draws:
            check_draws(self)
        else:
            check(
                all(self.sitting_out[s] or len(self.hands[s]) == self.hand_size for s in range(self.seats)),
                "play begins with hands of the wrong size: put away as many cards as were taken, and pick up any given",
            )
        play.start_play(record_of(self), active_from(self, _checked(self, seat)))

    def play_on(self) -> None:
        """After a question during the play, go on to the card that is due."""
        check(self.phase not in ("play", "over") and not _is_calling(self), "play_on ends a question during the play")
        exchanges.call_for_a_card(record_of(self))

    def end_hand(self) -> None:
        """Stop, and score the hand as it stands."""
        exchanges.ask(record_of(self), self.seat, OVER)

    def sit_out(self, seat: Seat) -> None:
        check(_is_calling(self), "a seat can sit out only before the first lead")
        if not self.sitting_out[seat]:
            self.sitting_out[seat] = True
            exchanges.drop_seat(record_of(self))

    def turn_up(self) -> Card:
        """A game that calls this has an upcard in each deal, from the cards that were not dealt."""
        return self.upcard

    def show_last_card(self, seat: Seat) -> Card:
        """A game that calls this has one of the dealer's cards as the upcard of each deal."""
        check(seat == self.dealer, "only the dealer has a last card to show")
        self.show(self.upcard)
        return self.upcard

    def take_upcard(self, seat: Seat) -> None:
        check(self.upcard is not None and self.upcard not in self.hands[self.dealer], "there is no upcard to take")
        _take(self, seat, self.upcard)

    def take_kitty(self, seat: Seat) -> None:
        """Add every card that was not dealt to a seat's hand."""
        check(self.kitty, "there is no kitty: every card was dealt, or it has been taken")
        _take(self, seat, self.kitty)

    def put_away(self, card: Card) -> None:
        """The seat that took up cards lays the one that it has just chosen face down."""
        _lay_down(self, card)
        if shape_of(self).has_twins:
            twins.keep_the_known_copy(record_of(self))
        exchanges.bury(record_of(self))

    def replace(self, card: Card, token: str) -> None:
        """The same, but it then holds one of `tokens` in that card's place, for all to see."""
        _lay_down(self, card)
        exchanges.replace(record_of(self), shape_of(self).numbers[token])

    def give(self, card: Card, seat: Seat) -> None:
        """The card just chosen goes face down to another seat, and lies there until `pick_up`."""
        _check_chosen(self, card)
        if shape_of(self).has_twins:
            check(twins.can_give(record_of(self), _checked(self, seat)), _TOLD_APART)
        exchanges.give(record_of(self), _checked(self, seat))

    def pick_up(self) -> None:
        """Every seat takes the cards that it has been given."""
        check(_is_calling(self), "cards are picked up before the first lead")
        exchanges.pick_up(record_of(self))

    def look(self, seat: Seat) -> None:
        """A game that calls this deals face down. A seat's hand is empty until it looks, or until the first lead."""
        exchanges.look(record_of(self), _checked(self, seat))

    def draw(self, seat: Seat) -> None:
        """A seat takes the top card of the stock. A game that calls this has one, of the cards that were not dealt."""
        _check_stock(self)
        pile.draw(record_of(self), _checked(self, seat))

    def turn_up_top(self) -> Card:
        """Let everyone see the stock's top card."""
        _check_stock(self)
        return card_numbered(self, pile.turn_up_top(record_of(self)))

    def swap_upcard(self, card: Any) -> None:
        """The seat to act takes the upcard from under the stock, and lays this card face up in its place."""
        _check_stock(self)
        given = self.hand & card
        check(
            self.upcard is not None and len(given) == 1, "swap_upcard needs an upcard, and one card of the seat to act"
        )
        pile.swap_upcard(record_of(self), bits_of(self, given))

    def close_stock(self) -> None:
        """No more is drawn in this hand."""
        pile.close(record_of(self))

    def make_dummy(self, seat: Seat, declarer: Seat) -> None:
        """From now on a seat's hand lies face up, and the other chooses its cards."""
        check(seat != declarer, "a dummy is played by another seat")
        exchanges.look(record_of(self), _checked(self, seat))
        self.show(self.hands[seat])
        exchanges.make_dummy(record_of(self), _checked(self, seat), _checked(self, declarer))

    def show(self, cards: Any) -> None:
        """Let everyone see these cards, where they are in a hand or the kitty."""
        exchanges.show(record_of(self), bits_of(self, cards))

    def reveal(self, card: Any) -> Seat:
        """Show a card, and give its `holder`."""
        self.show(card)
        return self.holder(card)

    def announce(self, fact: Any) -> Any:
        """Gives back a fact about hidden cards, which the rules mean everyone to learn."""
        return announced(self, fact)


ASKED_LATE = "ask comes too late: from the first lead on, questions begin in before_card"
_TOLD_APART = "with twins, a seat is given cards by only one other, and none that a third seat has seen"


def _checked(rules: Rules, seat: int) -> int:
    check(seat is not None and 0 <= seat < rules.seats, "there is no such seat; to go round the table, use left_of")
    return index(seat, shape_of(rules).seats)


def _is_calling(rules: Rules) -> bool:
    is_asked = rules.phase not in ("play", "over")
    return is_asked and not (shape_of(rules).asks_in_play and exchanges.has_begun(record_of(rules)))


def _check_stock(rules: Rules) -> None:
    check(pile.cards_left(record_of(rules)), "there is no stock: it has run out or is closed, so test self.stock first")


def _check_chosen(rules: Rules, card: Card) -> None:
    check(
        exchanges.is_chosen(record_of(rules), bits_of(rules, card), 2 if shape_of(rules).has_twins else 1),
        "only the card that a seat has just chosen can be given or put away, once, and before the next ask",
    )


def check_draws(rules: Rules) -> None:
    check(
        all(len(hand) == len(rules.hands[0]) for hand in rules.hands),
        "a trick begins with hands of different sizes: every seat must draw as many cards",
    )


def look_at_all(rules: Rules) -> None:
    for seat in range(rules.seats if shape_of(rules).deals_face_down else 0):
        exchanges.look(record_of(rules), seat)


def _take(rules: Rules, seat: int, cards: object) -> None:
    check(_is_calling(rules) and rules.taker is None, "one seat may take up cards, once, before the first lead")
    exchanges.take_up(record_of(rules), _checked(rules, seat), bits_of(rules, cards))


def _lay_down(rules: Rules, card: Card) -> None:
    check(rules.seat == rules.taker, "only the seat that took up cards can put any away, and before the next ask")
    _check_chosen(rules, card)


def ranks_now(rules: Rules) -> Any:
    ranking = shape_of(rules).ranking
    return ranking.at(*[getattr(rules, name) for name in ranking.reads])


def active_from(rules: Rules, seat: int, places: int = 0) -> int:
    """The seat that is 0 or 1 places to the left or, if it sits out, the first after it that does not."""
    if shape_of(rules).holds("sitting_out"):
        return _first_active(seat + places, tuple(rules.sitting_out))
    return rules.left_of(seat) if places else seat
