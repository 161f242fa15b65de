"""The normal game of Doppelkopf, scored by the German tournament rules."""

import trickgym as tg

TOP_TRUMPS = ["JD", "JH", "JS", "JC", "QD", "QH", "QS", "QC", "TH"]  # from low to high, above the other diamonds
FOX, CHARLIE = "AD", "JC"


class Doppelkopf(tg.Rules):
    """Four players with twelve cards each, from a deck that has every card twice. Of two equal cards the first wins.

    - **Sides.** The two who hold a queen of clubs are Re, and the others Kontra. Nobody is told. A player who holds
      both plays a silent solo against the other three.
    - **Trumps**, from the top: the ten of hearts; the queens, and then the jacks, of clubs, spades, hearts and
      diamonds; and the other diamonds. They are one suit.
    - **Announcing.** Before your first or your second card you may say which side you are on, if nobody of it has. That
      raises the stake.
    - **Winning.** Re needs 121 of the 240 card points, or 120 if only Kontra has announced.
    """

    seats, hand_size = 4, 12
    deck = tg.deck("9JQKTA") * 2
    card_points = {tg.cards(rank): points for rank, points in zip("JQKTA", (2, 3, 4, 10, 11), strict=True)}
    calls = ("pass", "re", "kontra")
    most_calls = 8
    zero_sum = True

    is_re: tg.BySeat[bool] = tg.private("it was dealt a queen of clubs")
    known_re: tg.BySeat[bool] = tg.public("it has played one, or announced Re")
    said_re: tg.Seat = tg.public("it has announced Re")
    said_kontra: tg.Seat = tg.public("it has announced Kontra")
    doppelkopfs: tg.BySeat[int] = tg.public(range(5), "its tricks of 40 card points or more")
    charlie: tg.Seat = tg.public("it took the last trick with a jack of clubs")

    def suit_of(self, card: tg.Card) -> tg.Suit:
        return tg.TRUMPS if card in TOP_TRUMPS or card in tg.DIAMONDS else card.suit

    def rank_of(self, card: tg.Card) -> int:
        return 100 + TOP_TRUMPS.index(card) if card in TOP_TRUMPS else super().rank_of(card)

    def plays_for(self, seat: tg.Seat) -> bool:
        return self.is_re[seat]

    def begin(self) -> None:
        for seat in range(self.seats):
            self.is_re[seat] = "QC" in self.hands[seat]
        self.lead(self.left_of(self.dealer))

    def before_card(self) -> None:
        if self.tricks_played < 2:  # everyone is asked, or the question would give a side away
            self.ask(self.seat, "announce")

    def may_announce(self) -> list[str]:
        """You may announce only your own side, and only if nobody has."""
        if self.is_re[self.seat]:
            return ["pass", "re"] if self.said_re is None else ["pass"]
        return ["pass", "kontra"] if self.said_kontra is None else ["pass"]

    def on_announce(self, call: str) -> None:
        """Do you announce your side?"""
        if call == "re":
            self.said_re = self.seat
            self.known_re[self.seat] = True
        elif call == "kontra":
            self.said_kontra = self.seat
        self.play_on()

    def on_play(self, card: tg.Card) -> None:
        self.known_re[self.seat] |= card == "QC"

    def on_trick(self, winner: tg.Seat) -> None:
        if self.points_in(self.trick) >= 40:
            self.doppelkopfs[winner] += 1
        if not self.hand and CHARLIE in self.trick & self.played[winner]:
            self.charlie = winner

    def side(self, re: bool) -> list[int]:
        return [seat for seat in range(self.seats) if self.is_re[seat] == re]

    def extras(self, re: bool) -> int:
        ours, theirs = self.side(re), self.side(not re)
        foxes = sum(len(self.taken[taker] & self.played[loser] & FOX) for taker in ours for loser in theirs)
        name = "Re" if re else "Kontra"
        points = tg.part(foxes, f"foxes caught by {name}") + tg.part(self.charlie in ours, f"{name}'s Charlie")
        return points + tg.part(sum(self.doppelkopfs[seat] for seat in ours), f"{name}'s tricks of 40")

    def value_to_re(self, is_solo: bool) -> int:
        points = sum(self.points_in(self.taken[seat]) for seat in self.side(True))
        announced = (self.said_re is not None) + (self.said_kontra is not None)
        re_wins = points >= (120 if self.said_re is None and announced else 121)
        losers = 240 - points if re_wins else points
        has_no_trick = not any(self.tricks[seat] for seat in self.side(not re_wins))
        value = tg.part(1, f"{'Re' if re_wins else 'Kontra'} winning by {240 - losers} to {losers}")
        value += tg.part((losers < 90) + (losers < 60) + (losers < 30) + has_no_trick, "the size of the win")
        value += tg.part(2 * announced, "the announcing")
        if is_solo:
            return value if re_wins else -value
        value = value if re_wins else -value - tg.part(1, "beating the queens")
        return value + self.extras(True) - self.extras(False)

    def score(self, seat: tg.Seat) -> int:
        """Each winner gains what each loser pays: 1, and 2 for each announcement, and 1 each if the losers have under
        90, under 60, under 30 and no trick. A soloist wins or loses three times that. With no solo, Kontra gains 1 more
        for winning, and either side gains 1 for each trick of 40 card points, for each of the other side's aces of
        diamonds that it takes, and for taking the last trick with a jack of clubs."""
        is_solo = len(self.side(True)) == 1
        value = self.value_to_re(is_solo)
        return (3 * value if is_solo else value) if self.is_re[seat] else -value
