"""The course of a hand, for any class of rules. `core.rules` describes the kernels that these become."""

from typing import Any

from trickgym.envs.core import rules as kernels
from trickgym.envs.core import tricks, twins
from trickgym.envs.core.cards import names
from trickgym.envs.core.state import FINISHED, MOST_CHOICES, NO_SUIT, RUNNING, TRUNCATED
from trickgym.envs.jit.bits import index
from trickgym.envs.kit import exchanges, stock
from trickgym.envs.kit.bridge import bits_of, card_numbered, cards_in, check, choices_of, copy_field
from trickgym.envs.kit.fields import record_of, shape_of
from trickgym.envs.kit.rules import ASKED_LATE, MOST_POINTS, Rules, active_from, check_draws, look_at_all, ranks_now
from trickgym.envs.support.errors import RulesError


def hand_size(rules: Rules, entry: int) -> int:
    size: int = shape_of(rules).sizes[entry]
    return size


def keep_fields(rules: Rules) -> None:
    for name, before in shape_of(rules).kept.items():
        if rules.hands_played == 0:
            setattr(rules, name, shape_of(rules).slots[name].start)
        copy_field(rules, name, before)


def begin(rules: Rules) -> None:
    shape = shape_of(rules)
    t = record_of(rules)
    tricks.open_hand(t, kernels.deck(t) & shape.all_cards, rules.seats)
    exchanges.clear(t)
    if shape.draws:
        stock.lay_out(t)
    if shape.deals_face_down:
        exchanges.lay_face_down(t)
    for name in shape.reset:
        setattr(rules, name, shape.slots[name].start)
    for name, before in shape.kept.items():
        copy_field(rules, before, name)
    rules.begin()
    if not shape.questions and rules.phase not in ("play", "over"):
        rules.lead(rules.left_of(rules.dealer))
    give_turn(rules)
    check(rules.phase != "over", "begin cannot end the hand")


def playable(rules: Rules) -> int:
    return bits_of(rules, rules.playable())


def legal(rules: Rules) -> int:
    return _from_the_hand(rules, playable(rules), "playable") if rules.phase == "play" else answers(rules)


def answers(rules: Rules) -> int:
    phase = rules.phase
    for question in shape_of(rules).questions:
        if phase == question.name:
            may = getattr(rules, "may_" + question.name, None)
            if question.wants_card:
                cards = bits_of(rules, rules.hand if may is None else may())
                return _from_the_hand(rules, cards, f"may_{question.name}")
            choices = choices_of(rules, may() if may is not None else shape_of(rules).calls)
            check(choices != 0, f"may_{question.name} leaves no legal move")
            return choices
    return 0


def _from_the_hand(rules: Rules, cards: int, method: str) -> int:
    check(cards != 0, f"{method} leaves no legal move")
    check(cards & ~bits_of(rules, rules.hand) == 0, f"{method} allows a card that the seat does not hold")
    return twins.firsts(cards) if shape_of(rules).has_twins else cards


def first_action(rules: Rules) -> int:
    first: int = shape_of(rules).first_actions.get(rules.phase, 0)
    return first


def heuristic(rules: Rules, legal: int, lowest: int) -> int:
    """The choice of the game's heuristic. This one runs only as Python, and `compiler.seated` writes its kernel."""
    actions = shape_of(rules).names
    action: int = shape_of(rules).number_of(rules.heuristic())
    if not legal << lowest >> action & 1:
        allowed = " ".join(names(legal << lowest, actions))
        raise RulesError(f"the heuristic chose {actions[action]}, which is not legal; legal: {allowed}")
    return action - lowest


def apply(rules: Rules, choice: int) -> None:
    is_in_play = rules.phase == "play"
    is_aside = shape_of(rules).asks_in_play and not is_in_play and exchanges.has_begun(record_of(rules))
    if is_in_play:
        play(rules, choice)
    else:
        answer(rules, choice)
    if not is_aside:
        give_turn(rules)
    elif shape_of(rules).ranking.reads:
        _rank_the_trick(rules)
    if rules.phase == "over":
        score(rules)


def give_turn(rules: Rules) -> None:
    """Where a card is now due from the seat to act, let a question come first, or a declarer choose it."""
    t = record_of(rules)
    if shape_of(rules).has_turns and rules.phase != "over" and exchanges.has_begun(t):
        check(rules.phase == "play", ASKED_LATE)
        exchanges.note_turn(t)
        rules.before_card()
        if rules.phase == "play":
            exchanges.call_for_a_card(t)


def answer(rules: Rules, choice: int) -> None:
    shape = shape_of(rules)
    t = record_of(rules)
    phase = rules.phase
    check(
        (exchanges.calls_so_far(t) if shape.asks_in_play else exchanges.moves_made(t)) < rules.most_calls,
        f"the hand does not end: there are over {rules.most_calls} answers to questions. "
        "If it can really take so many, raise most_calls",
    )
    if shape.has_twins and phase not in shape.first_actions:
        choice = twins.copy_to_move(t, choice)
    tricks.note(t, choice + first_action(rules))
    for question in shape.questions:
        if phase == question.name:
            handle = getattr(rules, "on_" + question.name)
            if not question.wants_card:
                handle(shape.calls[_below(choice - shape.first_choice, len(shape.calls))])
                return
            handle(card_numbered(rules, index(exchanges.chosen(choice), MOST_CHOICES)))
            check(exchanges.has_gone(t), f"on_{question.name} must give its card to a seat, or put it away")
            return


def _below(number: int, bound: int) -> int:
    check(0 <= number < bound, "a table was moved on after its rules had failed")
    return index(number, bound)


def play(rules: Rules, choice: int) -> None:
    shape = shape_of(rules)
    t = record_of(rules)
    _below(exchanges.moves_made(t), shape.most_moves)
    card = card_numbered(rules, choice)
    if shape.has_dummy:
        exchanges.pass_turn(t, exchanges.whose_turn(t))
    if shape.has_twins:
        choice = twins.copy_to_move(t, choice)
    if shape.draws:
        stock.note_sight(t, rules.seat, bits_of(rules, card))
    if shape.asks_in_play:
        _below(len(rules.gone), shape.seats * shape.most_tricks)
        exchanges.note_card(t)
    tricks.note(t, choice)
    ranks = ranks_now(rules)
    suit = NO_SUIT if shape.names_the_suit_led and not rules.suit_led else ranks.suit[card]
    is_full = tricks.play_card(t, choice, suit, ranks.followers[card], ranks.stronger[card])
    _ask_about_the_trick(rules)
    if shape.rules.on_play != Rules.on_play:
        rules.on_play(card)
        if ranks_now(rules).number != ranks.number:
            _rank_the_trick(rules)
        if rules.phase == "over":
            return
    if not is_full:
        exchanges.pass_turn(t, active_from(rules, rules.seat, 1))
        return
    winner = index(rules.winner, shape.seats)
    tricks.count_trick(t)
    rules.on_trick(winner)
    is_last = tricks.clear_trick(t)
    if shape.draws and rules.phase != "over":
        check_draws(rules)
        is_last = not rules.hands[winner]
    if is_last:
        rules.end_hand()


def _ask_about_the_trick(rules: Rules) -> None:
    """Where a game has its own rule for the suit led, or for the winner."""
    shape = shape_of(rules)
    t = record_of(rules)
    if shape.names_the_suit_led:
        suit = rules.suit_to_follow()
        number = NO_SUIT if suit is None else shape.suits.index(suit)
        exchanges.set_suit_led(t, number, bits_of(rules, rules.cards_of(suit)))
    if shape.names_the_winner:
        exchanges.set_winners(t, bits_of(rules, rules.beaten_by(card_numbered(rules, exchanges.best_card(t)))))


def _rank_the_trick(rules: Rules) -> None:
    """Work out the suit led and the winner afresh, as if the ranking now in force had held since the lead."""
    t = record_of(rules)
    ranks = ranks_now(rules)
    for place in range(len(rules.trick)):
        card = card_numbered(rules, exchanges.card_in_trick(t, place))
        stronger = bits_of(rules, rules.beaten_by(card)) if shape_of(rules).names_the_winner else ranks.stronger[card]
        exchanges.rank_again(t, place, ranks.suit[card], ranks.followers[card], stronger)
    if rules.trick:
        _ask_about_the_trick(rules)


def score(rules: Rules) -> None:
    look_at_all(rules)
    # With `index` it stays a loop, so that `score` is compiled once.
    for seat in range(index(rules.seats, shape_of(rules).seats + 1)):
        points: Any = rules.score(seat)
        check(-MOST_POINTS <= points <= MOST_POINTS, f"score must give a whole number within ±{MOST_POINTS:,}")
        check(isinstance(points, int), "score must give a whole number")
        exchanges.pay(record_of(rules), seat, points)
    check(
        all(rules.points[seat] == rules.points[seat % rules.teams] for seat in range(rules.teams and rules.seats)),
        "score must give partners the same points",
    )
    check(not rules.zero_sum or sum(rules.points) == 0, "the game is zero_sum, and a hand's points do not sum to zero")
    rules.after_hand()


def match_status(rules: Rules) -> int:
    if rules.match_over():
        return FINISHED
    return TRUNCATED if rules.hands_played >= rules.most_hands else RUNNING


def plays_for(rules: Rules, seat: int) -> int:
    return rules.plays_for(seat)


def hide_fields(rules: Rules, viewer: int) -> None:
    for name in shape_of(rules).private:
        for seat in range(rules.seats):
            if seat != viewer:
                getattr(rules, name)[seat] = shape_of(rules).slots[name].start


def suit_of(rules: Rules, card: int) -> int:
    suit: int = ranks_now(rules).suit[card_numbered(rules, card)]
    return suit


def suit_cards(rules: Rules, suit: int) -> int:
    cards: int = ranks_now(rules).cards[shape_of(rules).suits[suit]]
    return cards


def stronger(rules: Rules, card: int) -> int:
    cards: int = ranks_now(rules).stronger[card_numbered(rules, card)]
    return cards


def trumps(rules: Rules) -> int:
    cards: int = ranks_now(rules).trumps
    return cards


def place_in_suit(rules: Rules, card: int) -> int:
    place: int = ranks_now(rules).place[card_numbered(rules, card)]
    return place


def card_points(rules: Rules, cards: int) -> int:
    return rules.points_in(cards_in(rules, cards))
