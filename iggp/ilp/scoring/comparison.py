"""Is a learned program the true rule? Compare the two on the states that play can reach.

verdict = iggp.score(Path("learned.pl"), "data/test/nim_next_test.dat", game="nim").verdict
verdict.outcome, verdict.states, verdict.counterexample
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from gdl import DOES, TRUE, Game, Position, Query, Rule, Symbol, Term, parse, search, unify
from iggp.dataset.atoms import flatten
from iggp.dataset.typing.inference import infer_types
from iggp.ilp.programs.program import Program, warn
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.scoring.assembly import rules_for_game
from iggp.ilp.scoring.marks import MARK, first_rules, marks
from iggp.ilp.scoring.predictions import column_of
from iggp.ilp.scoring.verdict import Counterexample, Outcome, Verdict
from iggp.runtime.errors import InputError


def compare(programs: Sequence[Program], vocabulary: Vocabulary, game: Game) -> Verdict:
    """Compare programs with a game's rules: on all reachable states, or else on those that searches find.

    The game is explored once, for as long as it is the last one that was given.

    Args:
        programs: The programs, which together define one target.
        vocabulary: The names of the task that they were learned for.
        game: The game that has the true rules.

    Returns:
        The verdict, with a counterexample if one was found.

    Raises:
        InputError: If the task's examples are of another game.
        LimitError: If the game runs on the interpreter, or the programs are too large to ground.
    """
    _check_game(vocabulary, game)
    if vocabulary.types is None:  # a program may speak of facts that this one file lacks
        vocabulary = Vocabulary(vocabulary.task, infer_types(game.rulebook))
    target, learned = vocabulary.target, rules_for_game(programs, vocabulary, game)
    possible = set(game.possible_atoms(target))

    def counts(atom: Term) -> bool:
        return atom in possible or column_of(vocabulary.respell(atom), vocabulary.task) >= 0

    trace, states, is_complete = _comparer(game).compare(learned, target, counts)
    if trace is None:
        return Verdict(Outcome.PROVED if is_complete else Outcome.NO_DIFFERENCE, states)
    facts, joint = trace.end(game)
    moves = tuple({str(role): str(move) for role, move in made.items()} for made in trace.path(game))
    background = [Term(DOES[0], pair) for pair in sorted((joint or {}).items())]
    background += [Term(TRUE[0], [fact]) for fact in facts]
    ours, theirs = (_derivations(rules, target, background) for rules in (learned, game.rules))
    atom = min(filter(counts, ours.keys() - theirs.keys()), default=None) or min(theirs.keys() - ours.keys())
    clauses = {position: text for program in programs for position, text in program.sources.items()}
    sentences = {each.position: str(each.term) for each in parse(game.rulebook.text, game.rulebook.name)}
    true_rules = _texts([theirs[atom]] if atom in theirs else game.rules, atom, sentences)
    own_rules = _texts([ours[atom]] if atom in ours else learned, atom, clauses)
    state = tuple(map(flatten, background))
    wrong = Counterexample(trace.start, moves, state, flatten(atom), atom in ours, true_rules, own_rules)
    return Verdict(Outcome.COUNTEREXAMPLE, states, wrong)


@lru_cache(maxsize=1)
def _comparer(game: Game) -> "search.Comparer":
    return search.Comparer(game)


def _derivations(rules: Sequence[Rule], target: Symbol, background: Sequence[Term]) -> dict[Term, Rule]:
    """The atoms of the target that follow from a background, each with the first rule that derives it."""
    marked = [*rules, *marks(rules, target), *map(Rule, background)]
    return first_rules(rules, Query(marked, [], [MARK]).atoms)


def _texts(rules: Iterable[Rule], atom: Term, sources: Mapping[Position, str]) -> tuple[str, ...]:
    """Those of the rules whose heads match an atom, as they were written."""
    places = (rule.position for rule in rules if unify(rule.head, atom) is not None)
    return tuple(" ".join(sources[place].split()) for place in dict.fromkeys(places) if place)


def _check_game(vocabulary: Vocabulary, game: Game) -> None:
    """Catch a game that the examples do not come from, such as the original of a renamed one."""
    facts = [atom.args[0] for atom in vocabulary.inputs if atom.symbol == TRUE]
    known = {atom.args[0] for atom in game.possible_atoms(TRUE)}
    if foreign := [fact for fact in facts if game.rulebook.respell(fact) not in known]:
        message = f"the examples hold {foreign[0]}, which no state of {game.rulebook.name} can"
        if 2 * len(foreign) > len(facts):
            raise InputError(f"{message}: they are of another game")
        warn(f"{message}: are they of this game?")
