"""What can be found wrong with rules without evaluating them."""

from collections.abc import Iterable, Iterator, Sequence

from gdl.errors import Position, RulesError
from gdl.language.dependencies import dependents
from gdl.language.domains import slots
from gdl.language.normalise import Parsed
from gdl.language.parser import Sentence
from gdl.language.rules import DOES, GOAL, INIT, KEYWORDS, LEGAL, ROLE, SEES, TERMINAL, TRUE, Rule
from gdl.language.terms import Symbol, Term

_WITHOUT = {
    ROLE: "the roles are those that 'legal' names",
    INIT: "the start state is empty",
    GOAL: "no role has a score",
    TERMINAL: "no state ends the game",
}
_KNOWS = "'knows' belongs to GDL-III, which is not supported"
_UNREADABLE = {
    SEES: "'sees' can only stand in a head: to use a percept later, keep it in the state with 'next'",
    ("knows", 1): _KNOWS,
    ("knows", 2): _KNOWS,
}
"""Relations that no body may read. A game may define a `knows` of its own."""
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
            message = f"{sentence.spelling(variable)} is unsafe: "
            message += "it must also stand in a literal outside 'not' and 'distinct'"
            message += " on every branch of 'or'" * (len(alternatives) > 1)
            yield RulesError(message, sentence.locate(variable))
    refused = {relation: why for relation, why in _UNREADABLE.items() if relation in read}
    for relation in {rule.head.symbol for rule in rules} - {SEES}:
        refused.pop(relation, None)
    for relation, why in refused.items():
        first = next(each for each, own in parsed if any(relation in rule.relations() for rule in own))
        yield RulesError(why, first.locate(relation[0]))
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
    defined = (
        {rule.head.symbol for rule in rules} | {TRUE, DOES, *_UNREADABLE} | ({INIT} if has_starts else set())
    )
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
        for spelling, _, position in sentence.words():
            seen = (variables if spelling.startswith("?") else names).setdefault(spelling.lower(), [spelling])
            if spelling not in seen and spelling.lower() not in _IN_ANY_CASE:
                seen.append(spelling)
                message = f"{spelling} is read as {seen[0]}, but ggp-base tells them apart: write them alike"
                yield RulesError(message, position)


def early_negations(rules: Iterable[Rule]) -> Iterator[RulesError]:
    """Yield a warning for each sentence with a `not` that stands before the literal which binds its variable."""
    warned = set()
    for rule in rules:
        asked = (
            rule.head.args[:1] if rule.head.symbol in (LEGAL, GOAL, SEES) else ()
        )  # a server binds the role
        bound = {*asked, *rule.unsafe_variables()}
        for literal in rule.body:
            if literal.binds:
                bound.update(literal.atom.variables())
            elif not (
                literal.positive or bound.issuperset(literal.atom.variables()) or rule.position in warned
            ):
                warned.add(rule.position)
                message = (
                    f"{literal} stands before the literal that binds its variable. That does not matter in "
                )
                message += (
                    "GDL, but servers that run on Prolog read it as 'there is none': move it to the end"
                )
                yield RulesError(message, rule.position)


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
