"""Learned programs as rules of a game, and one for each target as a whole game in GDL."""

from collections.abc import Mapping, Sequence
from itertools import count, groupby
from os import PathLike

from gdl import (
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
    needed,
    unify,
)
from iggp.catalogue.lookup import Source
from iggp.dataset.folder import Dataset
from iggp.ilp.programs.program import Program
from iggp.ilp.programs.translating.translation import translate
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.scoring.merging import Merger
from iggp.ilp.scoring.predictions import column_of
from iggp.runtime.errors import InputError
from iggp.runtime.options import checks_options

TARGETS_IN_PLAY = "legal", "next", "sees", "terminal", "goal"
"""The targets in the order that play uses them. Each tends to build on those before it."""

_LINE = 100  # characters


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


def _target_rules(programs: Sequence[Program], vocabulary: Vocabulary, game: Game) -> list[Rule]:
    """The programs' rules in the game's letter case.

    As in scoring, an atom that the types do not allow is no prediction. The rules of the target are made to
    exclude any such atom, unless the true rules can derive it too.
    """
    target, rules = vocabulary.target, rules_for_game(programs, vocabulary, game)
    derived = Query(rules, possible_inputs(game, target), [target]).atoms
    unlisted = [
        atom
        for atom in sorted(set(derived).difference(game.possible_atoms(target)))
        if column_of(vocabulary.respell(atom), vocabulary.task) < 0
    ]
    names = {rule.head.name for rule in rules}
    name = next(name for n in count() if (name := f"impossible{'_' * n}") not in names)

    def guarded(rule: Rule) -> Rule:
        is_guarded = rule.head.symbol == target and any(
            unify(rule.head, atom) is not None for atom in unlisted
        )
        return (
            Rule(rule.head, (*rule.body, Literal(Term(name, rule.head.args), positive=False)))
            if is_guarded
            else rule
        )

    return [*map(guarded, rules), *(Rule(Term(name, atom.args)) for atom in unlisted)]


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
    """Return the game whose targets are learned programs. A helper that several have is written once.

    Args:
        learned: The programs of each target, with the vocabulary of their task.
        game: The true game, which gives the roles, the start states, and the rules of the tasks' static relations.
        name: The new game's name.

    Raises:
        LimitError: If the true game runs on the interpreter, or a program is too large to ground.
    """
    respell, vocabularies = game.rulebook.respell, [vocabulary for _, vocabulary in learned.values()]
    statics = {
        respell(facts[0]).symbol: list(map(respell, facts))
        for each in vocabularies
        for facts in each.statics.values()
    }
    statics = {symbol: facts for symbol, facts in statics.items() if symbol[0] not in KEYWORDS}
    roles = [Term(ROLE[0], [role]) for role in game.roles]
    types = {
        frozenset(map(respell, each.type_terms(kind))): kind
        for each in vocabularies[:1]
        for kind in {kind for kinds in each.declared.values() for kind in kinds}.intersection(
            each.signature.types
        )
        if not any(member.args for member in each.signature.members(kind))
    }
    merger, sections = Merger({ROLE: roles} | statics, types), []
    for target in sorted(learned, key=TARGETS_IN_PLAY.index):
        known = len(merger.rules)
        merger.add(_target_rules(*learned[target], game), TARGETS[target])
        sections.append(_section(f"Learned: {target}", merger.rules[known:]))
    read = dict.fromkeys(symbol for rule in merger.rules for symbol in rule.relations() if symbol in statics)
    given = dict.fromkeys(rule for symbol in read for rule in _static_rules(symbol, statics, game))
    sections.append(_section("Given: the static relations", list(given)))
    starts = tuple(_section("", [Rule(Term(INIT[0], [fact])) for fact in start]) for start in game.starts)
    first = _section("Given: the roles and the start", list(map(Rule, roles))) + starts[0] * (
        len(starts) == 1
    )
    return Source(name, "\n".join(filter(None, [first, *sections])), starts * (len(starts) > 1), origin=name)


def _static_rules(symbol: Symbol, statics: Mapping[Symbol, list[Term]], game: Game) -> list[Rule]:
    """A static relation as the game defines it, if that needs nothing that the tasks lack, and else as facts."""
    rules = [rule for rule in needed(game.rules, [symbol]) if rule.head.symbol != ROLE]
    is_given = all(
        each in statics or each == ROLE for rule in rules for each in (rule.head.symbol, *rule.relations())
    )
    return rules if rules and is_given else list(map(Rule, statics[symbol]))


def _section(title: str, rules: Sequence[Rule]) -> str:
    """Some rules under a comment. The facts of one relation share lines."""
    lines = [f"; {title}"] * bool(title and rules)
    for (_, is_fact), group in groupby(rules, lambda rule: (rule.head.symbol, not rule.body)):
        written = list(map(str, group))
        each = max(1, _LINE // (1 + max(map(len, written)))) if is_fact else 1
        lines += [" ".join(written[at : at + each]) for at in range(0, len(written), each)]
    return "".join(f"{line}\n" for line in lines)
