"""Is an answer the true rule? Compare the two on the states that play can reach.

verdict = iggp.score(Path("learned.pl"), "data/test/nim_next_test.dat", game="nim").verdict
verdict.outcome, verdict.states, verdict.counterexample
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from weakref import WeakValueDictionary

from gdl import (
    DOES,
    TRUE,
    Game,
    Position,
    Query,
    Rule,
    RulesError,
    Symbol,
    Term,
    parse,
    search,
    sentences,
    unify,
)
from iggp.dataset.atoms import flatten
from iggp.dataset.typing.inference import infer_types
from iggp.ilp.programs.computing.faults import with_faults_shown
from iggp.ilp.programs.program import Program, warn
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.scoring import sandbox
from iggp.ilp.scoring.assembly import rules_for_game
from iggp.ilp.scoring.marks import MARK, first_rules, marks
from iggp.ilp.scoring.predictions import Matrix, column_of
from iggp.ilp.scoring.predictors import PREDICTED_EXAMPLES, Asker, Predictor
from iggp.ilp.scoring.verdict import Counterexample, Outcome, Verdict
from iggp.runtime.errors import InputError

SANDBOXED_EXAMPLES = 20_000
"""The most examples that a Python program is asked about."""

_IN_USE: "WeakValueDictionary[Game, search.Comparer]" = WeakValueDictionary()


def compare(programs: Sequence[Program], vocabulary: Vocabulary, game: Game) -> Verdict:
    """Return what `TrueRules(game, vocabulary).compare(programs)` does, or raise an error of either.

    The game is explored once, for as long as it is the last one that was given.
    """
    return TrueRules(game, vocabulary).compare(programs)


class TrueRules:
    """A game's rules for one target, ready to be compared with any number of answers.

    Args:
        game: The game.
        vocabulary: The names of the task that the answers were learned for.

    Raises:
        InputError: If the task's examples are of another game.
        LimitError: If the game runs on the interpreter.
    """

    def __init__(self, game: Game, vocabulary: Vocabulary) -> None:
        _check_game(vocabulary, game)
        if vocabulary.types is None:  # a program may speak of facts that this one file lacks
            vocabulary = Vocabulary(vocabulary.task, infer_types(game.rulebook))
        self.game, self.vocabulary, self.target = game, vocabulary, vocabulary.target
        self.comparer = _comparer(game)
        self._possible = set(game.possible_atoms(self.target))

    def compare(self, programs: Sequence[Program]) -> Verdict:
        """Compare programs with the rules: on all reachable states, or else on those that searches find.

        Args:
            programs: The programs, which together define the target. One in Python stands alone, and is compared
                as a predictor.

        Returns:
            The verdict, with a counterexample if one was found.

        Raises:
            RulesError: If a program has no meaning for the task, or raises an error in a reachable state.
            LimitError: If the programs are too large to ground, or pass a limit of the sandbox.
            InputError: If one is in Python, and there are others.
        """
        if any(program.language == "python" for program in programs):
            if len(programs) > 1:
                raise InputError("a Python program cannot be compared together with other programs")
            with sandbox.predictor(programs[0], self.vocabulary) as predict:
                return self.compare_predictor(predict, SANDBOXED_EXAMPLES)
        learned = rules_for_game(programs, self.vocabulary, self.game)
        clauses = {position: text for program in programs for position, text in program.sources.items()}
        found = self.comparer.compare(learned, self.target, self.counts)
        agrees = found.difference is None and self._possible
        shown = with_faults_shown(learned, min(self._possible)) if agrees else None
        if shown and self.comparer.compare(shown, self.target, self.counts).difference is not None:
            raise RulesError(
                "the program raises an error, such as arithmetic on a name, in a state that play can reach"
            )
        return self._verdict(found, partial(_derivations, learned, self.target), learned, clauses)

    def compare_predictor(self, predict: Predictor, examples: int = PREDICTED_EXAMPLES) -> Verdict:
        """Compare a predictor with the rules, on at most so many `examples`, and return the verdict.

        Raises `InputError` if its predictions do not fit a batch.
        """
        asker = self._asker
        last: dict[Term, None] = {}

        def first_wrong(inputs: Matrix, truth: Matrix) -> int | None:
            wrong, atoms = asker.first_wrong(predict, inputs, truth)
            last.update(dict.fromkeys(atoms))
            return wrong

        return self._verdict(self.comparer.check(first_wrong, self.target, examples), lambda _: last)

    def _verdict(
        self,
        found: "search.Comparison",
        answer: Callable[[Sequence[Term]], Mapping[Term, Rule | None]],
        learned: Sequence[Rule] | None = None,
        clauses: Mapping[Position, str] | None = None,
    ) -> Verdict:
        """Return the verdict on an answer.

        Args:
            found: What the comparer found.
            answer: Gives the atoms that it predicts from a background, each with the rule that derives it, if any.
            learned: Its rules, if it is a program.
            clauses: The text at each of their positions.
        """
        game, (trace, states, is_complete) = self.game, found
        if trace is None:
            return Verdict(Outcome.PROVED if is_complete else Outcome.NO_DIFFERENCE, states)
        moves = tuple({str(role): str(move) for role, move in made.items()} for made in trace.path(game))
        facts, joint = trace.end(game)
        background = [Term(DOES[0], pair) for pair in sorted((joint or {}).items())]
        background += [Term(TRUE[0], [fact]) for fact in facts]
        ours, theirs = answer(background), _derivations(game.rules, self.target, background)
        extra = min(filter(self.counts, ours.keys() - theirs.keys()), default=None)
        atom = extra or min(theirs.keys() - ours.keys())
        own = ours.get(atom)
        wrong = Counterexample(
            start=trace.start,
            moves=moves,
            state=tuple(map(flatten, background)),
            atom=flatten(atom),
            predicted=atom in ours,
            true_rules=_texts([theirs[atom]] if atom in theirs else game.rules, atom, self._sentences),
            learned_rules=None if learned is None else _texts([own] if own else learned, atom, clauses or {}),
            positives=tuple(map(flatten, sorted(theirs))),
        )
        return Verdict(Outcome.COUNTEREXAMPLE, states, wrong)

    def counts(self, atom: Term) -> bool:
        """Return whether an atom is a prediction: the task lists it, or the true rules can derive it."""
        return atom in self._possible or column_of(self.vocabulary.respell(atom), self.vocabulary.task) >= 0

    @cached_property
    def _asker(self) -> Asker:
        return Asker(self.game, self.vocabulary)

    @cached_property
    def _sentences(self) -> dict[Position, str]:
        """The sentence at each position. Rules that were translated from another syntax are shown in KIF."""
        rulebook = self.game.rulebook
        if rulebook.kif != rulebook.text:
            groups = sentences(rulebook.rules)
            return {place: " ".join(map(str, group)) for group in groups if (place := group[0].position)}
        return {each.position: str(each.term) for each in parse(rulebook.text, rulebook.name)}


@lru_cache(maxsize=1)
def _comparer(game: Game) -> "search.Comparer":
    """The game's explored states, which are kept while it is the last game, or while a `TrueRules` has them."""
    return _IN_USE.get(game) or _IN_USE.setdefault(game, search.Comparer(game))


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
