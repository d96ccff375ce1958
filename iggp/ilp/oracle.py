r"""A teacher for learners that ask questions: it labels states, and answers a wrong program with a counterexample.

>>> oracle = Oracle("tictactoe", "terminal")
>>> oracle.label("(cell 1 1 x) (cell 2 2 x) (cell 3 3 x)")
('terminal()',)
>>> wrong = oracle.counterexample("terminal :- \\+ true_cell(_, _, blank).")
>>> len(wrong.moves), wrong.positives
(5, ('terminal()',))
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from gdl import MOVE_TARGETS, TARGETS, Game, State, Term
from iggp.catalogue import lookup
from iggp.catalogue.lookup import Source
from iggp.dataset.atoms import Atom, flatten
from iggp.dataset.folder import types_beside
from iggp.dataset.generate.labelling import statics
from iggp.dataset.sets import AtomTable
from iggp.dataset.task import Task
from iggp.dataset.typing.hiding import without_relations
from iggp.dataset.typing.inference import infer_types, static_relations
from iggp.dataset.typing.signature import Signature
from iggp.dataset.typing.typ import parse_types
from iggp.ilp.programs.program import Program, parse_program
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.scoring.assembly import possible_inputs
from iggp.ilp.scoring.comparison import TrueRules
from iggp.ilp.scoring.predictors import PREDICTED_EXAMPLES, Predictor
from iggp.ilp.scoring.verdict import Counterexample, Verdict
from iggp.runtime.errors import InputError, unknown
from iggp.runtime.options import Count, checked, checks_options

Programs: TypeAlias = str | Program | Sequence[str | Program]
"""A program or its text, or several that are read together."""


class Oracle:
    """Answers questions about one target of a game. The states that it explores are kept for later questions.

    Args:
        game: A game, or its name, file or `Source`.
        target: "goal", "legal", "next", "terminal", or "sees" if the game has it.
        task: A task of that target, whose statics and atoms are the ones that programs are read with. By default
            they are those of a dataset that is generated from the game.
        types: The game's types. By default they are those of the task's dataset, or else the game's.

    Raises:
        InputError: If there is no such game or target, or the task is of another target.
        gdl.Error: If the rules are wrong, or past a limit.
    """

    @checks_options
    def __init__(
        self,
        game: Game | Source | str | Path,
        target: str,
        *,
        task: Task | None = None,
        types: Signature | None = None,
    ) -> None:
        if not isinstance(game, Game | Source | str | Path):
            raise InputError(f"expected a game, or its name, file or Source, not {game!r}")
        given = lookup.source(game) if isinstance(game, str | Path) else game
        self._source = given if isinstance(given, Source) else None
        self.game = given.load() if isinstance(given, Source) else given
        if target not in self.game.rulebook.targets:
            raise unknown("target", target, self.game.rulebook.targets)
        if not (task is None or (isinstance(task, Task) and task.target == target)):
            raise InputError(f"task must be an iggp.Task of {target}, not {task!r}")
        if not isinstance(types, Signature | None):
            raise InputError(f"types must be an iggp.Signature, as iggp.read_types gives, not {types!r}")
        self.target, self._task, self._types = target, task, types

    def __repr__(self) -> str:
        return f"<Oracle for {self.target} in {self.game.rulebook.name}>"

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The statics, atoms and types that programs are read with."""
        task, types = self._task, self._types
        if types is None and task is not None and task.path:
            types = types_beside(task.path)
        types = types or self._own_types()
        if task is None:
            facts = list(map(flatten, possible_inputs(self.game, TARGETS[self.target])))
            atoms = types.atoms(self.target) or list(
                map(flatten, self.game.possible_atoms(TARGETS[self.target]))
            )
            task = Task(statics(self.game), AtomTable.from_rows(facts, []), AtomTable.from_rows(atoms, []))
        return Vocabulary(task, types)

    def label(
        self, state: State | Iterable[str] | str, moves: Mapping[Term, str] | Mapping[str, str] | None = None
    ) -> tuple[Atom, ...]:
        """Return the target's true atoms in a state, flat and sorted. Play need not be able to reach the state.

        Args:
            state: A state, or its facts in KIF, as `Game.state` takes them.
            moves: The move of each role, which `next` and `sees` need. They need not be legal.

        Raises:
            gdl.Error: If a fact or a move is malformed, a role is unknown, or the target needs moves and has none.
        """
        if self.target in MOVE_TARGETS and moves is None:
            raise InputError(f"{self.target} is about a state and a joint move: give the moves too")
        facts = state if isinstance(state, State) else self.game.state(state)
        return tuple(map(flatten, self.game.derive(self.target, facts, moves)))

    def counterexample(self, program: Programs) -> Counterexample | None:
        """Return a reachable state in which a program is wrong, or None if `compare` finds none.

        Its `added_to` makes it a training example. The argument and the errors are those of `compare`.
        """
        return self.compare(program).counterexample

    def compare(self, program: Programs) -> Verdict:
        """Compare a program with the true rules: on all reachable states, or else on those that searches find.

        Args:
            program: A program or its text, or several that are read together.

        Raises:
            RulesError: If the program has no meaning for the task.
            LimitError: If the game runs on the interpreter, or the program is too large to ground.
            InputError: If the task is of another game.
        """
        several = program if isinstance(program, Sequence) and not isinstance(program, str) else [program]
        if not all(isinstance(each, str | Program) for each in several):
            raise InputError(f"expected a program or its text, not {program!r}")
        return self._rules.compare([parse_program(p) if isinstance(p, str) else p for p in several])

    @checks_options
    def compare_predictor(self, predict: Predictor, *, examples: int = PREDICTED_EXAMPLES) -> Verdict:
        """Compare a function with the true rules, by calling it on batches of reachable states and moves.

        Args:
            predict: Takes a task with no labels, and gives predictions for it, as `score_predictions` takes them.
                Every batch has the same `facts` and `atoms`. Its errors are passed on.
            examples: The most examples to ask about. The verdict can be `proved` only if the game has no more.

        Raises:
            InputError: If the predictions do not fit a batch, or the task is of another game.
            LimitError: If the game runs on the interpreter.
        """
        return self._rules.compare_predictor(predict, checked("examples", examples, Count))

    def _own_types(self) -> Signature:
        """The game's types, less any statics that the task hides: a program that reads one is then refused."""
        rulebook, source = self.game.rulebook, self._source
        if source and source.types is not None:
            written = parse_types(source.types, source.types_origin)
            types = written.rename(lambda name: rulebook.respell(Term(name)).name)
        else:
            types = infer_types(rulebook)
        if self._task is None:
            return types
        shown = {atom.name.lower() for atom in self._task.statics}
        listed = static_relations(rulebook)
        facts = [atom for atom in self.game.statics if atom.symbol in listed]
        kept = {atom.name.lower() for atom in facts if flatten(atom).name.lower() in shown}
        return without_relations(types, {atom.name.lower() for atom in facts} - kept)

    @cached_property
    def _rules(self) -> TrueRules:
        return TrueRules(self.game, self.vocabulary)
