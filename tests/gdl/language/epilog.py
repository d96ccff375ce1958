"""Gamemaster's dialect run top-down, as its description reads, and random games in it.

A term here is a string, or a tuple of a name and arguments. Nothing but the reader of clauses is shared with the
translation.
"""

from itertools import count

from gdl.language.clauses.grammars import INFIX
from gdl.language.clauses.reader import read_clauses
from gdl.language.source import SourceText


def plain(node):
    return (node.name, *map(plain, node.args)) if node.args else node.name


def kif(term):
    return term if isinstance(term, str) else f"({' '.join(map(kif, term))})"


def name_of(term):
    return term if isinstance(term, str) else term[0]


def is_variable(term):
    return isinstance(term, str) and term[0].isupper()


def plug(term, binding):
    if isinstance(term, str):
        return plug(binding[term], binding) if term in binding else term
    return (term[0], *(plug(arg, binding) for arg in term[1:]))


def unified(a, b, binding):
    a, b = plug(a, binding), plug(b, binding)
    if a == b:
        return binding
    if is_variable(a) or is_variable(b):
        return binding | ({a: b} if is_variable(a) else {b: a})
    if isinstance(a, str) or isinstance(b, str) or len(a) != len(b):
        return None
    for pair in zip(a, b, strict=True):
        binding = None if binding is None else unified(*pair, binding)
    return binding


def renamed(term, mark):
    if isinstance(term, str):
        return f"{term}#{mark}" if is_variable(term) else term
    return (term[0], *(renamed(arg, mark) for arg in term[1:]))


class Epilog:
    def __init__(self, text):
        clauses = [plain(clause.node) for clause in read_clauses(SourceText(text, ""), INFIX)]
        self.operations = [each[1:] for each in clauses if each[0] == "::"]
        self.rules = [each[1:] if each[0] == ":-" else (each, ("&",)) for each in clauses if each[0] != "::"]
        self.views = {name_of(head) for head, _ in self.rules + self.operations}
        self.marks = count()

    def answers(self, template, goal, state):
        return list(dict.fromkeys(plug(template, binding) for binding in self.solve(goal, {}, state)))

    def solve(self, goal, binding, state):
        name, args = name_of(goal), () if isinstance(goal, str) else plug(goal, binding)[1:]
        if name == "&":
            for found in self.solve(args[0], binding, state) if args else [binding]:
                yield from self.solve(("&", *args[1:]), found, state) if args else [found]
        elif name == "|":
            for part in args:
                yield from self.solve(part, binding, state)
        elif name in ("~", "distinct"):
            if next(self.solve(args[0] if name == "~" else ("same", *args), binding, state), None) is None:
                yield binding
        elif name in self.views:
            for rule in self.rules:
                _, head, body = renamed((":-", *rule), next(self.marks))
                if (found := unified(goal, head, binding)) is not None:
                    yield from self.solve(body, found, state)
        else:
            pairs = [(goal, fact) for fact in state]
            if name == "same":
                pairs = [args]
            elif name == "countofall":
                pairs = [(args[2], str(len(self.answers(args[0], args[1], state))))]
            elif name in ("plus", "minus"):
                first, *rest = map(int, args[:-1])
                pairs = [(args[-1], str(first + sum(rest) * (1 if name == "plus" else -1)))]
            yield from (found for pair in pairs if (found := unified(*pair, binding)) is not None)

    def changes(self, effect, state):
        name = name_of(effect)
        if name == "&":
            return [change for part in effect[1:] for change in self.changes(part, state)]
        if name == "==>":
            return self.changes(("&", *self.answers(effect[2], effect[1], state)), state)
        matches = [(unified(head, effect, {}), body) for head, body in self.operations]
        bodies = [plug(body, binding) for binding, body in matches if binding is not None]
        return self.changes(("&", *bodies), state) if bodies else [effect]

    def after(self, move, state):
        changes = self.changes(move, state)
        kept = [fact for fact in state if ("~", fact) not in changes]
        return list(dict.fromkeys(kept + [change for change in changes if name_of(change) != "~"]))


def random_game(random):
    """A game whose views have unbound heads, early negations, counts and sums, and whose goals overlap."""
    values = ["1", "2", "3"]
    relations = [("p", 1), ("q", 2), ("edge", 2)]

    def atom(names):
        name, arity = random.choice(relations)
        return f"{name}({','.join(random.choice([*names, *names, *values]) for _ in range(arity))})"

    def condition(names):
        a, b, c = (random.choice(names) for _ in range(3))
        return random.choice(
            [
                *[atom(names)] * 5,
                *[f"~{atom(names)}"] * 3,
                f"~({atom(names)} & ~{atom(names)})",
                f"({atom(names)} | {atom(names)})",
                f"distinct({a},{random.choice([b, '1'])})",
                f"same({a},{random.choice([b, '2'])})",
                f"n({a}) & n({b}) & {random.choice(['plus', 'minus'])}({a},{b},{c}) & n({c})",
                f"countofall(T,q(T,{a}),{b}) & n({b})",
            ]
        )

    def body(names):
        return " & ".join(condition(names) for _ in range(random.randint(1, 2)))

    def effect():
        a, b = (random.choice(["X", "Y", *values]) for _ in range(2))
        facts = [f"p({a})", f"q({a},{b})", f"~p({a})", f"~q({a},{b})", f"~q({a},{b})"]
        return random.choice([*facts, f"also({a},{b})"])

    lines = ["role(a) role(b) init(control(a)) init(p(1)) init(q(2,3)) n(1) n(2) n(3) mate(a,1) mate(b,2)"]
    lines += [f"edge({random.choice(values)},{random.choice(values)})" for _ in range(4)]
    for view in (("u", 1), ("v", 2), ("w", 1)):
        heads = [",".join(random.choice(["X", "X", "Y", "2"]) for _ in range(view[1])) for _ in range(2)]
        lines += [f"{view[0]}({head}) :- {body(['X', 'Y', 'Z'])}" for head in heads]
        relations.append(view)
    lines += [f"legal(go(X)) :- n(X) & {body(['X', 'Y'])}", "legal(noop)", f"legal(rest) :- {body(['X'])}"]
    lines += [f"go(X) :: {body(['X', 'Y'])} & n(Y) ==> {effect()} & {effect()}" for _ in range(3)]
    lines += ["go(X) :: turn", "noop :: turn & q(1,1)", "also(X,X) :: ~p(X)", "also(1,Y) :: q(Y,Y)"]
    lines += [f"turn :: control({a}) ==> ~control({a}) & control({b})" for a, b in ("ab", "ba")]
    lines += [f"goal(R,{value}) :- mate(R,X) & {body(['X', 'Y'])}" for value in (10, 20, 10)]
    lines += ["goal(b,N) :- p(3) & worth(N)", f"worth(5) :- {body(['X'])}", "worth(N) :- edge(1,N)"]
    lines += [f"goal(a,N) :- {random.choice(['~q(M,M) & ', ''])}worth(M) & ~p(M) & edge(M,K) & plus(K,30,N)"]
    return "\n".join([*lines, f"terminal :- {body(['X', 'Y'])}"])
