"""Learned programs as rules of a game, and one for each target as a whole game in GDL."""

from collections.abc import Mapping, Sequence
from os import PathLike

from gdl import (
    DISTINCT,
    DOES,
    INIT,
    KEYWORDS,
    MOVE_TARGETS,
    ROLE,
    TARGETS,
    TRUE,
    Game,
    Literal,
    Query,
    Rule,
    Symbol,
    Term,
)
from iggp.catalogue.lookup import Source
from iggp.dataset.folder import Dataset
from iggp.ilp.programs.program import Program
from iggp.ilp.programs.translating.translation import translate
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.scoring.predictions import column_of
from iggp.runtime.errors import InputError
from iggp.runtime.options import checks_options

_BUILT_IN = TRUE, DOES, DISTINCT


def possible_inputs(game: Game, target: Symbol) -> list[Term]:
    """Return the atoms of `true`, and for a target about moves then those of `does`, that a game can hold."""
    return game.possible_atoms(TRUE) + (game.possible_atoms(DOES) if target[0] in MOVE_TARGETS else [])


def rules_for_game(programs: Sequence[Program], vocabulary: Vocabulary, game: Game) -> list[Rule]:
    """Return the rules of some programs, read with a task's vocabulary, in a game's letter case."""

    def respelled(atom: Term) -> Term:
        new = game.rulebook.respell(atom)
        return Term(atom.name, new.args) if atom.name in KEYWORDS else new  # a keyword stays in lower case

    inputs = list(map(vocabulary.respell, possible_inputs(game, vocabulary.target)))
    return [rule.map_atoms(respelled) for rule in translate(programs, vocabulary, inputs).rules]


def _learned_rules(
    programs: Sequence[Program], vocabulary: Vocabulary, game: Game, prefix: str
) -> list[Rule]:
    """The programs' rules in the game's letter case, with a prefix on each relation but `true` and `does`.

    As in scoring, an atom that the types do not allow is no prediction. The rules of the target are made to
    exclude any such atom, unless the true rules can derive it too.
    """
    target = vocabulary.target
    respelled = rules_for_game(programs, vocabulary, game)
    derived = Query(respelled, possible_inputs(game, target), [target]).atoms
    unlisted = [
        Rule(Term(f"{prefix}unlisted", atom.args))
        for atom in sorted(set(derived).difference(game.possible_atoms(target)))
        if column_of(vocabulary.respell(atom), vocabulary.task) < 0
    ]

    def prefixed(atom: Term) -> Term:
        return atom if atom.symbol in _BUILT_IN else Term(f"{prefix}.{atom.name}", atom.args)

    def guarded(rule: Rule) -> Rule:
        guard = Literal(Term(f"{prefix}unlisted", rule.head.args), positive=False)
        new, is_guarded = rule.map_atoms(prefixed), unlisted and rule.head.symbol == target
        return Rule(new.head, (*new.body, guard), rule.position) if is_guarded else new

    return [*map(guarded, respelled), *unlisted]


@checks_options
def assemble(
    programs: Mapping[str, Program | Sequence[Program]], dataset: str | PathLike[str], game: str
) -> Source:
    """Return the game that programs for each of its targets make. Its `text` is its GDL.

    Args:
        programs: The program, or the programs, of each target. A game with percepts needs one for `sees` too.
        dataset: The folder of the dataset that they were learned from.
        game: The name of their game in it, which gives the roles and the start states.

    Raises:
        InputError: If a target has no program, or the dataset has no rules for the game.
        LimitError: If the game runs on the interpreter, or a program is too large to ground.
    """
    data = Dataset(dataset)
    true_game = data.source(game).load()
    if set(programs) != set(targets := true_game.rulebook.targets):
        raise InputError(
            f"a game needs programs for {', '.join(targets)}, not for {', '.join(programs) or 'none'}"
        )
    learned = {}
    for target, each in programs.items():
        vocabulary = Vocabulary(data.read(game, target, "test"), data.types(game))
        learned[target] = [each] if isinstance(each, Program) else each, vocabulary
    return assembled(learned, true_game, f"{game}_learned")


def assembled(learned: Mapping[str, tuple[Sequence[Program], Vocabulary]], game: Game, name: str) -> Source:
    """Return the game whose targets are learned programs.

    Args:
        learned: The programs of each target, with the vocabulary of their task.
        game: The true game, which gives the roles and the start states.
        name: The new game's name.

    Raises:
        LimitError: If the true game runs on the interpreter, or a program is too large to ground.
    """
    rules = [Rule(Term(ROLE[0], [role])) for role in game.roles]
    for target, (programs, vocabulary) in learned.items():
        prefix, arguments = f"learned_{target}", [Term(f"?x{place}") for place in range(TARGETS[target][1])]
        rules += _learned_rules(programs, vocabulary, game, prefix)
        rules.append(Rule(Term(target, arguments), (Literal(Term(f"{prefix}.{target}", arguments)),)))
    starts = tuple("".join(f"{Term(INIT[0], [fact])}\n" for fact in start) for start in game.starts)
    text = "".join(f"{rule}\n" for rule in rules)
    if len(starts) == 1:
        return Source(name, starts[0] + text, origin=name)
    return Source(name, text, starts, origin=name)
