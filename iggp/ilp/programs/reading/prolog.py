"""Prolog's clauses as formulas. Whatever takes a goal as an argument is spelled out here, in a few constructs."""

from collections.abc import Iterator

from gdl import Literal, Node, Term
from iggp.ilp.programs.reading import formulas
from iggp.ilp.programs.reading.formulas import (
    BAGOF,
    CUT,
    EMPTY,
    FAIL,
    FINDALL,
    FINDBAG,
    FINDSET,
    IDENTICAL,
    IF,
    LIST,
    OR,
    PAIR,
    SETOF,
    Formula,
    built_in,
    construct,
    equal,
)
from iggp.ilp.programs.reading.reader import ProgramReader
from iggp.ilp.programs.reading.spellings import is_protected

_COMPUTED = frozenset(r"is =:= =\= < =< > >= @< @=< @> @>=".split())  # noqa: SIM905
_FUNCTORS = frozenset(r"+ - * / // ** ^ >> << /\ \/ : = < > @< @=< @> @>=".split())  # noqa: SIM905
_REFUSED = {"*->": "the soft cut", "=..": "term inspection", "-->": "a grammar rule", "=>": "a rule with =>"}
_AGGREGATES = {
    ("count", 0): (FINDBAG, "length"),
    ("sum", 1): (FINDBAG, "sum_list"),
    ("max", 1): (FINDSET, "max_list"),
    ("min", 1): (FINDSET, "min_list"),
    ("set", 1): (FINDSET, "sort"),
}
"""For each kind of `aggregate_all`, how its solutions are collected, and what is then done with their list."""


class PrologReader(ProgramReader):
    """Reads clauses as SWI-Prolog does."""

    language, title, multiplies = "prolog", "Prolog", (OR, formulas.NOT)

    def add(self, node: Node) -> None:
        """Read one fact, rule or directive."""
        if node.symbol in ((":-", 1), ("?-", 1)):
            for directive in _operands(node.args[0], ","):
                if node.name == "?-" or not self.obeys(directive):
                    raise self.unsupported(node, "a directive of this form")
        elif node.symbol == (":-", 2):
            self.define(self.atom(node.args[0]), self.goals(node.args[1]))
        elif node.name in _REFUSED:
            raise self.unsupported(node, _REFUSED[node.name])
        elif node.symbol not in (("true", 0), ("false", 0), ("fail", 0)):
            self.define(self.atom(node), [])

    def obeys(self, directive: Node) -> bool:
        """Note what a directive declares, and say whether it is one that does nothing else."""
        if directive.symbol in (("use_module", 1), ("use_module", 2), ("ensure_loaded", 1)):
            imports = [each for listed in directive.args[1:] for each in listed.args]
            return directive.args[0].symbol == ("library", 1) and all(map(self.indicator, imports))
        if directive.symbol not in (("dynamic", 1), ("discontiguous", 1), ("table", 1)):
            return directive.symbol == ("style_check", 1)
        listed = (
            directive.args[0].args if directive.args[0].name == "[]" else _operands(directive.args[0], ",")
        )
        symbols = list(map(self.indicator, listed))
        noted = {"dynamic": self.parsed.declared, "table": self.tabled}.get(directive.name, set())
        noted.update(filter(None, symbols))
        return all(symbols)

    def goals(self, node: Node) -> list[Formula]:
        """Return the conjunction that a body, or a part of one, stands for."""
        if node.is_operator(","):
            return [goal for each in node.args for goal in self.goals(each)]
        if node.is_operator(";", "|"):
            return self.alternatives(node.args)
        if node.name in _REFUSED:
            raise self.unsupported(node, _REFUSED[node.name])
        if len(node.args) == 2 and (node.name in _COMPUTED or node.name.lstrip("\\") in ("=", "==")):
            left, right = map(self.term, node.args)
            if node.name in _COMPUTED:
                return [built_in(node.name, left, right)]
            same = (
                Literal(Term(IDENTICAL[0], [left, right])) if node.name.endswith("==") else equal(left, right)
            )
            return [same.negated() if node.name.startswith("\\") else same]
        is_own = node.symbol in self.own and not is_protected(*node.symbol)
        spelled_out = None if is_own else self.control(node) or self.collection(node) or self.mapping(node)
        return [] if node.symbol == ("true", 0) else spelled_out or [Literal(self.atom(node))]

    def alternatives(self, nodes: tuple[Node, ...]) -> list[Formula]:
        """Return a run of `;`s. After an alternative that has `->`, the rest are its else branch."""
        rest: list[list[Formula]] = []
        for node in reversed(nodes):
            if node.symbol == ("->", 2):
                otherwise: list[Formula] = rest[0] if len(rest) == 1 else [construct(OR, *rest)]
                rest = [[construct(IF, *map(self.goals, node.args), otherwise)]]
            else:
                rest.insert(0, self.goals(node))
        return rest[0] if len(rest) == 1 else [construct(OR, *rest)]

    def control(self, node: Node) -> list[Formula] | None:
        """Return the goals for a node that only steers the search, and None for any other."""
        is_goal = all(each.kind not in ("variable", "number") for each in node.args)  # else a game's relation
        match node.name, node.args:
            case ("false" | "fail", ()):
                return [FAIL]
            case ("!", ()):
                return [CUT]
            case ("->", (_, _)):
                return self.alternatives((node,))
            case ("\\+" | "not", (goal,)):
                return [self.negation(self.goals(goal))]
            case ("once" | "ignore", (goal,)) if is_goal:
                return [construct(IF, self.goals(goal), [], [FAIL] if node.name == "once" else [])]
            case ("forall", (each, test)) if is_goal:
                return [self.negation([*self.local(each), self.negation(self.goals(test))])]
            case ("call", (goal, *extra)) if goal.kind != "variable":
                return self.local(goal._replace(args=(*goal.args, *extra))) or [construct(OR, [])]
        return None

    def local(self, node: Node) -> list[Formula]:
        """Return the goals of a node, in a construct of their own if they have a cut, which ends there."""
        goals = self.goals(node)
        if CUT not in goals:
            if any(each == CUT for each in formulas.walk(goals)):
                raise self.unsupported(node, "a cut inside another construct")
            return goals
        place = len(goals) - 1 - goals[::-1].index(CUT)
        return [construct(IF, goals[:place], goals[place + 1 :], [FAIL])]

    def collection(self, node: Node) -> list[Formula] | None:
        """Return the goals for a node that collects solutions, and None for any other."""
        if node.symbol not in (("findall", 3), ("setof", 3), ("bagof", 3), ("aggregate_all", 3)):
            return None
        template, goal, result = node.args[0], node.args[1], self.term(node.args[2])
        if node.name in ("setof", "bagof"):
            marked: list[Term] = []
            while goal.symbol == ("^", 2):
                marked, goal = [*marked, self.term(goal.args[0])], goal.args[1]
            args = self.term(template), result, Term(LIST, [*marked, EMPTY])
            return [construct(SETOF if node.name == "setof" else BAGOF, self.local(goal), args=args)]
        if node.name == "findall" or template.symbol == ("bag", 1):
            item = self.term(template if node.name == "findall" else template.args[0])
            return [construct(FINDALL, self.local(goal), args=[item, result])]
        if template.symbol not in _AGGREGATES:
            raise self.unsupported(template, "this kind of aggregate_all")
        (collect, then), goals, found = _AGGREGATES[template.symbol], self.local(goal), self.new_variable()
        item = self.term(template.args[0]) if template.args else EMPTY
        checks = [built_in("extreme_", found, item, result)] if then in ("max_list", "min_list") else []
        if then.endswith("_list"):
            goals.append(built_in("is", value := self.new_variable(), item))
            item = value
        return [construct(collect, goals, args=[item, found]), *checks, built_in(then, found, result)]

    def mapping(self, node: Node) -> list[Formula] | None:
        """Return the goals for a node that calls a predicate on each item of a list, and None for any other."""
        is_filter = node.symbol in (("include", 3), ("exclude", 3))
        if not (is_filter or (node.name == "maplist" and len(node.args) > 1)):
            return None
        if node.args[0].kind != "name":
            raise self.unsupported(node.args[0], f"a lambda or a variable as the goal of {node.name}")
        closure, lists = node.args[0], list(map(self.term, node.args[1:]))
        given = list(map(self.term, closure.args))
        nodes = [Node("variable", f"_~{next(self.fresh)}", (), node.start, node.end) for _ in given + lists]
        variables = list(map(self.variable, nodes))
        fixed, items = variables[: len(given)], variables[len(given) :]
        if is_filter:
            call = self.goals(closure._replace(args=(*closure.args, nodes[len(given)])))
            test = self.negation(call) if node.name == "exclude" else construct(IF, call, [], [FAIL])
            goals = [built_in("member", items[0], lists[0]), test]
            known = built_in("ground_", Term(LIST, [*given, lists[0]]))
            return [known, construct(FINDALL, goals, args=[items[0], lists[1]])]
        call = self.goals(closure._replace(args=tuple(nodes)))
        name, tails = self.helper(()).name, [self.new_variable() for _ in lists]
        self.define(Term(name, [*fixed, *[EMPTY] * len(lists)]), [])
        head = Term(name, [*fixed, *(Term(LIST, pair) for pair in zip(items, tails, strict=True))])
        self.define(head, [*call, Literal(Term(name, [*fixed, *tails]))])
        return [Literal(Term(name, [*given, *lists]))]

    def term(self, node: Node) -> Term:
        """Return the term for an argument."""
        if node.kind == "variable":
            return self.variable(node)
        if node.kind in ("string", "braces"):
            raise self.unsupported(node, "a string" if node.kind == "string" else "a term in braces")
        if not node.args and node.kind != "list":
            if self.code[node.end - 1] == ")":
                raise self.error(
                    f"cannot evaluate {node.name}(): in Prolog it is not {node.name}, and no game has it"
                )
            if node.name[-1].isalnum() or node.name[-1] in "'_" or node.name in _FUNCTORS:
                return self.constant(node.name)
        args = list(map(self.term, node.args))
        if node.kind == "list":
            return Term(LIST, args if node.name == "[|]" else [*args, EMPTY]) if args else EMPTY
        if node.is_operator(","):
            while len(args) > 1:
                args[-2:] = [Term(PAIR, args[-2:])]
            return args[0]
        if not (node.name[0].isalpha() or node.kind == "quoted" or node.name in _FUNCTORS):
            raise self.unsupported(node, f"a term made with {node.name}")
        return Term(self.name(node.name, len(args), False), args)


def _operands(node: Node, operator: str) -> Iterator[Node]:
    """The parts of a run of one operator, or else the node itself."""
    if node.is_operator(operator):
        yield from (each for arg in node.args for each in _operands(arg, operator))
    else:
        yield node
