"""Random methods, from the grammar of what the manual says compiles. Some of them raise, as a user's may."""

import re

PREAMBLE = """\
import trickgym as tg
WORTH = {"A": 11, "T": 10, "K": 4}
BONUS = [0, 5, -3, 40]
def triangle(n):
    total = 0
    while n > 0 and total < 50:
        total += n
        n -= 1
    return total
def next_in(passed, seat):
    for step in range(4):
        if not passed[(seat + step) % 4]:
            return (seat + step) % 4
def split(cards, wanted=tg.HEARTS, *, flip=False):
    return (cards - wanted, cards & wanted) if flip else (cards & wanted, cards - wanted)
"""

# <kind> is another expression, and <kind with x:other> one in which x is a variable. The ways before "" are leaves.
GRAMMAR = {
    "int": [
        *("0", "1", "2", "3", "-1", "-2", "7", "100", "seat", "self.seat", "self.tricks_played", "self.count"),
        *("self.tricks[seat]", "self.scores[seat]", "len(self.hand)", "self.level", ""),
        *("(<int> + <int>)", "(<int> - <int>)", "(<int> * <int>)", "(<int> // <int>)", "(<int> % <int>)", "(-<int>)"),
        *("(<int> & <int>)", "(<int> | <int>)", "(<int> ^ <int>)", "(~<int>)", "(<int> << <seat>)", "(<int> + <bool>)"),
        *("abs(<int>)", "min(<int>, <int>)", "max(<int>, <int>, <int>)", "max(<bool>, <int>)", "int(<bool>)", "<seat>"),
        *("max(<int>, <int>, key=<key>)", "min(<ints>, key=<key>, default=<int>)", "max(<loop>, default=<int>)"),
        *("min(range(4), key=<key>)", "max(range(4), key=<key>)", "min(<ints>)", "divmod(<int>, <int>)[<seat> % 2]"),
        *("len(<cards>)", "len(<ints>)", "len(<things>)", "len(<set>)", "len(<word>)", "len(str(<thing>))"),
        *("sum(<loop>)", "sum(<ints>, <int>)", "<ints>[<int>]", "<ints>[0]", "<ints>[-1]", "<pair>[<seat> % 2]"),
        *(
            "next(<stream>, <int>)",
            "next(<stream>)",
            "<ints>.count(<int>)",
            "<ints>.index(<int>)",
            "(<maybe> or <int>)",
        ),
        *("(<int> if <test> else <int>)", "(<int> and <int>)", "(<bool> and <int>)", "self.tricks[<seat>]", "<maybe>"),
        *("self.points_in(<cards>)", "self.rank_of(<card>)", "WORTH.get(<card>.rank, <int>)", "BONUS[<int>]"),
        *("triangle(<int>)", "self.team_tricks(<seat>)", "(lambda a, b=<int>: a - b)(<int>)", "<any int>"),
        *("(lambda a, b: a - 2 * b)(b=<int>, a=<int>)", "{1: 5, 2: 6, None: 7}.get(<maybe>, 0)", "sum(<set>)"),
    ],
    "any int": [
        "len([<thing with x:card> for x in <cards>])",
        "sum(i * x for i, x in enumerate(<loop>))",
        "sum(i * self.rank_of(x) for i, x in enumerate(<listed>, <int>))",
        "sum(a * b for a, b in zip(<four>, <four>))",
    ],
    "key": [
        *("abs", "", "lambda x: <int with x:int>", "lambda x: (<int with x:int>, x)", "lambda x: (x % 2, -x)"),
        "lambda x: (self.tricks[x % 4], x)",
    ],
    "seat": [
        *("seat", "0", "3", "self.seat", "self.dealer", "", "self.left_of(<seat>)", "(<int> % 4)"),
        *("self.partner_of(<seat>)", "self.left_of(<seat>, <int>)"),
    ],
    "maybe": [
        *("None", "self.bid[seat]", "self.bidder", "self.winner", "self.leader", "", "self.bid[<seat>]", "<int>"),
        *("(<int> or None)", "(<maybe> if <test> else <maybe>)", "self.holder(<card>)", "next_in(self.passed, <seat>)"),
        *("next(<stream>, None)", "max(<ints>, default=None)", "(<bool> or None)"),
    ],
    "bool": [
        *("True", "False", "self.passed[seat]", "self.leading", "self.doubled", "", "(not <test>)", "bool(<test>)"),
        *(
            "(<int> < <int>)",
            "(<int> >= <int>)",
            "(<int> <= <int> < <int>)",
            "(<maybe> == <maybe>)",
            "(<int> != <int>)",
        ),
        *(
            "(<thing> is None)",
            "(<thing> is not None)",
            "(<thing> is True)",
            "(<thing> == <thing>)",
            "(<bool> ^ <bool>)",
        ),
        *("isinstance(<thing>, int)", "isinstance(<maybe>, int)", "isinstance(<thing>, bool)", "(<bool> & <bool>)"),
        *("isinstance(<thing>, (list, str))", "(<card> in <cards>)", "(<card> not in <kind>)", "(<maybe> in <ints>)"),
        *("(<int> in <set>)", "(<int> in range(<int>, <int>))", "(<card> in <listed>)", "(<cards> <= <cards>)"),
        *(
            "(<cards> == <cards>)",
            "(<pair> < <pair>)",
            "(<pair> >= <pair>)",
            "(<pair> != <pair>)",
            "(<ints> == <ints>)",
        ),
        *("(<suit> == <suit>)", "(<word> == <word>)", "<word>.startswith('b')", "any(<loop>)", "all(<loop>)"),
        *("any(self.passed)", "(<bool> and <bool>)", "(<bool> or <bool>)", "((<cards> or None) is None)"),
        *("(<maybe> in (None, 1))", "(<suit> is tg.HEARTS)"),
    ],
    "test": ["<bool>", "", "<bool>", "<bool>", "<thing>", "(<test> and <test>)", "(<test> or <test>)"],
    "card": [
        *("self.upcard", "tg.Card('AS')", "", "self.trick[0]", "self.trick[-1]", "self.deck[<int>]", "<listed>[<int>]"),
        *("max(<cards>, key=self.rank_of, default=self.upcard)", "next(iter(<cards>), self.upcard)"),
        *("min(<listed>, key=lambda x: (<int with x:card>, x.rank))", "(<card> if <test> else <card>)"),
    ],
    "suit": ["self.trump", "tg.HEARTS", "'hearts'", "", "<card>.suit", "self.suit_of(<card>)", "(<suit> or <suit>)"],
    "kind": [
        "tg.HEARTS",
        "tg.cards('A')",
        "~tg.SPADES",
        "",
        "<card>.suit",
        "(<kind> if <test> else <kind>)",
        "<cards>",
    ],
    "cards": [
        *("self.hand", "self.trick", "self.gone", "self.taken[seat]", "self.suit_led", "self.marked", ""),
        *("self.hands[<seat>]", "(<cards> & <kind>)", "(<cards> | <card>)", "(<cards> - <kind>)", "(~<cards>)"),
        *("(<kind> & <cards>)", "<cards>.prefer(<kind>)", "(<cards> or <cards>)", "(<cards> & <listed>)"),
        *("(<cards> if <test> else <cards>)", "self.cards_of(<suit>)", "split(<cards>, flip=<bool>)[0]"),
        "(<cards> - {x for x in <cards> if <test with x:card>})",
    ],
    "listed": [
        *("list(self.hand)", "list(self.trick)", "", "[x for x in <cards> if <test with x:card>]", "[<card>, <card>]"),
        *("self.trick[<int>:]", "(<listed> if <test> else <listed>)", "[x for x in <listed> if <test with x:card>]"),
    ],
    "word": [
        *("'bid'", "self.phase", "self.style", "", "<card>.rank", "str(<thing>)"),
        "f'{self.count:02}{self.bidder}{self.style!r}'",
        *("(<word> if <test> else <word>)", "<word>[<seat>:]", "self.calls[<int>]", "(<word> + <word>)"),
    ],
    "pair": ["(seat, 1)", "(0, self.count)", "", "(<int>, <int>)", "(<bool>, <int>)", "(<pair> if <test> else <pair>)"],
    "four": ["self.tricks", "self.scores", "range(4)", "BONUS", "", "[<int>, <int>, <int>, <int>]", "self.passed"],
    "ints": [
        *("[]", "BONUS", "list(self.tricks)", "self.team_of(seat)", "self.scores[1:]", "", "[<int>]", "[<int>, <int>]"),
        *("[<int with x:int> for x in <loop>]", "[x for x in <four> if <test with x:int>]", "(<ints> + <ints>)"),
        *("[*<loop>, <int>]", "<ints>[<seat>:]", "<ints>[:<int>]", "<ints>[::-1]", "self.tricks[<seat>::2]"),
        *(
            "sorted(<four>)",
            "sorted(<ints>, key=<key>, reverse=True)",
            "sorted(<set>)",
            "list(<loop>)",
            "([<int>] * 2)",
        ),
        *("(<ints> if <test> else <ints>)", "(<ints> or <ints>)", "[i for i, x in enumerate(<ints>) if x]"),
        *("[<int with x:card> for x in self.trick]", "[x - y for x in range(<seat>) for y in range(x)]"),
    ],
    "stream": [
        *("iter(self.tricks)", "", "(<int with x:int> for x in <loop>)", "(x for x in <loop> if <test with x:int>)"),
        *("(<int with x:card> for x in <cards> if <test with x:card>)", "map(abs, <loop>)", "filter(None, <loop>)"),
        *("reversed(<ints>)", "(i for i, x in enumerate(<loop>) if <test with x:int>)"),
    ],
    "loop": ["<four>", "", "<ints>", "<ints>", "<stream>", "range(<seat>)", "range(<seat>, <seat> + 2)", "range(10)"],
    "set": [
        *("{1, 2}", "", "{<int>, <seat>}", "{<seat with x:int> for x in <loop>}", "set(<four>)"),
        "{self.rank_of(x) for x in <cards>}",
    ],
    "things": ["[None]", "", "[<thing>, <thing>]", "[x.suit for x in <cards>]", "<listed>", "list(self.bid)"],
    "thing": [
        *("<int>", "<maybe>", "<bool>", "", "<int>", "<maybe>", "<bool>", "<card>", "<suit>", "<cards>", "<word>"),
        *("<ints>", "<pair>", "(<thing> or <thing>)", "(<thing> and <thing>)", "(<thing> if <test> else <thing>)"),
    ],
}
VARIABLES = {"a": "int", "b": "int", "m": "maybe", "c": "cards", "k": "card", "p": "pair", "t": "thing", "n": "ints"}
SIMPLE = [
    *(f"{name} = <{kind}>" for name, kind in VARIABLES.items()),
    *("a += <int>", "b -= <int>", "a = a * 3 + <int>", "a, b = <pair>", "a, b = b, a", "a, b = <ints>", "c |= <kind>"),
    *(
        "own.append(<int>)",
        "own += <ints>",
        "own[<int>] += <int>",
        "own[<seat> - 1] = <int>",
        "assert <test> or <test>",
    ),
    *("self.count = <int> % 9", "self.count += <bool>", "self.bid[<seat>] = <maybe>", "self.passed[<seat>] = <bool>"),
    *("self.marked = <kind>", "self.bidder = <maybe>", "self.trump = <suit>", "self.doubled ^= <bool>"),
]
_HOLE = re.compile(r"<([a-z ]+?)(?: with (\w):(\w+))?>")


class Writer:
    def __init__(self, chance):
        self.chance = chance

    def filled(self, text, names, depth):
        def fill(hole):
            kind, name, its_kind = hole.groups()
            return self.expression(kind, names | {name: its_kind} if name else names, depth)

        return _HOLE.sub(fill, text)

    def expression(self, kind, names, depth):
        ways = GRAMMAR[kind]
        leaves = ways.index("") if "" in ways else 0
        known = [name for name, its_kind in names.items() if its_kind == kind]
        if leaves and self.chance.random() > 0.4 * depth:
            is_variable = known and self.chance.random() < 0.6
            return self.filled(self.chance.choice(known + known[-1:] if is_variable else ways[:leaves]), names, 0)
        return self.filled(self.chance.choice([way for way in ways[leaves:] if way]), names, depth - 1)

    def block(self, names, depth, in_loop):
        return [line for _ in range(self.chance.randint(1, 2)) for line in self.statement(names, depth, in_loop)]

    def statement(self, names, depth, in_loop):
        chance = self.chance

        def line(text, names=names):
            return self.filled(text, names, chance.choice((1, 2, 2, 3)))

        def under(head, names=names, in_loop=in_loop, first=()):
            return [line(head, names), *("    " + each for each in [*first, *self.block(names, depth - 1, in_loop)])]

        way = (
            chance.choice(["if", "if", "leave", "for", "for", "while", "match"])
            if chance.random() < 0.3 * depth
            else ""
        )
        if way == "if":
            return under("if <test>:") + (under("else:") if chance.random() < 0.5 else [])
        if way == "leave" or (in_loop and chance.random() < 0.15):
            jump = chance.choice(["break", "continue", "return <int>"] if in_loop else ["return <int>"])
            return [line("if <test>:"), "    " + line(jump)]
        if way == "match":
            subject, patterns = chance.choice(
                [
                    ("<maybe>", ["None", "0 | 1", "m if <test>"]),
                    ("<pair>", ["(0, a)", "(_, 1 | 2)", "(b, a) if <test>"]),
                ]
            )
            cases = [*chance.sample(patterns, 2), *["_"][: chance.randrange(2)]]
            return [line(f"match {subject}:"), *("    " + each for case in cases for each in under(f"case {case}:"))]
        if not way:
            return [line(chance.choice(SIMPLE))]
        if way == "while":
            loop = under("while turns < 5 and <test>:", in_loop=True, first=["turns += 1"])
        else:
            heads = [
                "a in <loop>",
                "b in <loop>",
                "k in <cards>",
                "a, b in enumerate(<loop>)",
                "a, b in zip(<four>, <four>)",
            ]
            loop = under(f"for {chance.choice(heads)}:", in_loop=True)
        return loop + (under("else:") if chance.random() < 0.2 else [])

    def program(self):
        """A method of `fuzzing.Base`, which gives a number."""
        if self.chance.random() < 0.4:
            return "def probe(self, seat):\n    return " + self.expression("int", {}, self.chance.choice((2, 3, 4)))
        body = self.block(VARIABLES, 2, False)
        results = {"a": "a", "b": "3 * b", "m": "(m or -5)", "c": "self.points_in(c)", "k": "self.deck.index(k)"}
        results |= {"p": "p[1]", "t": "(t is None)", "n": "sum(n)", "own": "sum(i * x for i, x in enumerate(own))"}
        starts = {name: self.expression(kind, {}, 0) for name, kind in VARIABLES.items()}
        starts |= {"own": "[1, seat, 0, 2]", "turns": "0"}
        used = [name for name in starts if re.search(rf"(?<![\w.']){name}\b", "\n".join(body))]
        ending = " + ".join(["0", *(results[name] for name in used if name in results)])
        lines = [*(f"{name} = {starts[name]}" for name in used), *body, f"return {ending}"]
        return "def probe(self, seat):\n" + "\n".join("    " + line for line in lines)
