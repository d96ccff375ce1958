"""What can be found wrong with rules without evaluating them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from gdl.errors import Position, RulesError
from gdl.language.dependencies import dependents
from gdl.language.domains import slots
from gdl.language.parser import Sentence
from gdl.language.rules import DOES, GOAL, INIT, KEYWORDS, LEGAL, ROLE, TERMINAL, TRUE, Rule
from gdl.language.terms import Symbol, Term

Parsed: TypeAlias = tuple[Sentence, list[Rule]]

_WITHOUT = {
    ROLE: "the roles are those that 'legal' names",
    INIT: "the start state is empty",
    GOAL: "no role has a score",
    TERMINAL: "no state ends the game",
}
_IN_ANY_CASE = {*KEYWORDS, "not", "or", "and"}
_LISTED = 5  # facts that a warning shows


def errors(parsed: Sequence[Parsed], path: str, complete: bool) -> Iterator[RulesError]:
    """Yield the faults that leave a game with no meaning.

    Args:
        parsed: Each sentence with its rules.
        path: What stands for the text in messages.
        complete: Whether every sentence could be read. If not, nothing is reported as missing.
    """
    rules = _rules(parsed)
    read = {relation for rule in rules for relation in rule.relations()} | {TERMINAL}
    for sentence, alternatives in parsed:
        if sentence.is_bare and alternatives[0].head.symbol not in read:
            message = f"'{sentence.term}' is not GDL: a sentence starts with '(', and a comment with ';'"
            yield RulesError(message, sentence.position)
        for variable in dict.fromkeys(name for rule in alternatives for name in rule.unsafe_variables()):
            message = f"{variable} is unsafe: it must also stand in a literal outside 'not' and 'distinct'"
            message += " on every branch of 'or'" * (len(alternatives) > 1)
            yield RulesError(message, sentence.locate(variable))
    for rule in _first_reading(rules, [ROLE, INIT], [TRUE, DOES]):
        yield RulesError(f"'{rule.head.name}' cannot depend on 'true' or 'does'", rule.position)
    if complete and all(rule.head.symbol != LEGAL for rule in rules):
        yield RulesError("the game has no (legal ROLE MOVE) rule, so nobody can move", Position(path, 1))


def warnings(parsed: Sequence[Parsed], path: str, complete: bool, has_starts: bool) -> Iterator[RulesError]:
    """Yield the oddities with which a game can still be played.

    Args:
        parsed: Each sentence with its rules.
        path: What stands for the text in messages.
        complete: Whether every sentence could be read. If not, nothing is reported as missing.
        has_starts: Whether start states were given apart from the rules, which then need no `init`.
    """
    rules = _rules(parsed)
    yield from _arity_clashes(parsed)
    for rule in _first_reading(rules, [LEGAL, GOAL, TERMINAL], [DOES]):
        message = f"'{rule.head.name}' depends on 'does', which is false while it is evaluated"
        yield RulesError(message, rule.position)
    if not complete:
        return
    defined = {rule.head.symbol for rule in rules} | {TRUE, DOES} | ({INIT} if has_starts else set())
    for relation, consequence in _WITHOUT.items():
        if relation not in defined:
            yield RulesError(f"the game has no '{relation[0]}': {consequence}", Position(path, 1))
    for sentence, alternatives in parsed:
        for name, arity in (relation for rule in alternatives for relation in rule.relations()):
            if (name, arity) not in defined:
                defined.add((name, arity))
                yield RulesError(f"nothing defines {name}/{arity}, so it never holds", sentence.locate(name))


def mixed_case(sentences: Iterable[Sentence]) -> Iterator[RulesError]:
    """Yield a warning for each further letter case in which a name is written, or a variable within one sentence.

    Here they are one name, but ggp-base tells them apart. It takes GDL's keywords in any case, as we do.
    """
    names: dict[str, list[str]] = {}
    for sentence in sentences:
        variables: dict[str, list[str]] = {}
        for spelling, position in sentence.spellings().items():
            seen = (variables if spelling.startswith("?") else names).setdefault(spelling.lower(), [spelling])
            if spelling not in seen and spelling.lower() not in _IN_ANY_CASE:
                seen.append(spelling)
                message = f"{spelling} is read as {seen[0]}, but ggp-base tells them apart: write them alike"
                yield RulesError(message, position)


def added_to_starts(
    given: Sequence[Sequence[Term]], states: Sequence[Iterable[Term]], path: str
) -> Iterator[RulesError]:
    """Yield a warning for the first of the start `states` that holds more than the facts `given` for it."""
    for number, (facts, state) in enumerate(zip(given, states, strict=False), 1):
        if added := sorted(set(state).difference(facts)):
            listed = " ".join(added[:_LISTED]) + " ..." * (len(added) > _LISTED)
            yield RulesError(
                f"start state {number} also holds {listed} from the rules' own 'init': write what belongs there "
                "in the start state, and take the rest out of the rules",
                Position(path, 1),
            )
            return


def _rules(parsed: Sequence[Parsed]) -> list[Rule]:
    return [rule for _, alternatives in parsed for rule in alternatives]


def _first_reading(rules: list[Rule], relations: list[Symbol], inputs: list[Symbol]) -> Iterator[Rule]:
    """For each relation that depends on the inputs, the first rule through which it does."""
    tainted = dependents(rules, inputs)
    for relation in filter(tainted.__contains__, relations):
        yield next(r for r in rules if r.head.symbol == relation and tainted.intersection(r.relations()))


def _arity_clashes(parsed: Sequence[Parsed]) -> Iterator[RulesError]:
    """The first use of a relation or a functor with each further number of arguments."""
    arities = {(True, name): [arity] for name, arity in KEYWORDS.items()}
    for sentence, alternatives in parsed:
        for is_relation, term in (use for rule in alternatives for use in _uses(rule)):
            known = arities.setdefault((is_relation, term.name), [len(term.args)])
            if len(term.args) not in known:
                known.append(len(term.args))
                message = f"{term.name}/{len(term.args)} is not the same as {term.name}/{known[0]}"
                message += ": they differ in their number of arguments"
                yield RulesError(message, sentence.locate(term.name))


def _uses(rule: Rule) -> Iterator[tuple[bool, Term]]:
    """Each atom of a rule, marked true, and each compound inside those."""
    for atom in rule.atoms():
        yield True, atom
        yield from ((False, term) for _, term in slots(atom) if term.args)
