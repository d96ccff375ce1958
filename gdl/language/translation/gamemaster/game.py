"""A whole Gamemaster game as GDL: who moves, what is legal, and each role's one goal."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from gdl.errors import RulesError
from gdl.language.dependencies import needed, reachable, reads
from gdl.language.domains import domains
from gdl.language.parser import Sentence
from gdl.language.rules import DOES, GOAL, INIT, LEGAL, NEXT, ROLE, TERMINAL, TRUE, Literal, Rule
from gdl.language.terms import Symbol, Term, unify
from gdl.language.translation.arithmetic import COUNT
from gdl.language.translation.gamemaster.answers import FirstAnswers
from gdl.language.translation.gamemaster.operations import Operations, effects_of
from gdl.language.translation.gamemaster.views import Views, head_of
from gdl.language.translation.helpers import CONNECTIVES, Names, by_relation, fact_tables, variable
from gdl.language.translation.lowering.calls import Calls
from gdl.language.translation.lowering.tables import with_tables
from gdl.language.translation.reading.formulas import OPERATION
from gdl.language.translation.turns import CONTROL, NOOP, in_control, waiting_rule

_SECTIONS = (ROLE, INIT, LEGAL, NEXT, GOAL, TERMINAL)
_DECLARATIONS = ("base", "action")
_ROLE, _MOVE = variable("role"), variable("move")


def is_gamemaster(sentences: Sequence[Sentence]) -> bool:
    """Return whether some sentences in infix syntax have an operation, or a `legal` that never names a role."""
    heads = {head_of(sentence).symbol for sentence in sentences}
    return any(each.term.name == OPERATION for each in sentences) or (
        ("legal", 1) in heads and LEGAL not in heads
    )


def gamemaster_rules(sentences: Sequence[Sentence], names: Names, warnings: list[RulesError]) -> list[Rule]:
    """Return the GDL rules of a game in Gamemaster's dialect.

    Raises:
        RulesError: If the game needs what GDL cannot say.
        LimitError: If its translation passes a limit of size.
    """
    for stray in (each for each in sentences if each.term.name in CONNECTIVES):
        message = (
            "this is not a fact, a rule or an operation, so it is ignored: is something missing before it?"
        )
        warnings.append(RulesError(message, stray.position))
    kept = [each for each in sentences if each.term.name not in CONNECTIVES]
    return _Translator(kept, names, warnings).rules()


class _Translator:
    def __init__(self, sentences: Sequence[Sentence], names: Names, warnings: list[RulesError]) -> None:
        self.sentences, self.names, self.warnings = sentences, names, warnings
        self.operations = [each for each in sentences if each.term.name == OPERATION]
        starts = [head_of(each).args[0] for each in sentences if head_of(each).symbol == INIT]
        effects = [effect for each in self.operations for _, effect in effects_of(each)]
        self.stored = starts + [atom for atom, positive in effects if positive]
        self.views = Views(sentences, (fact.name for fact in self.stored), names)
        self.written = by_relation(self.views.rules)
        self.legal, self.goal = (
            (self.views.renamed.get("legal", ""), 1),
            (self.views.renamed.get("goal", ""), 2),
        )
        for relation, shape in ((self.legal, "legal(MOVE)"), (ROLE, "role(NAME)")):
            if relation not in self.written:
                self.check_faults({relation})
                raise RulesError(f"a game in Gamemaster's dialect needs {shape}", sentences[0].position)
        self.roles = [fact.args[0] for fact in fact_tables(self.written[ROLE]).get(ROLE, ())]
        """Empty if rules define them."""
        self.answers = FirstAnswers(self.views.rules, names)
        self.mover = None if len(self.roles) == 1 else self.find_mover(starts)
        """The literal that `_ROLE` is in control, or None if there is no other role."""

    def rules(self) -> list[Rule]:
        operations = Operations(self.operations, self.views, self.when_played)
        first = self.written[self.legal][0]
        own = [
            *(
                self.by_mover(replace(r, head=Term(LEGAL[0], [_ROLE, *r.head.args])))
                for r in self.written[self.legal]
            ),
            *operations.rules,
            self.when_played(Rule(Term(NEXT[0], [_MOVE]), (), first.position), _MOVE),  # as Epilog does
            *self.goals(),
        ]
        roots = [*_SECTIONS, *operations.relations, *([self.mover.atom.symbol] if self.mover else [])]
        rules = [*own, *self.answers.rules, *self.views.rules]
        edges = reads([*rules, *_counted(rules)])
        wanted = reachable(edges, roots)
        self.check_faults({*wanted, self.legal, self.goal})
        tables = [relation for relation in fact_tables(self.views.rules) if relation[0] not in _DECLARATIONS]
        wanted.update(relation for relation in tables if relation not in (self.legal, self.goal))
        calls = Calls([rule for rule in rules if rule.head.symbol in wanted], roots, self.names)
        rules = with_tables(calls, self.names, self.warnings)
        values = domains(rules)
        rules = operations.finished(rules, values, self.warnings)
        rules = self.without_the_impossible(rules, values.get((True, *DOES, 1), set()))
        if self.mover:
            rules.append(waiting_rule(self.mover, first))
        return _in_sections(needed(rules, [*_SECTIONS, *(each for each in tables if each in wanted)]))

    def check_faults(self, wanted: set[Symbol]) -> None:
        """Raise the first error in the views that are wanted."""
        names = {name for name, _ in wanted}
        for name, error in self.views.faults:
            if name in names:
                raise error

    def find_mover(self, starts: list[Term]) -> Literal:
        if CONTROL in self.written:
            return Literal(Term(self.answers.of_view(CONTROL, ()), [_ROLE]))
        if all(fact.symbol != CONTROL and not fact.is_variable for fact in self.stored):
            message = "nothing gives a role control: write init(control(ROLE))"
            raise RulesError(message, self.written[ROLE][0].position)
        first = [fact.args[0] for fact in starts if fact.symbol == CONTROL]
        signs = [
            {sign for _, (atom, sign) in effects_of(op) if atom.symbol == CONTROL} for op in self.operations
        ]
        if not self.roles or (len(first) == 1 and first[0] in self.roles and {True} not in signs):
            return in_control(_ROLE)
        name, position = self.names.fresh("in_control"), self.written[ROLE][0].position
        order = dict.fromkeys(role for role in first + self.roles if role in self.roles)
        rules = [Rule(Term(name, [role]), (in_control(role),), position) for role in order]
        ranked = self.answers.ranked(rules, (), "control_taken")
        self.answers.rules += ranked
        return Literal(Term(name, [_ROLE]))

    def by_mover(self, rule: Rule, *, is_implied: bool = False) -> Rule:
        """The rule with `_ROLE` as the mover. If its body implies that, it needs no literal to say so."""
        if self.mover is None:
            return rule.substitute({_ROLE: self.roles[0]})
        earlier = set[Term]()
        for atom, positive in rule.body if self.mover == in_control(_ROLE) else ():
            is_control = positive and atom.symbol == TRUE and atom.args[0].symbol == CONTROL
            if is_control and earlier.isdisjoint(atom.variables()):
                return rule.substitute({_ROLE: atom.args[0].args[0]})
            earlier.update(atom.variables())
        return rule if is_implied else replace(rule, body=(self.mover, *rule.body))

    def when_played(self, rule: Rule, action: Term) -> Rule:
        """The rule, if the mover plays an action. Only `noop` can also be the move of another role."""
        played = Literal(Term(DOES[0], [_ROLE, action]))
        return self.by_mover(replace(rule, body=(played, *rule.body)), is_implied=unify(action, NOOP) is None)

    def goals(self) -> list[Rule]:
        """The rules that give each role its first goal, or 0."""
        rules = []
        for rule in self.written.get(self.goal, ()):
            role = Literal(Term(ROLE[0], rule.head.args[:1]))
            body = tuple(dict.fromkeys([role, *rule.body])) if role.atom.variables() else rule.body
            rules.append(Rule(Term(GOAL[0], rule.head.args), body, rule.position))
        position = (rules or self.written[ROLE])[-1].position
        zero = Rule(Term(GOAL[0], [_ROLE, Term("0")]), (Literal(Term(ROLE[0], [_ROLE])),), position)
        return self.answers.ranked(
            rules, (0,), "rewarded", None if self.answers.always_answer(rules) else zero
        )

    def without_the_impossible(self, rules: list[Rule], moves: set[Symbol]) -> list[Rule]:
        """The rules less those that read what never holds."""
        facts = {rule.head.args[0].symbol for rule in rules if rule.head.symbol == NEXT}
        defined = {rule.head.symbol for rule in rules}

        def is_possible(literal: Literal) -> bool:
            atom = literal.atom
            if atom.symbol in (TRUE, DOES):
                return atom.args[-1].is_variable or atom.args[-1].symbol in (
                    facts if atom.symbol == TRUE else moves
                )
            return literal.is_comparison or atom.symbol in defined

        self.warn_of([(rule, each.atom) for rule in rules for each in rule.body if not is_possible(each)])
        readers = defaultdict(list)
        for rule in rules:
            for literal in (each for each in rule.body if each.binds):
                readers[literal.atom.symbol].append(rule)
        alive = {relation: set(own) for relation, own in by_relation(rules).items()}
        pending = [
            rule for rule in rules if not all(is_possible(each) for each in rule.body if each.positive)
        ]
        while pending:
            relation = (rule := pending.pop()).head.symbol
            alive[relation].discard(rule)
            if not alive[relation]:
                defined.discard(relation)
                pending += readers.pop(relation, ())
        kept = (rule for rule in rules if rule in alive[rule.head.symbol])
        return [replace(rule, body=tuple(filter(is_possible, rule.body))) for rule in kept]

    def warn_of(self, impossible: list[tuple[Rule, Term]]) -> None:
        """Warn once of each fact or view that some rules read in vain. Helpers need no warning."""
        views = {name: original for original, name in self.views.renamed.items()}
        origins = {sentence.position: sentence for sentence in self.sentences}
        missing: dict[Symbol, Rule] = {}
        for rule, atom in impossible:
            if atom.symbol == TRUE:
                missing.setdefault(atom.args[0].symbol, rule)
            elif atom.name in views and atom.symbol not in self.written:
                missing.setdefault((views[atom.name], len(atom.args)), rule)
        for (name, arity), rule in missing.items():
            position = origins[rule.position].locate(name) if rule.position else None
            self.warnings.append(
                RulesError(f"nothing defines or adds {name}/{arity}, so it never holds", position)
            )


def _counted(rules: Sequence[Rule]) -> Iterator[Rule]:
    """Rules that show which relations are read inside counts."""
    for rule in rules:
        for atom, _ in rule.body:
            while atom.name == COUNT:
                atom = atom.args[1]
                yield Rule(rule.head, (Literal(atom),))


def _in_sections(rules: Sequence[Rule]) -> list[Rule]:
    """The rules in the order in which games are usually written: `next` by its facts, and tables last."""
    grouped, tables = by_relation(dict.fromkeys(rules)), fact_tables(rules)
    by_fact: dict[Symbol, list[Rule]] = {}
    for rule in grouped.get(NEXT, ()):
        by_fact.setdefault(rule.head.args[0].symbol, []).append(rule)
    grouped[NEXT] = [rule for own in by_fact.values() for rule in own]
    order = dict.fromkeys([*_SECTIONS, *sorted(grouped, key=tables.__contains__)])
    return [rule for relation in order for rule in grouped.get(relation, ())]
