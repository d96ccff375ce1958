"""Learned programs as rules of a game, and four of them as a whole game in GDL."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike

from gdl import (
    DISTINCT,
    DOES,
    GOAL,
    INIT,
    KEYWORDS,
    LEGAL,
    NEXT,
    ROLE,
    TARGETS,
    TERMINAL,
    TRUE,
    Game,
    Literal,
    Query,
    Rule,
    Symbol,
    Term,
)
from gdl.search import machine_of
from iggp.catalogue.lookup import Source
from iggp.dataset.folder import Dataset
from iggp.ilp.programs.program import Program
from iggp.ilp.programs.translating.translation import translate
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.scoring.predictions import column_of
from iggp.runtime.errors import InputError

_BUILT_IN = TRUE, DOES, DISTINCT


def rules_for_game(programs: Sequence[Program], vocabulary: Vocabulary, game: Game) -> list[Rule]:
    """The programs' rules in the game's letter case."""
    return [_mapped(rule, game.rulebook.respell) for rule in translate(programs, vocabulary).rules]


def learned_rules(programs: Sequence[Program], vocabulary: Vocabulary, game: Game, prefix: str) -> list[Rule]:
    """The programs' rules in the game's letter case, with a prefix on each relation but `true` and `does`.

    As in scoring, an atom that the types do not allow is no prediction. The rules of the target are made to
    exclude any such atom, unless the true rules can derive it too.
    """
    target = vocabulary.target
    respelled = rules_for_game(programs, vocabulary, game)
    possible = possible_atoms(game)
    derived = Query(respelled, possible[TRUE] + possible[DOES] * (target == NEXT), [target]).atoms
    unlisted = [
        Rule(Term(f"{prefix}unlisted", atom.args))
        for atom in sorted(set(derived).difference(possible[target]))
        if column_of(vocabulary.respell(atom), vocabulary.task) < 0
    ]

    def prefixed(atom: Term) -> Term:
        return atom if atom.symbol in _BUILT_IN else Term(f"{prefix}.{atom.name}", atom.args)

    def guarded(rule: Rule) -> Rule:
        guard = Literal(Term(f"{prefix}unlisted", rule.head.args), positive=False)
        new = _mapped(rule, prefixed)
        return (
            Rule(new.head, (*new.body, guard), rule.position)
            if unlisted and rule.head.symbol == target
            else new
        )

    return [*map(guarded, respelled), *unlisted]


def assemble(
    programs: Mapping[str, Program | Sequence[Program]], dataset: str | PathLike[str], game: str
) -> Source:
    """The game that programs for each of the four targets make, for a game of a dataset. `.text` is its GDL."""
    if set(programs) != set(TARGETS):
        raise InputError(
            f"a game needs programs for {', '.join(TARGETS)}, not for {', '.join(programs) or 'none'}"
        )
    data = Dataset(dataset)
    learned = {
        target: (
            [each] if isinstance(each, Program) else each,
            Vocabulary(data.read(game, target, "test"), data.types(game)),
        )
        for target, each in programs.items()
    }
    return assembled(learned, data.source(game).load(), f"{game}_learned")


def assembled(learned: Mapping[str, tuple[Sequence[Program], Vocabulary]], game: Game, name: str) -> Source:
    """The game whose four targets are the learned programs. Its roles and start states are those of `game`."""
    rules = [Rule(Term(ROLE[0], [role])) for role in game.roles]
    for target, (programs, vocabulary) in learned.items():
        prefix, arguments = f"learned_{target}", [Term(f"?x{place}") for place in range(TARGETS[target][1])]
        rules += learned_rules(programs, vocabulary, game, prefix)
        rules.append(Rule(Term(target, arguments), (Literal(Term(f"{prefix}.{target}", arguments)),)))
    starts = tuple("".join(f"{Term(INIT[0], [fact])}\n" for fact in start) for start in game.starts)
    text = "".join(f"{rule}\n" for rule in rules)
    if len(starts) == 1:
        return Source(name, starts[0] + text, origin=name)
    return Source(name, text, starts, origin=name)


def possible_atoms(game: Game) -> dict[Symbol, list[Term]]:
    """The atoms of the inputs and the targets that the game's circuit has wires for."""
    machine = machine_of(game)
    facts, moves = machine.inputs[: len(machine.facts)], machine.inputs[len(machine.facts) :]
    return {
        TRUE: facts,
        NEXT: [Term(NEXT[0], fact.args) for fact in facts],
        DOES: moves,
        LEGAL: [*(Term(LEGAL[0], move.args) for move in moves), *machine.others],
        GOAL: list(machine.others),
        TERMINAL: [Term(TERMINAL[0])],
    }


def _mapped(rule: Rule, change: Callable[[Term], Term]) -> Rule:
    def atom(old: Term) -> Term:
        new = change(old)
        return Term(old.name, new.args) if old.name in KEYWORDS and new.name.lower() == old.name else new

    return Rule(
        atom(rule.head), tuple(Literal(atom(a), positive) for a, positive in rule.body), rule.position
    )
