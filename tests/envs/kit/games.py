"""Games that a user might write."""

import trickgym as tg

Hearts = tg.Game("hearts").rules


class Whist(tg.Rules):
    """Two teams, and the dealer's last card makes trump. Each trick past six scores a point."""

    seats, teams, hand_size = 4, 2, 13
    deck = tg.deck("23456789TJQKA")

    target: int = tg.option(5, "the total that wins the match")

    def begin(self):
        self.trump = self.show_last_card(self.dealer).suit
        self.lead(self.left_of(self.dealer))

    def score(self, seat):
        return max(self.team_tricks(seat) - 6, 0)

    def match_over(self):
        return max(self.scores) >= self.target


class SmallHearts(Hearts):
    deck = tg.deck("JQKA")
    hand_size = 4


PRICES = {f"bid{price}": price for price in range(100, 5500, 100)}
ACES = {f"call_A{suit[0].upper()}": tg.Card(f"A{suit[0].upper()}") for suit in tg.SUITS}


class Everything(tg.Rules):
    """The kit at its limits: seven seats, 64 cards, 63 calls, five suits, a face-up kitty and a secret partner."""

    seats = 7
    hand_size = 8
    deck = tg.deck("1 2 3 4 5 6 7 8 9 10 11 12 J Q K A", jokers=2, without="1C 1D")
    calls = ("pass", *PRICES, *tg.SUITS, *ACES)
    card_points = {tg.cards("joker"): 20, tg.cards("A"): 10}  # noqa: RUF012

    price: int = tg.public(range(5500), "the highest bid")
    declarer: tg.Seat = tg.public("it bid most")
    called: tg.Card = tg.public("the partner's card")
    is_partner: tg.BySeat[bool] = tg.private("you hold the called card")
    wins: tg.BySeat[int] = tg.public(range(8), "its contracts made in this match", kept=True)

    def suit_of(self, card):
        return tg.TRUMPS if card.rank in ("J", "joker") else card.suit

    def rank_of(self, card):
        return 100 if card.rank == "2" and card.suit == self.trump else self.deck.index(card) // 2 * 2 + 1

    def begin(self):
        self.show(self.kitty & tg.cards("A joker"))

    def may_bid(self):
        return ["pass"] + [bid for bid, price in PRICES.items() if price > self.price]

    def on_bid(self, call):
        if call != "pass":
            self.price = PRICES[call]
            self.declarer = self.seat
        if self.seat != self.dealer:
            self.ask(self.left_of(self.seat), "bid")
        elif self.declarer is None:
            self.end_hand()
        else:
            self.take_kitty(self.declarer)
            self.ask(self.declarer, "discard")

    def on_discard(self, card):
        self.put_away(card)
        if len(self.hand) == self.hand_size:
            self.ask(self.seat, "trump")

    def may_trump(self):
        return tg.SUITS

    def on_trump(self, call):
        self.trump = call
        self.ask(self.seat, "partner")

    def may_partner(self):
        return list(ACES)

    def on_partner(self, call):
        self.called = ACES[call]
        for seat in range(self.seats):
            self.is_partner[seat] = self.called in self.hands[seat]
        if self.price >= 5000:
            self.sit_out(self.left_of(self.declarer))
        self.lead(self.declarer)

    def playable(self):
        """Follow suit, or else trump; and beat the trick if you can."""
        cards = self.hand & self.suit_led or self.hand.prefer(self.trumps)
        return self.hand if self.leading else cards.prefer(self.winners)

    def has_made(self):
        side = [seat for seat in range(self.seats) if seat == self.declarer or self.is_partner[seat]]
        return sum(self.tricks[seat] * 700 + self.points_in(self.taken[seat]) for seat in side) >= self.price

    def score(self, seat):
        if seat != self.declarer and not self.is_partner[seat]:
            return 0
        return self.price if self.has_made() else -self.price

    def after_hand(self):
        if self.declarer is not None and self.has_made():
            self.wins[self.declarer] += 1


class Sixteen(tg.Rules):
    """Sixteen cards each. A seat gives its partner two, which picks them up and gives two back."""

    seats, teams, hand_size = 4, 2, 16
    deck = tg.deck("2 3 4 5 6 7 8 9 10 11 12 13 J Q K A")

    def on_swap(self, card):
        self.give(card, self.partner_of(self.seat))
        if len(self.hand) == 14:
            self.pick_up()
            self.ask(self.partner_of(self.seat), "swap")
        elif len(self.hand) == 16:
            self.pick_up()
            self.lead(self.seat)

    def score(self, seat):
        return self.team_tricks(seat)


LEVELS = (18, 20, 22, 23, 24, 27, 30, 33, 35, 36, 40, 44, 45, 46, 48, 50, 54, 55, 59, 60)
BASE = {"diamonds": 9, "hearts": 10, "spades": 11, "clubs": 12, "grand": 24}
JACKS = ("JC", "JS", "JH", "JD")


class Raises(tg.Rules):
    """Three players raise by one step at a time for the right to name trumps and play alone for 61 card points."""

    seats, hand_size = 3, 10
    deck = tg.deck("789JQKTA")
    calls = ("pass", "raise", *BASE)
    card_points = {tg.cards(rank): points for rank, points in zip("ATKQJ", (11, 10, 4, 3, 2), strict=True)}  # noqa: RUF012

    raises: int = tg.public(range(len(LEVELS) + 1), "so far")
    soloist: tg.Seat = tg.public("it raised last")
    passed: tg.BySeat[bool] = tg.public("it has left the auction")
    grand: bool = tg.public("only jacks are trumps")

    def suit_of(self, card):
        return (self.trump or tg.TRUMPS) if card.rank == "J" else card.suit

    def rank_of(self, card):
        return 20 - JACKS.index(card) if card.rank == "J" else super().rank_of(card)

    def may_bid(self):
        return ["pass", "raise"] if self.raises < len(LEVELS) else ["pass"]

    def on_bid(self, call):
        if call == "raise":
            self.raises += 1
            self.soloist = self.seat
        else:
            self.passed[self.seat] = True
        if all(self.passed):
            self.end_hand()
        elif sum(self.passed) == 2 and self.soloist is not None:
            self.take_kitty(self.soloist)
            self.ask(self.soloist, "game")
        else:
            seat = self.left_of(self.seat)
            self.ask(self.left_of(seat) if self.passed[seat] else seat, "bid")

    def may_game(self):
        return list(BASE)

    def on_game(self, call):
        self.grand = call == "grand"
        self.trump = None if self.grand else call
        self.ask(self.seat, "discard")

    def on_discard(self, card):
        self.put_away(card)
        if len(self.hand) == self.hand_size:
            self.lead(self.left_of(self.dealer))

    def score(self, seat):
        """The base for each top jack that the soloist is with or without, and once more. It must cover the bid."""
        if seat != self.soloist:
            return 0
        owned = self.played[seat] | self.buried
        run = next((place for place, jack in enumerate(JACKS) if (jack in owned) != ("JC" in owned)), 4)
        points = self.points_in(self.taken[seat] | self.buried)
        value = BASE["grand" if self.grand else self.trump] * (run + 1 + (points >= 90))
        bid = LEVELS[self.raises - 1]
        return value if points > 60 and value >= bid else -2 * max(value, bid)


class CalledAce(tg.Rules):
    """The dealer plays with whoever holds the ace of spades. The nine of hearts is worth two tricks."""

    seats, hand_size, zero_sum = 4, 4, True
    deck = tg.deck("89TA")

    def plays_for(self, seat):
        return seat == self.dealer or seat == self.holder("AS")

    def score(self, seat):
        ours = [other for other in range(4) if self.plays_for(other)]
        margin = sum(self.tricks[other] + 2 * ("9H" in self.taken[other]) for other in ours) - 3
        return margin * (4 - len(ours)) if self.plays_for(seat) else -margin * len(ours)


class Tiny(tg.Rules):
    """The dealer's left may raise, take the spare card and put one away. Tricks then count double."""

    seats, hand_size = 2, 2
    deck = tg.deck("QKA", "H") + tg.deck("KA", "S")
    calls = ("pass", "raise")
    most_calls = 2

    def on_bid(self, call):
        if call == "pass":
            self.lead(self.dealer)
        else:
            self.take_kitty(self.seat)
            self.ask(self.seat, "discard")

    def on_discard(self, card):
        self.put_away(card)
        self.lead(self.dealer)

    def score(self, seat):
        return self.tricks[seat] * (1 if self.taker is None else 2) - (seat == self.taker)


class Twenty(tg.Rules):
    """Three players hold all of a deck of sixty."""

    seats, hand_size, trump = 3, 20, tg.SPADES
    deck = tg.deck("1 2 3 4 5 6 7 8 9 10 11 12 Q K A")

    def score(self, seat):
        return self.tricks[seat]
