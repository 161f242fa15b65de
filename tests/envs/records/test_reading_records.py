import json
import random
import tracemalloc
import warnings

import numpy as np
import pettingzoo
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import trickgym as tg
from tests.helpers import FIXTURES, NAMES, each_game, each_name, expected_rewards, finish, random_move
from trickgym.envs.records import lines, writing
from trickgym.envs.records.match import positions
from trickgym.envs.tables.game import engine_of
from trickgym.envs.tables.table import past_of, record_of

seeded = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))


@st.composite
def tables(draw, names=NAMES):
    """Part or all of a random match, under any options."""
    name = draw(st.sampled_from(names))
    options = {
        option.name: draw(st.sampled_from(option.values[:12])) for option in engine_of(tg.Game(name)).definition.options
    }
    options |= {
        "episode": draw(st.sampled_from(["match", "hand"])),
        "reward": draw(st.sampled_from(["margin", "points", "win"])),
    }
    seed = draw(st.integers(0, 2**32))
    game, chance = tg.Game(name, **options), random.Random(seed)
    table = tg.Table(
        game, seed, scores=[seat % 2 * (seed % options.get("target", 99)) for seat in range(game.num_seats)]
    )
    for _ in range(draw(st.sampled_from([10_000, seed % 70]))):
        if not table.done:
            table.play(random_move(table, chance))
    return table


def read(path):
    return list(tg.read_records(path))


@settings(seeded, max_examples=150)
@given(table=tables())
def test_random_matches_round_trip(table, tmp_path):
    tg.write_records(tmp_path / "a.jsonl", table)
    (match,) = read(tmp_path / "a.jsonl")
    again = match.table()
    assert (match.game, match.scores, match.done) == (table.game, table.scores, table.done)
    assert (again.past_hands, again.deal, again.history) == (table.past_hands, table.deal, table.history)
    tg.write_records(tmp_path / "b.jsonl", match)
    assert (tmp_path / "a.jsonl").read_bytes() == (tmp_path / "b.jsonl").read_bytes()


JUNK = [
    None,
    True,
    -1,
    3,
    10**30,
    0.5,
    "",
    "??",
    "AS",
    "9h",
    "pass",
    "alone",
    "\x00",
    [],
    {},
    [[]],
    ["??"] * 5,
    {"0": 1},
]


def mutated(document, chance):
    """A copy with a few values replaced, dropped, doubled or swapped."""
    document = json.loads(json.dumps(document))
    for _ in range(chance.randint(1, 3)):
        node = document
        while node:
            key = chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
            if (
                key not in ("hands", "deals")
                and chance.random() < 0.5
                and (deep := {"hands", "deals"} & set(map(str, node)))
            ):
                key = deep.pop() if isinstance(node, dict) else key
            if isinstance(node[key], dict | list) and node[key] and chance.random() < 0.85:
                node = node[key]
                continue
            change = chance.randrange(4)
            if change == 0:
                del node[key]
            elif change == 1 and isinstance(node, list):
                node.insert(chance.randrange(len(node)), node[key])
            else:
                node[key] = json.loads(json.dumps(chance.choice([*JUNK, "??", "??"])))
            break
    return document


def loads_or_is_refused(path):
    """Whatever loads can also be told, turned into arrays and written again."""
    from trickgym.envs.records.story import story

    try:
        with warnings.catch_warnings(action="ignore", category=tg.RecordWarning):
            matches = read(path)
    except tg.RecordError as error:
        assert path.name in str(error)
        return False
    for match in matches:
        assert list(story(match)) and len(tg.to_arrays([match]).action) <= sum(
            len(hand.actions) for hand in match.hands
        )
        assert lines.read(json.loads(writing.line_of(lines.of_match(match)))).hands == match.hands
    return True


@pytest.mark.parametrize("fixture", ["records-v1.jsonl", "small.egn"])
@pytest.mark.slow
def test_mutated_files_load_or_raise_our_own_error(fixture, tmp_path):
    content, chance, path = (FIXTURES / fixture).read_bytes(), random.Random(0), tmp_path / fixture
    documents = [json.loads(content)] if fixture.endswith("egn") else list(map(json.loads, content.splitlines()))
    outcomes = []
    for trial in range(1500):
        at = chance.randrange(len(content))
        damaged = content[:at] + bytes([chance.randrange(256)]) + content[at + chance.randrange(3) :]
        path.write_bytes(json.dumps(mutated(chance.choice(documents), chance)).encode() if trial % 5 else damaged)
        outcomes.append(loads_or_is_refused(path))
    assert 20 < sum(outcomes) < 1400  # both outcomes come up


def test_format_1_still_opens():
    matches = read(FIXTURES / "records-v1.jsonl")
    assert [match.game.name for match in matches] == [*NAMES, "euchre"]
    assert all(
        hand.points == stored.get("points")
        for match, line in zip(matches, (FIXTURES / "records-v1.jsonl").read_text().splitlines(), strict=True)
        for hand, stored in zip(match.hands, json.loads(line)["hands"], strict=True)
    )


@each_game
def test_a_table_at_any_move_and_arrays_match_the_play(game, tmp_path):
    table, chance, seen = tg.Table(game, 3), random.Random(3), []
    while not table.done:
        action = random_move(table, chance)
        seen.append(
            (len(past_of(table)), len(table.history), table.seat, table.observe(table.seat), game.actions.index(action))
        )
        table.play(action)
    tg.write_records(tmp_path / "game", table)
    (match,) = read(tmp_path / "game")
    for hand, move, seat, obs, _ in seen[::7]:
        assert np.array_equal(match.table(hand, move).observe(seat), obs)
        assert np.array_equal(match.view(seat, hand, move).observe(), obs)
    arrays = tg.to_arrays([match])
    assert np.array_equal(arrays.obs, [row[3] for row in seen]) and arrays.action.tolist() == [row[4] for row in seen]
    assert arrays.mask[np.arange(len(seen)), arrays.action].all()
    expected = [expected_rewards(game, table.past_hands[hand:], table.scores)[seat] for hand, _, seat, _, _ in seen]
    assert arrays.returns == pytest.approx(expected, abs=1e-4)


@each_name
def test_eval_and_pettingzoo_write_records(name, trickgym, tmp_path):
    report = trickgym(f"eval {name} heuristic random --matches 2 --json --record", tmp_path / "eval.jsonl").json()
    matches = read(tmp_path / "eval.jsonl")
    margins = [expected_rewards(m.game, m.hands, m.scores)[m.players.index("heuristic")] for m in matches]
    assert sum(margins) / sum(len(m.hands) for m in matches) == pytest.approx(report["mean"])
    env, played = pettingzoo.make("aec", f"trickgym/{name}-v0", episode="hand", record=tmp_path / "env.jsonl"), []
    for seed in range(2):
        env.reset(seed=seed)
        for _ in env.agent_iter():
            env.step(None if env.table.done else env.table.legal_actions()[-1])
        played.append(env.table.history)
    assert [match.hands[0].actions for match in read(tmp_path / "env.jsonl")] == played


@pytest.fixture
def saved(tmp_path):
    tg.write_records(tmp_path / "games.jsonl", [finish(tg.Table("euchre", seed)) for seed in range(3)])
    return tmp_path / "games.jsonl"


def summary(path):
    return [(match.hands, match.scores) for match in tg.read_records(path)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_files_as_people_save_them_read_the_same(saved, encoding):
    clean = summary(saved)
    text = saved.read_text().replace('"TD"', '" 10♦"').replace('"AS"', '"as"').replace("\n", "\r\n\r\n")
    saved.write_bytes(text.encode(encoding))
    assert summary(saved) == clean


@pytest.mark.parametrize(("encoding", "cut"), [("utf-8", 200), ("utf-16", 200), ("utf-16", 201)])
def test_a_cut_last_line_costs_only_itself(saved, encoding, cut):
    clean = summary(saved)
    saved.write_bytes(saved.read_text().encode(encoding)[:-cut])
    with pytest.warns(tg.RecordWarning, match="cut off"):
        assert summary(saved) == clean[:2]


def test_an_illegal_move_is_named_in_full(saved, trickgym):
    (match, *_), document = read(saved), json.loads(saved.read_text().splitlines()[0])
    table, move = next(
        (table.copy(), len(table.history))
        for table, _ in positions(match, 1)
        if record_of(table)["led"][0] and len(table.legal_actions()) < len(table.view(table.seat).hand)
    )
    card = min(set(table.view(table.seat).hand) - set(table.legal_actions()))
    document["hands"][1]["actions"][move] = card
    saved.write_text("\n" + json.dumps(document) + "\n")
    where = f"games.jsonl, line 2: hand 2: trick {record_of(table)['tricks'][0] + 1}: {card} does not follow"
    assert where in trickgym("replay", saved).mistake()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: "hello", "not JSON"),
        (lambda text: text[:100] + "\n" + text, "line 1: it is not JSON"),
        (lambda text: text.replace("\n", '\n{"format":1\n', 1), "line 2: it is not JSON"),
        (lambda text: text[:-2] + ",}\n", "line 3: it is not JSON"),
        (lambda text: "", "holds no match"),
        (lambda text: '{"cards": 52}', "neither a trickgym record"),
        (lambda text: text.replace('"format":1', '"format":2'), "format 2"),
        (lambda text: text.replace('"target"', '"jokers"'), "no option 'jokers'"),
        (lambda text: text.replace('"points":[', '"points":[7,'), "points are given as"),
        (lambda text: text.replace('"target":10', '"target":1'), "already over"),
        (lambda text: "[" * 100_000, "nested"),
        (lambda text: text + '{"format":1,"game":"' + "x" * 5_000_000, "at most 4,000,000 characters"),
    ],
    ids=range(12),
)
def test_bad_files_say_why_and_leave_the_target_alone(saved, trickgym, tmp_path, change, cause):
    (tmp_path / "out.jsonl").write_text("mine")
    saved.write_text(change(saved.read_text()))
    assert cause in trickgym("convert", saved, tmp_path / "out.jsonl").mistake()
    assert (tmp_path / "out.jsonl").read_text() == "mine"


@pytest.mark.slow
def test_reading_streams_in_flat_memory(saved):
    def peak(copies):
        saved.write_text(text * copies)
        tracemalloc.start()
        count = sum(1 for _ in tg.read_records(saved))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert count == 3 * copies
        return most

    text = saved.read_text()
    peak(1)
    assert peak(40) < 2 * peak(4)


@each_name
def test_replay_from_one_seat_shows_no_other_hand(name, trickgym, tmp_path):
    table = tg.Table(name, 2)
    for _ in range(4):
        table.play(table.legal_actions()[-1])
    tg.write_records(tmp_path / "game", table)
    seat = next(seat for seat in range(4) if seat != record_of(table)["taker"][0])
    unseen = table.game.decode(table.observe(seat))["unseen"]
    mine, everything = (trickgym(f"replay {flag}", tmp_path / "game").out for flag in (f"--seat {seat}", ""))
    assert not any(card in mine for card in unseen) and all(card in mine for card in table.deal["hands"][seat])
    assert all(card in everything for hand in table.deal["hands"] for card in hand)
