"""Random answers in ordinary Prolog and ASP, put together from the phrases that people write for board games.

Each is the true `legal` of a small game, with one clause added or narrowed by arithmetic, lists, counting or control.
"""

import random
from itertools import count
from typing import NamedTuple

from .random_prolog import Drawn

GAME = """
(role red) (role blue) (other red blue) (other blue red) (row 1) (row 2) (col 1) (col 2) (col 3)
(worth red 1) (worth blue 2) (worth b 0) (after 1 2) (after 2 3) (after 3 4)
(amount 0) (amount 1) (amount 2) (amount 3) (amount 4) (amount 5) (amount 6)
(init (control blue)) (init (step 1)) (init (cell 1 2 red))
(init (cell 1 1 b)) (init (cell 1 3 b)) (init (cell 2 1 b)) (init (cell 2 2 b)) (init (cell 2 3 b))
(<= (legal ?p (put ?x ?y)) (true (control ?p)) (true (cell ?x ?y b)))
(<= (legal ?p (say ?n)) (role ?p) (not (true (control ?p))) (true (step ?n)))
(<= (legal ?p (say ?n)) (role ?p) (amount ?n) (true (cell 1 2 b)))
(<= (next (cell ?x ?y ?p)) (does ?p (put ?x ?y)))
(<= (next (cell ?x ?y ?m)) (true (cell ?x ?y ?m)) (true (control ?p)) (not (does ?p (put ?x ?y))))
(<= (next (control ?q)) (true (control ?p)) (other ?p ?q))
(<= (next (step ?n)) (true (step ?m)) (after ?m ?n))
(<= terminal (true (step 4))) (<= (goal ?p 50) (role ?p))
"""
PUT = "legal_put(#P, X, Y)", "true_control(#P), true_cell(#X, Y, b)"
SAY = "legal_say(#P, N)", "role(P), \\+ true_control(#P), true_step(#N)"

_SLIPS = 0.01  # how often a number is an unbound variable or a mark, as in a careless answer


class Known(NamedTuple):
    """The variables that have values at some point of a clause."""

    players: tuple[str, ...] = ()
    cells: tuple[tuple[str, str], ...] = ()
    numbers: tuple[str, ...] = ()

    def plus(self, *, player=None, cell=None, number=None):
        added = [(each,) if each else () for each in (player, cell, number)]
        return Known(*(old + new for old, new in zip(self, added, strict=True)))

    def variables(self):
        return [*self.players, *(each for cell in self.cells for each in cell), *self.numbers]


class _Writer:
    """What writing either language needs. A phrase is a function that returns some goals."""

    def __init__(self, seed):
        self.draw, self.counter, self.clauses = random.Random(seed), count(1), []

    def fresh(self, letters):
        return f"{letters}{next(self.counter)}"

    def one(self, *options):
        chosen = self.draw.choice(options)
        return chosen() if callable(chosen) else chosen

    def player(self, known):
        return self.one("red", "blue", *known.players * 3)

    def mark(self, known):
        return self.one("b", self.player(known), self.player(known))

    def number(self, known):
        coordinates = [each for cell in known.cells for each in cell]
        return self.one(str(self.draw.randint(0, 3)), *known.numbers[-2:] * 2, *coordinates[-4:])

    def expression(self, known, depth=2):
        if not depth or self.draw.random() < 0.3:
            return self.number(known)
        shape = self.one(*self.EXPRESSIONS)
        parts = [self.expression(known, depth - 1) for _ in "ab"]
        return shape.format(*(f"({p})" if " " in p and "," not in shape else p for p in parts))

    def comparison(self, known, left=None):
        return f"{left or self.expression(known)} {self.one(*self.COMPARISONS)} {self.expression(known, 1)}"

    def define(self, name, *clauses):
        """Add a helper once. `{}` in its clauses stands for its name."""
        written = [(head.replace("{}", name), body.replace("{}", name)) for head, body in clauses]
        self.clauses += [each for each in written if each not in self.clauses]
        return name

    def targets(self, put, say):
        at_cell, to_say = Known(("P",), (("X", "Y"),)), Known(("P",))
        return self.one(
            lambda: [(put[0], f"{put[1]}, {self.test(at_cell, 2)}"), say],
            lambda: [put, (put[0], f"role(P), row(X), col(Y), {self.test(at_cell, 2)}"), say],
            lambda: [put, (put[0], f"role(P), {self.cell('X', 'Y', to_say, 2)}"), say],
            lambda: [put, (say[0], f"role(P), {self.value('N', to_say, 2)}")],
            lambda: [put, (say[0], f"role(P), {self.value('N', to_say, 2)}")],
            lambda: [put, (say[0], f"{say[1]}, {self.test(to_say.plus(number='N'), 2)}")],
        )


class _PrologWriter(_Writer):
    EXPRESSIONS = (
        *("{} + {}", "{} + 1", "{} - {}", "{} - 1", "{} * {}", "abs({} - {})", "min({}, {})", "max({}, {})"),
        *("{} mod 2", "({} - {}) mod 3", "{} // 2", "({} - {}) // 2", "{} / 2", "sign({} - {})", "-({})"),
    )
    COMPARISONS = ("<", "=<", ">", ">=", "=:=", "=:=", "=\\=")

    def number(self, known):
        return self.one("_Unset", "b") if self.draw.random() < _SLIPS / 4 else super().number(known)

    def member(self):
        own = [("{}(X, [X|_])", "true"), ("{}(X, [_|T])", "{}(X, T)")]
        return self.define("member", *own) if self.draw.random() < 0.1 else "member"

    def adjacent(self):
        on_board = "row(X2), col(Y2)"
        return self.define(*self.one(
            ("adjacent", ("{}(X, Y, X2, Y2)", f"{on_board}, abs(X - X2) + abs(Y - Y2) =:= 1")),
            ("touches", ("{}(X, Y, X2, Y2)", f"{on_board}, max(abs(X - X2), abs(Y - Y2)) =:= 1")),
            ("beside", ("{}(X, Y, X, Y2)", "(Y2 is Y + 1 ; Y2 is Y - 1), between(1, 3, Y2)"),
                       ("{}(X, Y, X2, Y)", "(succ(X, X2) ; succ(X2, X)), row(X2)")),
            ("near", ("{}(X, Y, X2, Y2)", "member((DX, DY), [(0,1), (1,0), (0,-1), (-1,0)]), "
                                          f"X2 is X + DX, plus(Y, DY, Y2), {on_board}")),
        ))  # fmt: skip

    def connected(self):
        """A helper that says whether cells with one mark join two cells."""
        step, name = f"{self.adjacent()}(X, Y, X1, Y1), true_cell(#X1, Y1, M)", self.fresh("path")
        new = self.one("\\+ member(X1-Y1, Seen)", "\\+ memberchk(X1-Y1, Seen)")
        end = "{}(#_, X, Y, X, Y, _)", self.one("true", "true", "!")
        self.define(
            name,
            end,
            ("{}(#M, X, Y, X2, Y2, Seen)", f"{step}, {new}, {{}}(#M, X1, Y1, X2, Y2, [X1-Y1|Seen])"),
        )
        return name

    def cell(self, x, y, known, depth):
        """Goals that give the cell `x`, `y` its values, perhaps more than once."""
        here, mark, items = known.plus(cell=(x, y)), self.mark(known), self.fresh("L")
        options = [
            f"true_cell(#{x}, {y}, {mark})",
            f"true_cell(#{x}, {y}, {mark})",
            f"true_cell(#{x}, {y}, {items}), {items} \\= b",
            f"between(1, 2, {x}), between(1, 3, {y}), \\+ true_cell(#{x}, {y}, {mark})",
            f"(true_cell(#{x}, {y}, {mark}) ; true_cell(#{x}, {y}, red))",
            f"true_cell(#{x}, {y}, {mark}), true_cell(#{x}, _, b)",
            lambda: f"{self.member()}({x}-{y}, [1-1, 1-3, 2-1, 2-3, 1-1]), true_cell(#{x}, {y}, {mark})",
            lambda: f"{self.lines()}({items}), {self.member()}([{x}, {y}], {items})",
        ]
        if known.cells:
            a, b = self.one(*known.cells)
            options += [lambda: f"{self.adjacent()}({a}, {b}, {x}, {y}), true_cell(#{x}, {y}, {mark})"] * 4
            options.append(lambda: f"{self.connected()}(#{mark}, {a}, {b}, {x}, {y}, [{a}-{b}])")
        if depth:
            options += [
                lambda: f"{self.cell(x, y, known, depth - 1)}, {self.test(here, depth - 1)}",
                lambda: f"{self.cell(x, y, known, depth - 1)}, {self.comparison(here)}",
                lambda: f"{self.cells(items, known, depth - 1)}, {self.member()}({x}-{y}, {items})",
                lambda: f"once(({self.cell(x, y, known, depth - 1)}))",
            ]
        return self.one(*options)

    def lines(self):
        listed = "[[1,1], [1,2], [1,3]]", "[[2,1], [2,2], [2,3]]", "[[1,2], [2,2]]"
        return self.define("line", *((f"{{}}({each})", "true") for each in listed))

    def cells(self, result, known, depth):
        """Goals that give a list of cells."""
        x, y, found = self.fresh("X"), self.fresh("Y"), self.fresh("L")
        goal = self.cell(x, y, known, depth)
        return self.one(
            *[f"findall({x}-{y}, ({goal}), {result})"] * 4,
            f"findall({x}-{y}, ({goal}), {found}), {self.one('sort', 'msort', 'list_to_set')}({found}, {result})",
            f"setof({x}-{y}, ({goal}), {result})",
            f"(setof({x}-{y}, ({goal}), {result}) -> true ; {result} = [])",
        )

    def value(self, result, known, depth):
        """Goals that give `result` a number."""
        x, y, items, other, n = (self.fresh(each) for each in "XYLSN")
        inner, more = max(depth - 1, 0), known.plus(number=n)

        def goal():
            return self.cell(x, y, known, inner)

        def own():
            return self.define(*self.one(
                ("size", ("{}([], 0)", "true"), ("{}([_|T], N)", "{}(T, M), N is M + 1")),
                ("total", ("{}([], 0)", "true"), ("{}([H|T], N)", "{}(T, M), N is M + H")),
            ))  # fmt: skip

        def clauses_with_cuts():
            name, inputs = self.fresh("score"), "".join(f"{each}, " for each in known.variables())
            tests = [self.test(known, inner) for _ in range(self.draw.randint(1, 2))]
            cases = [(f"{{}}(#{inputs}{self.number(known)})", f"{test}, !") for test in tests]
            return f"{self.define(name, *cases, (f'{{}}(#{inputs}0)', 'true'))}(#{inputs}{result})"

        options = [
            f"true_step(#{result})",
            f"true_step(#{n}), {result} is {self.expression(more)}",
            *[lambda: f"{self.cells(items, known, inner)}, length({items}, {result})"] * 4,
            *[lambda: f"aggregate_all(count, ({goal()}), {result})"] * 2,
            lambda: f"aggregate_all({self.one('sum', 'max', 'min')}({y}), ({goal()}), {result})",
            lambda: f"findall({y}, ({goal()}), {items}), sort({items}, {other}), length({other}, {result})",
            lambda: (
                f"setof({y}, {self.one(f'{x}^', f'{x}^', '')}({goal()}), {items}), length({items}, {result})"
            ),
            lambda: (
                f"findall({y}, ({goal()}), {items}), "
                f"{self.one('sum_list', 'sum_list', 'max_list', 'min_list', 'last', own)}({items}, {result})"
            ),
            lambda: f"findall({y}, ({goal()}), {items}), nth1({self.one('1', '2')}, {items}, {result})",
            f"findall({n}, (true_cell(#_, _, {other}), worth({other}, {n})), {items}), sumlist({items}, {result})",
        ]
        if depth:
            options += [
                *[lambda: f"{self.value(n, known, inner)}, {result} is {self.expression(more)}"] * 2,
                lambda: (
                    f"({self.test(known, inner)} -> {result} = {self.number(known)} "
                    f"; {self.value(result, known, inner)})"
                ),
                lambda: (
                    f"{self.value(n, known, inner)}, ({self.comparison(more, n)} -> {result} = 6 "
                    f"; {self.comparison(more, n)} -> {result} is {n} + 1 ; {result} = 0)"
                ),
                lambda: f"{self.value(n, known, inner)}, between({self.one('0', '1')}, {n}, {result})",
                lambda: f"({goal()} -> {result} = {y} ; {result} = 0)",
                clauses_with_cuts,
            ]
        return self.one(*options)

    def test(self, known, depth):
        """Goals that hold or fail, and give no value that is used later."""
        x, y, items, n, m = (self.fresh(each) for each in "XYLNM")
        inner, here = max(depth - 1, 0), known.plus(cell=(x, y))
        a, b = self.one(*known.cells) if known.cells else ("1", "2")

        def helper():
            given = self.one(known, known, Known())
            name, args = self.fresh("ok"), ", ".join(given.variables())
            bodies = [
                self.test(given, inner) + self.one("", "", "", ", !") for _ in range(self.draw.randint(1, 2))
            ]
            return f"{self.define(name, *((f'{{}}(#{args})', body) for body in bodies))}(#{args})"

        def all_marked():
            step = "{}(#[[X, Y]|T], M)", "true_cell(#X, Y, M), {}(#T, M)"
            name = self.define("all_marked", ("{}(#[], _)", "true"), step)
            return f"{self.lines()}({items}), {name}(#{items}, {self.mark(known)})"

        options = [
            lambda: self.comparison(known),
            lambda: f"true_step(#{n}), {self.comparison(known.plus(number=n), n)}",
            lambda: (
                f"true_cell(#{a}, {b}, {m}), {self.one('member', 'memberchk')}({m}, [b, {self.player(known)}])"
            ),
            lambda: f"forall(between(1, 3, {y}), \\+ true_cell(#{a}, {y}, {self.mark(known)}))",
            lambda: f"{self.cell(x, y, known, 0)}",
            all_marked,
        ]
        if depth:
            options += [
                *[lambda: f"{self.value(n, known, inner)}, {self.comparison(known, n)}"] * 4,
                lambda: (
                    f"{self.value(n, known, inner)}, {self.value(m, known, 0)}, {n} {self.one('>', '=', '==')} {m}"
                ),
                *[lambda: f"forall(({self.cell(x, y, known, inner)}), ({self.test(here, inner)}))"] * 2,
                lambda: f"\\+ ({self.cell(x, y, known, inner)}, {self.test(here, inner)})",
                lambda: (
                    f"({self.test(known, inner)} -> {self.test(known, inner)} "
                    f"; {self.one('true', 'fail', lambda: self.test(known, inner))})"
                ),
                lambda: f"({self.test(known, inner)} ; {self.test(known, inner)})",
                lambda: (
                    f"{self.cells(items, known, inner)}, {items} {self.one('= []', '= [_, _|_]', '= [_]', '== []')}"
                ),
                lambda: f"{self.cells(items, known, inner)}, {items} \\= []",
                lambda: f"{self.cells(items, known, inner)}, \\+ memberchk({a}-{b}, {items})",
                lambda: f"true_cell(#{x}, 3, {m}), {self.connected()}(#{m}, {a}, {b}, {x}, 3, [{a}-{b}])",
                helper,
                helper,
            ]
        return self.one(*options)


class _AspWriter(_Writer):
    EXPRESSIONS = (
        "{} + {}",
        "{} + 1",
        "{} - {}",
        "{} - 1",
        "{} * {}",
        "|{} - {}|",
        "{} \\ 2",
        "({} - {}) / 2",
    )
    COMPARISONS = ("<", "<=", ">", ">=", "=", "=", "!=")

    def adjacent(self):
        cells = "row(X), col(Y), row(X2), col(Y2)"
        return self.define(*self.one(
            ("adjacent", ("{}(X, Y, X2, Y2)", f"{cells}, |X - X2| + |Y - Y2| = 1")),
            ("beside", ("{}(X, Y, X, Y + D)", "row(X), col(Y), D = (-1; 1), col(Y + D)"),
                       ("{}(X, Y, 3 - X, Y)", "row(X), col(Y)")),
            ("touches", ("{}(X, Y, X + DX, Y + DY)", "X = 1..2, Y = 1..3, DX = -1..1, DY = -1..1, "
                                                     "(DX, DY) != (0, 0)")),
        ))  # fmt: skip

    def cell(self, x, y, known, depth):
        """Literals that may also stand as a condition, and give the cell `x`, `y` its values."""
        mark, here, m = self.mark(known), known.plus(cell=(x, y)), self.fresh("M")

        def joined():
            step = f"{{}}(M, X, Y, X1, Y1), {self.adjacent()}(X1, Y1, X2, Y2), true_cell(X2, Y2, M)"
            start = "{}(M, X, Y, X, Y)", "true_cell(X, Y, M)"
            return self.define(self.fresh("joined"), start, ("{}(M, X, Y, X2, Y2)", step))

        options = [
            f"true_cell({x}, {y}, {mark})",
            f"true_cell({x}, {y}, {mark})",
            f"true_cell({x}, {y}, {m}), {m} != b",
            f"{x} = 1..2, {y} = 1..3, not true_cell({x}, {y}, {mark})",
            f"true_cell({x}, {y}, {mark}), true_cell({x}, {y} + 1, b)",
            lambda: (
                f"{self.define('corner', ('{}(1..2, (1; 3))', ''))}({x}, {y}), true_cell({x}, {y}, {mark})"
            ),
        ]
        if known.cells:
            a, b = self.one(*known.cells)
            options += [lambda: f"{self.adjacent()}({a}, {b}, {x}, {y}), true_cell({x}, {y}, {mark})"] * 3
            options.append(lambda: f"{joined()}({mark}, {a}, {b}, {x}, {y})")
        if depth:
            options.append(lambda: f"{self.cell(x, y, known, depth - 1)}, {self.comparison(here)}")
            options.append(lambda: f"{self.cell(x, y, known, depth - 1)}, {self.helper(here, depth - 1)}")
        return self.one(*options)

    def helper(self, known, depth):
        """A literal of a new helper, whose clauses give all of their variables a range."""
        ranges = [f"role({each})" for each in known.players] + [f"amount({each})" for each in known.numbers]
        ranges += [f"row({x}), col({y})" for x, y in known.cells]
        args = ", ".join(known.variables())
        bodies = [", ".join([*ranges, self.test(known, depth)]) for _ in range(self.draw.randint(1, 2))]
        return f"{self.one('', 'not ')}{self.define(self.fresh('ok'), *((f'{{}}({args})', b) for b in bodies))}({args})"

    def aggregate(self, known, depth):
        x, y, m = self.fresh("X"), self.fresh("Y"), self.fresh("M")
        goal = self.cell(x, y, known, depth)
        return self.one(
            *[f"#count {{ {x}, {y} : {goal} }}"] * 4,
            f"#count {{ {y} : {goal} }}",
            f"#count {{ {x}, {y} : {goal} ; {x}, {y} : true_cell({x}, {y}, red) }}",
            f"#sum {{ {y}, {x} : {goal} }}",
            f"#sum {{ W{m}, {x}, {y} : true_cell({x}, {y}, {m}), worth({m}, W{m}) }}",
            f"{self.one('#max', '#min')} {{ {y} : {goal} }}",
        )

    def value(self, result, known, depth):
        n, inner = self.fresh("N"), max(depth - 1, 0)
        more = known.plus(number=n)
        return self.one(
            *[lambda: f"{result} = {self.aggregate(known, inner)}"] * 3,
            lambda: f"{self.aggregate(known, inner)} = {result}",
            lambda: f"{n} = {self.aggregate(known, inner)}, {result} = {self.expression(more)}",
            lambda: f"true_step({n}), {result} = {self.expression(more)}",
            f"true_step({n}), {result} = 1..{n}",
            f"true_step({result} + 1)",
        )

    def test(self, known, depth):
        x, y, n = self.fresh("X"), self.fresh("Y"), self.fresh("N")
        inner, here = max(depth - 1, 0), known.plus(cell=(x, y))
        a, b = self.one(*known.cells) if known.cells else ("1", "2")
        options = [
            lambda: self.comparison(known),
            lambda: f"{self.one('', 'not ')}true_cell({a}, {b} {self.one('+', '-')} 1, {self.mark(known)})",
            lambda: f"{self.value(n, known, inner)}, {self.comparison(known, n)}",
            lambda: self.comparison(known, self.aggregate(known, inner)),
            lambda: f"{self.number(known)} <= {self.aggregate(known, inner)} <= {self.number(known)}",
            lambda: f"not {self.aggregate(known, inner)} > {self.number(known)}",
            lambda: f"{self.one('', 'not ')}true_cell({a}, {y}, {self.mark(known)}) : {y} = 1..3",
            lambda: f"{self.comparison(here)} : {self.cell(x, y, known, inner)}",
            lambda: f"true_cell({x}, 1, {self.mark(known)}) : {self.cell(x, y, known, inner)}",
            lambda: (
                f"{self.one('1', '2')} {{ true_cell({x}, {y}, {self.mark(known)}) : row({x}), col({y}) }}"
            ),
        ]
        return self.one(*options, *[lambda: self.helper(known, inner)] * 2 * bool(depth))


class DrawnAsp(NamedTuple):
    clauses: list[tuple[str, str]]
    name = "drawn.lp"

    def text(self):
        return "".join(f"{head} :- {body}.\n" if body else f"{head}.\n" for head, body in self.clauses)


def draw_answer(seed):
    """A program in Prolog, or for every fourth seed in ASP."""
    if seed % 4 == 3:
        writer = _AspWriter(seed)
        true = [tuple(part.replace("#", "").replace("\\+", "not") for part in each) for each in (PUT, SAY)]
        return DrawnAsp(writer.targets(*true) + writer.clauses)
    writer = _PrologWriter(seed)
    return Drawn(writer.targets(PUT, SAY) + writer.clauses, has_ids=writer.draw.random() < 0.1)
