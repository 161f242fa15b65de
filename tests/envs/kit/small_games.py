"""A stock, twins and a dummy, in games whose deals can all be listed."""

import trickgym as tg


class Closing(tg.Rules):
    """The leader may exchange the lowest trump, or close. Suit must be followed once there is no stock."""

    seats, hand_size = 2, 2
    deck = tg.deck("JQKA", "HS")
    calls = ("pass", "exchange", "close")

    def begin(self):
        self.trump = self.turn_up().suit
        self.lead(self.left_of(self.dealer))

    def before_card(self):
        if self.leading and self.stock:
            self.ask(self.seat, "declare")

    def may_declare(self):
        return self.calls if self.hand & self.trumps & tg.cards("J") else ["pass", "close"]

    def on_declare(self, call):
        if call == "exchange":
            self.swap_upcard(self.trumps & tg.cards("J"))
        elif call == "close":
            self.close_stock()
        self.play_on()

    def playable(self):
        return self.hand if self.stock else self.hand.prefer(self.suit_led)

    def on_trick(self, winner):
        if self.stock:
            self.draw(winner)
            self.draw(self.left_of(winner))

    def score(self, seat):
        return self.tricks[seat]


class Drawing(tg.Rules):
    """As in two-handed Whist, suit is followed throughout, and a trick is played for the top card."""

    seats, hand_size = 2, 2
    deck = tg.deck("JQKA", "HS")

    def begin(self):
        self.turn_up_top()

    def on_trick(self, winner):
        if self.stock:
            self.draw(winner)
            self.draw(self.left_of(winner))
        if self.stock:
            self.turn_up_top()

    def score(self, seat):
        return self.tricks[seat]


class Doubled(tg.Rules):
    seats, hand_size = 3, 3
    deck = tg.deck("QKA", "HS", without="QS") * 2

    def score(self, seat):
        return self.tricks[seat]


class DoubledKitty(tg.Rules):
    """The dealer takes the kitty."""

    seats, hand_size = 3, 2
    deck = tg.deck("KA", "HS") * 2

    def begin(self):
        self.take_kitty(self.dealer)
        self.ask(self.dealer, "discard")

    def on_discard(self, card):
        self.put_away(card)
        if len(self.hand) == self.hand_size:
            self.lead(self.left_of(self.dealer))

    def score(self, seat):
        return self.tricks[seat]


class DoubledPass(tg.Rules):
    """Each seat passes a card to its left."""

    seats, hand_size = 3, 2
    deck = tg.deck("KA", "HS") * 2

    def on_passing(self, card):
        self.give(card, self.left_of(self.seat))
        if self.seat == self.dealer:
            self.pick_up()
            self.lead(self.left_of(self.seat))
        else:
            self.ask(self.left_of(self.seat), "passing")

    def score(self, seat):
        return self.tricks[seat]


class Exposed(tg.Rules):
    """After the lead, the dealer plays its partner's cards."""

    seats, teams, hand_size = 4, 2, 2
    deck = tg.deck("TJQKA", "HS", without="TS")

    def on_play(self, card):
        if len(self.gone) == 1:
            self.make_dummy(self.partner_of(self.dealer), self.dealer)

    def score(self, seat):
        return self.team_tricks(seat)


SMALL_GAMES = [Closing, Drawing, Doubled, DoubledKitty, DoubledPass, Exposed]
