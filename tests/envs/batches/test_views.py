"""`Views`, their histories and their worlds hold what the seat to act may know, and nothing else."""

import pickle
from collections import Counter

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import chi_square_z, dealt, each_game, play, positions, replayed, same, twins
from trickgym.envs.batches.views import visible_records
from trickgym.envs.tables.view import visible_record


@each_game
def test_each_row_is_its_tables_view_and_its_history_is_the_play(game):
    tables = list(positions(game, 60))
    views = tg.Batch.of(tables).views()
    history, step = views.history(), tg.Batch.of(tables).current()
    assert same((views.obs, views.mask, views.seat), step[:3]) and history.dtype == np.int8
    assert np.array_equal(views[10:20].history(), history[10:20])
    for table, view, moves in zip(tables, views, history, strict=True):
        assert visible_record(view) == visible_record(table.view(table.seat)) and view.seat == table.seat
        replay, expected = replayed(game, table.deal, []), []
        for seen, action in zip(view.history, table.history, strict=True):
            expected.append(
                [(replay.seat - view.seat) % game.num_seats, -2 if seen == "??" else game.actions.index(seen)]
            )
            replay.play(action)
        assert moves.tolist() == expected + [[-1, -1]] * (len(moves) - len(expected))


def test_only_the_picker_sees_the_bury_in_a_history():
    table = play(tg.Table("sheepshead"), "pass pick")
    for _ in range(2):
        table.play(table.legal_actions()[0])
    buried, before = [table.game.actions.index(card) for card in table.history[2:]], table.copy()
    table.play(table.legal_actions()[0])
    others, own = tg.Batch.of([before, table]).views().history()[:, 2:4].tolist()
    assert others == [[1, -2], [1, -2]] and own == [[0, card] for card in buried]


@each_game
def test_redealing_the_hidden_cards_changes_no_view_history_or_world(game):
    pairs = [(table, twin) for table, seat, twin in twins(game, 50) if seat == table.seat]
    batches = [tg.Batch.of(tables) for tables in zip(*pairs, strict=True)]
    ours, theirs = (batch.views() for batch in batches)
    assert not np.array_equal(*(batch.hidden() for batch in batches))
    assert np.array_equal(visible_records(ours), visible_records(theirs))
    assert np.array_equal(ours.history(), theirs.history())
    worlds = [views.worlds(3, seed=1) for views in (ours, pickle.loads(pickle.dumps(theirs)))]
    assert np.array_equal(*(batch.hidden() for batch in worlds))
    assert np.array_equal(*(batch.play_out() for batch in worlds))


@each_game
def test_every_world_looks_the_same_and_replays_its_hand_legally(game):
    views = tg.Batch.of(positions(game, 40)).views()
    worlds = views.worlds(3)
    assert np.array_equal(visible_records(worlds.views()), visible_records(views).repeat(3))
    assert np.array_equal(worlds.current().mask, views.mask.repeat(3, axis=0))
    for row in range(len(worlds)):
        world = worlds.table(row)
        replay = replayed(game, world.deal, world.history)
        assert np.array_equal(replay.hidden(replay.seat), world.hidden(world.seat))
    for _ in range(views.history().shape[1]):
        step = worlds.step(worlds.current().mask.argmax(1))
    assert not step.mask.any()


def test_worlds_are_drawn_as_samples_are_whatever_the_threads():
    hands = ["JH JD AH KH AS", "9C TC 9S TS 9D", "QC KC JS QS TD", "AC KS AD KD TH"]
    table = play(dealt("euchre", 3, hands, "9H"), "order KS together JH 9C QC TH JD TC KC 9H AH 9D TD KD")
    view, views = table.view(table.seat), tg.Batch.of([tg.Table("euchre"), table], threads=2).views()
    assert view.worlds(4, seed=7).table(0).deal == view.sample(7).deal
    drawn = views.worlds(3000).hidden()
    assert np.array_equal(drawn, tg.Batch.of([tg.Table("euchre"), table]).views().worlds(3000).hidden())
    place = table.game.hidden_fields["hands"][0]
    ours = Counter(map(bytes, drawn[3000:, place]))
    theirs = Counter(bytes(view.sample(seed).hidden(view.seat)[place]) for seed in range(3000))
    statistic = sum((ours[hand] - theirs[hand]) ** 2 / (ours[hand] + theirs[hand]) for hand in ours | theirs)
    assert ours.keys() == theirs.keys() and abs(chi_square_z(statistic, len(ours) - 1)) < 3.5


def test_the_arrays_of_views_are_not_what_kernels_read():
    views = tg.Batch.of([tg.Table("euchre")]).views()
    history, hidden = views.history(), views.worlds(2).hidden()
    views.seat[:], views.mask[:] = 99, True
    assert np.array_equal(views.history(), history) and np.array_equal(views.worlds(2).hidden(), hidden)
    with pytest.raises(AttributeError):
        views.game = tg.Game("scrunch")


@each_game
def test_fields_tile_the_vectors_and_hold_what_their_names_say(game):
    def cards(bits):
        return [game.actions[card] for card in np.flatnonzero(bits)]

    for fields, size in ((game.fields, game.observation_size), (game.hidden_fields, game.hidden_size)):
        places = [place for field in fields.values() for place in (field if isinstance(field, list) else [field])]
        assert sorted(entry for place in places for entry in range(size)[place]) == list(range(size))
    for table in positions(game, 10):
        obs, hidden, seats = table.observe(1), table.hidden(1), game.num_seats
        assert game.fields.keys() == game.decode(obs).keys() and cards(obs[game.fields["hand"]]) == table.view(1).hand
        assert [cards(obs[place]) for place in game.fields["played"]] == game.decode(obs)["played"]
        hands = [table.view((1 + place) % seats).hand for place in range(1, seats)]
        assert [cards(hidden[place]) for place in game.hidden_fields["hands"]] == hands
