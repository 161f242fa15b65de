"""The server, through its routes, in this process."""

import json
import mimetypes
import random
import re

import pytest
from fastapi.testclient import TestClient

import trickgym as tg
from tests.helpers import FIXTURES, each_game, each_name
from trickgym.envs.jit.target import compiling
from trickgym.envs.tables.table import past_of, table_of
from trickgym.web.app import create_app
from trickgym.web.tables import MOST_TABLES

pytestmark = pytest.mark.slow

SEED = 5


@pytest.fixture
def client():
    app = create_app({"heuristic": "heuristic", "policy": "policy"}, tg.Game("euchre"), "heuristic", SEED)
    return TestClient(app, "http://127.0.0.1:8752")


def sit(client, game, first=None):
    agents = [first, *["heuristic"] * (game.num_seats - 1)]
    return client.post("/api/tables", json={"game": game.name, "options": dict(game.options), "agents": agents}).json()


def post(client, scene, verb, **details):
    return client.post(f"/api/tables/{scene['id']}/{verb}", json={"version": scene["version"], **details})


def to_my_turn(client, scene):
    while not scene["legal"]:
        scene = post(client, scene, "advance").json()
    return scene


def cards_in(answer):
    return set(re.findall(r"\b[2-9TJQKA][CDHS]\b", json.dumps({key: answer[key] for key in answer if key != "id"})))


@each_game
def test_no_response_holds_a_hidden_card(client, game):
    scene, table, bot, chance = sit(client, game), tg.Table(game, SEED), tg.agent("heuristic", game), random.Random(0)
    while True:
        shown = table_of(game, past_of(table)[-1]) if scene["pause"] == "hand" else table
        unseen = set(game.decode(shown.observe(0))["unseen"])
        unseen -= {game.decode(shown.observe(0)).get("called"), "JD" if game.name == "sheepshead" else None}  # by name
        assert bool(scene["account"]) == (scene["pause"] == "hand")
        assert not cards_in(scene | {"account": [], "reasons": list(scene["reasons"].values())}) & unseen and set(
            scene["seats"][0]["hand"]
        ) == set(shown.view(0).hand)
        if scene["done"]:
            break
        for early in ("record", "review"):
            assert not scene["pause"] or client.get(f"/api/tables/{scene['id']}/{early}").status_code == 400
        if scene["legal"]:
            refusal = post(client, scene, "move", action="order" if "order" not in scene["legal"] else "alone")
            assert refusal.status_code == 400 and not cards_in(refusal.json()) & unseen
            table.play(action := chance.choice(scene["legal"]))
            scene = post(client, scene, "move", action=action).json()
        else:
            if not scene["pause"]:
                table.play(bot.act(table.view(table.seat)))
            scene = post(client, scene, "advance").json()
    assert [seat["score"] for seat in scene["seats"]] == table.scores
    assert [hand["actions"] for hand in client.get(f"/api/tables/{scene['id']}/record").json()["hands"]] == [
        hand.actions for hand in table.past_hands
    ]


@each_name
def test_a_peek_shows_one_hand_for_one_deal_and_a_hint_shows_none(client, name):
    scene = to_my_turn(client, sit(client, tg.Game(name)))
    while len(scene["legal"]) == 1:
        scene = to_my_turn(client, post(client, scene, "move", action=scene["legal"][0]).json())
    hinted = post(client, scene, "hint").json()
    assert [hint["action"] for hint in hinted["hints"]] == scene["legal"] and cards_in(hinted) == cards_in(scene)
    peeked = post(client, scene, "peek", seat=2).json()
    assert cards_in(peeked) == cards_in(scene) | set(peeked["seats"][2]["hand"]) != cards_in(scene)
    while peeked["hand"] == 1:
        peeked = post(client, peeked, "move" if peeked["legal"] else "advance", action=[*peeked["legal"], ""][0]).json()
    assert peeked["seats"][2]["hand"] is None


def test_illegal_stale_and_malformed_moves_change_nothing(client):
    scene = to_my_turn(client, sit(client, tg.Game("scrunch")))
    before = client.get(f"/api/tables/{scene['id']}").json()
    for answer, status, cause in (
        (post(client, scene, "move", action="AS"), 400, "legal: bid"),
        (post(client, scene, "move", action="bid1", version=99), 409, "moved on"),
        (post(client, scene, "move", action=7), 400, "action"),
        (post(client, scene, "advance"), 400, "your turn"),
        (post(client, scene, "undo"), 400, "no move"),
        (post(client, scene, "peek", seat=9), 400, "seat must be"),
        (post(client, scene, "record"), 400, "verb"),
        (post(client, scene | {"id": "other"}, "advance"), 404, "gone"),
    ):
        assert answer.status_code == status and cause in answer.json()["error"]
    assert client.get(f"/api/tables/{scene['id']}").json() == before
    moved = to_my_turn(client, post(client, scene, "move", action=scene["legal"][0]).json())
    assert post(client, moved, "undo").json()["seats"] == scene["seats"]


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "cards.example"},
        {"host": "127.0.0.1.cards.example:8752"},
        {"origin": "http://cards.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:9"},
    ],
)
def test_foreign_hosts_and_origins_are_refused(client, headers):
    assert [client.get(path, headers=headers).status_code for path in ("/", "/api/menu")] == [403, 403]
    assert client.get("/", headers={"origin": "http://127.0.0.1:8752"}).status_code == 200


def test_requests_and_tables_are_bounded(client):
    assert client.post("/api/tables", content=b" " * 5000).status_code == 413
    assert client.post("/api/tables", content=iter([b"{}"])).status_code == 413
    scenes = [sit(client, tg.Game("euchre")) for _ in range(MOST_TABLES + 1)]
    assert [client.get(f"/api/tables/{scene['id']}").status_code for scene in scenes[:2]] == [404, 200]


def test_the_page_cannot_name_a_file(client):
    from trickgym.agents.specs import WEIGHTS

    path = str(WEIGHTS / "euchre.safetensors")
    for spec in (path, f"search:rollout={path}"):
        assert "not on offer" in sit(client, tg.Game("euchre"), spec)["error"]
    assert client.post("/api/rules", json={"game": "../README"}).status_code == 400


def test_play_refuses_a_bad_opponent_before_it_listens(trickgym):
    assert "unknown agent" in trickgym("play --opponents genius --no-browser").mistake()


def test_the_pages_files_keep_their_types_whatever_the_system_says(client, monkeypatch):
    mimetypes.init()
    for suffix in (".js", ".css", ".svg", ".html"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    types = [
        client.get(path).headers["content-type"].split(";")[0] for path in ("/main.js", "/style.css", "/icon.svg", "/")
    ]
    assert types == ["text/javascript", "text/css", "image/svg+xml", "text/html"]


def test_a_ping_says_whether_the_server_is_compiling(client):
    with compiling():
        assert client.get("/api/ping").json() == {"compiling": True}
    assert client.get("/api/ping").json() == {"compiling": False}


def serving(folder, secret=None, offered=("heuristic", "policy")):
    app = create_app({name: name for name in offered}, tg.Game("euchre"), offered[0], SEED, folder, secret)
    return TestClient(app, "http://127.0.0.1:8752")


def test_a_game_survives_a_restart_with_its_hint_its_peek_and_its_take_back(tmp_path):
    client = serving(tmp_path)
    first = to_my_turn(client, sit(client, tg.Game("scrunch")))
    scene = to_my_turn(client, post(client, first, "move", action=first["legal"][0]).json())
    assert len(scene["legal"]) > 1  # a forced move gets no hint
    scene = post(client, post(client, scene, "hint").json(), "peek", seat=1).json()
    again = serving(tmp_path)
    assert scene["hints"] and again.get(f"/api/tables/{scene['id']}").json() == scene
    assert post(again, scene, "undo").json()["legal"] == first["legal"]
    assert "not on offer" in serving(tmp_path, offered=["random"]).get(f"/api/tables/{scene['id']}").json()["error"]
    next(tmp_path.iterdir()).write_text("{")
    assert "damaged" in serving(tmp_path).get(f"/api/tables/{scene['id']}").json()["error"]


def test_a_saved_table_of_format_1_opens(tmp_path):
    (tmp_path / f"table-{'0' * 24}.json").write_bytes((FIXTURES / "table-v1.json").read_bytes())
    scene = serving(tmp_path).get(f"/api/tables/{'0' * 24}").json()
    assert scene["canUndo"] and scene["seats"][1]["hand"] and scene["seats"][0]["roles"] == ["bid 2"]


def test_a_saved_table_of_format_2_opens_with_the_hint_of_an_earlier_position(tmp_path):
    (tmp_path / f"table-{'0' * 24}.json").write_bytes((FIXTURES / "table-v2.json").read_bytes())
    scene = (client := serving(tmp_path)).get(f"/api/tables/{'0' * 24}").json()
    assert scene["hints"] is None and len(post(client, scene, "undo").json()["hints"]) == 4


def test_cards_that_are_sent_together_are_all_played_or_none():
    scene = sit(client := serving(None), tg.Game("hearts"))
    while not scene["legal"]:
        scene = post(client, scene, "advance").json()
    a, b, c, d, *_ = scene["legal"]
    for wrong in (f"{a} {b} {a}", f"{a} {b} {c} {d}", ""):
        assert post(client, scene, "move", action=wrong).status_code == 400
    assert [each["card"] for each in post(client, scene, "move", action=f"{c} {a} {b}").json()["passed"]] == [c, a, b]


def test_a_folder_that_cannot_be_written_stops_no_game(tmp_path):
    (tmp_path / "file").touch()
    with pytest.warns(UserWarning, match="will not survive"):
        assert sit(serving(tmp_path / "file"), tg.Game("euchre"))["id"]


def test_with_a_secret_every_request_needs_it():
    client, phone = serving(None, "sesame"), {"host": "table.test:8752"}
    for path in ("/", "/main.js", "/api/menu", "/?secret=wrong", "/?secret=é"):
        assert client.get(path, headers=phone).status_code == 403
    assert client.post("/api/tables", json={}).status_code == 403
    assert client.get("/?secret=sesame", headers=phone).status_code == 200
    assert client.get("/?secret=sesame").status_code == 200 == client.get("/api/menu").status_code
    assert client.get("/api/menu", headers={"origin": "http://other.test"}).status_code == 403


def test_only_agents_that_can_play_the_rules_are_offered():
    from trickgym.agents.specs import WEIGHTS

    offered = {"policy": "policy", "mine": str(WEIGHTS / "scrunch.safetensors")}
    client = TestClient(create_app(offered, tg.Game("scrunch"), "mine"), "http://127.0.0.1")
    answers = [client.post("/api/agents", json={"game": "scrunch", "options": {"players": n}}).json() for n in (4, 6)]
    assert [(answer["agents"], answer["usual"]) for answer in answers] == [
        (["policy", "mine"], "mine"),
        (["policy"], "policy"),
    ]


def test_only_our_own_saved_tables_are_ever_deleted(tmp_path):
    ours = (FIXTURES / "table-v1.json").read_text()
    theirs = {"table-notes.json": ours, "table-1.json": "{}", f"table-{'a' * 24}.json": '{"format": 1, "legs": 4}'}
    for name, content in theirs.items():
        (tmp_path / name).write_text(content)
    client = serving(tmp_path)
    for _ in range(MOST_TABLES + 2):
        sit(client, tg.Game("euchre"))
    assert {name: (tmp_path / name).read_text() for name in theirs} == theirs
    assert len(list(tmp_path.iterdir())) == MOST_TABLES + len(theirs)


DAMAGE = [None, True, -1, 99, 1e999, 2**70, "x", "\ud800", [], [None], [99], [[]], [{}], {}, {"x": []}]


def test_a_damaged_saved_table_opens_soundly_or_is_refused_with_the_reason(tmp_path):
    saved = json.loads((FIXTURES / "table-v1.json").read_text())
    contents = ["", "[]", "[" * 100_000, *(json.dumps(saved | {name: junk}) for name in saved for junk in DAMAGE)]
    client, refused = serving(tmp_path), 0
    for number, content in enumerate(contents):
        (tmp_path / f"table-{number:024}.json").write_text(content)
        answer = client.get(f"/api/tables/{number:024}")
        if answer.status_code == 200:
            assert post(client, answer.json(), "undo").status_code in (200, 400)
        else:
            refused += 1
            assert answer.status_code == 404 and "cannot be opened" in answer.json()["error"]
    assert refused > len(contents) - 20


class Terse(tg.Rules):
    seats, hand_size = 2, 2
    deck = tg.deck("QKA", "HS")
    doubled: bool = tg.option(False, "tricks count twice")
    stake: int = tg.public(range(11), "shown beside the next")
    top_stake: int = tg.public(range(11), "which begins with the same words")

    def begin(self):
        self.stake, self.top_stake = 1, 10

    def score(self, seat):
        return self.tricks[seat] * (1 + self.doubled)

    @staticmethod
    def explain(options):
        yield "Take tricks."


def test_a_users_switch_is_offered_though_its_words_omit_it_and_no_fact_hides_another():
    client, game = serving(None), tg.Game(Terse)
    assert client.post("/api/agents", json={"game": game.name}).json()["moot"] == []
    assert [fact["text"] for fact in sit(client, game)["facts"]] == ["stake 1", "top stake 10"]
