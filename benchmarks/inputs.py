"""The inputs of `commands.py`, each made from a built-in game when it is first asked for."""

import json
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

import iggp

SMALL = 4, 200, 4
LARGE = 13, 2000, 5


@dataclass
class Inputs:
    folder: Path
    side: int
    """Of the board of an m,n,k-game, for work that grows with the rules."""
    episodes: int
    """Of `played`, for work that grows with the examples."""
    lights: int
    """The columns of a lights-out puzzle, for work that grows with the pairs of state and action."""

    played = "connect_four:columns=6,rows=5"
    studied = "nim:heaps=2,largest=6"

    def __post_init__(self):
        self.folder.mkdir()
        self.cells, self.steps, self.states = self.side**2, 10 * self.episodes, 2 * self.episodes
        self.facts, self.replies = 2 * self.episodes, self.episodes // 50
        self.board = f"mnk:columns={self.side},rows={self.side},k=3"
        self.board_text = iggp.source(self.board).text
        self.puzzle = f"lights_out:columns={self.lights},rows=3"

    @cached_property
    def game(self):
        return iggp.game(self.played)

    @cached_property
    def dataset(self):
        iggp.generate(
            self.played, self.folder / "dataset", episodes=self.episodes, sampler="uniform", workers=1
        )
        return self.folder / "dataset"

    @cached_property
    def train(self):
        return next(self.dataset.glob("data/train/*_next_train.dat"))

    @cached_property
    def rules(self):
        return next(self.dataset.glob("games/*"))

    @cached_property
    def task(self):
        return iggp.read(self.train)

    @cached_property
    def examples(self):
        return len(self.task)

    @cached_property
    def opening(self):
        return self.game, self.game.initial, self.game.roles[0]

    @cached_property
    def records(self):
        played = iggp.match(self.game, ["random", "random"], games=self.episodes)
        iggp.write_matches(played.records, self.folder / "played.jsonl")
        return self.folder / "played.jsonl"

    @cached_property
    def entry(self):
        return iggp.prompts(self.dataset, selection=iggp.Selection(targets="next"))[0]

    @cached_property
    def answer(self):
        return f"```gdl\n{self.rules.read_text()}```"

    @cached_property
    def prompts(self):
        (path := self.folder / "prompts.jsonl").write_text(json.dumps(self.entry))
        return path

    @cached_property
    def reply_file(self):
        """Right answers, each with other prose."""
        records = ({"id": self.entry["id"], "reply": f"Try {n}.\n{self.answer}"} for n in range(self.replies))
        (path := self.folder / "replies.jsonl").write_text("\n".join(map(json.dumps, records)))
        return path

    @cached_property
    def edges(self):
        return "".join(f"edge(n{n}, n{n + 1}).\n" for n in range(self.facts))

    @cached_property
    def prolog_game(self):
        """A walk along the edges."""
        return f"""role(r). init(at(n0)). goal(r, 100). terminal :- true(at(X)), \\+ edge(X, _).
            legal(r, go(Y)) :- true(at(X)), edge(X, Y). next(at(Y)) :- does(r, go(Y)). {self.edges}"""

    @cached_property
    def popper_folder(self):
        (folder := self.folder / "popper").mkdir()
        (folder / "bk.pl").write_text(self.edges)
        (folder / "exs.pl").write_text("".join(f"pos(two(n{n}, n{n + 2})).\n" for n in range(self.facts - 1)))
        return folder

    @cached_property
    def some_states(self):
        """One for each episode: its last but one."""
        played = iggp.match(self.game, ["random", "random"], games=self.episodes).records
        return [record.states[-2] for record in iggp.replay(self.game, played)]

    @cached_property
    def probabilities(self):
        labels = self.task.to_numpy()[1]
        return 0.4 * labels + 0.6 * np.random.default_rng(0).random(labels.shape)

    @cached_property
    def backgrounds(self):
        return [set(map(str, self.task.backgrounds[example])) for example in range(self.examples)]

    @cached_property
    def positives(self):
        return [set(map(str, triple.positives)) for triple in self.task]

    @cached_property
    def run(self):
        """Four baselines on the tasks of a tiny dataset, with a seed for each 40 episodes."""
        iggp.generate(self.studied, self.folder / "tiny", episodes=10, workers=1)
        plan = iggp.Plan(seeds=range(self.episodes // 40))
        learners = ["true", "inertia", "mean", "knn1"]
        iggp.evaluate(self.folder / "tiny", learners, self.folder / "run", plan, workers=1)
        return self.folder / "run"

    @cached_property
    def results(self):
        return len((self.run / "results.csv").read_text().splitlines()) - 1

    @cached_property
    def puzzle_game(self):
        return iggp.game(self.puzzle)

    @cached_property
    def graph(self):
        return self.puzzle_game.graph()

    @cached_property
    def mdp(self):
        return iggp.mdp.View(self.graph).mdp()

    @property
    def fresh(self):
        """The MDP without anything that an earlier call worked out and kept on it."""
        return copy(self._untouched)

    @cached_property
    def _untouched(self):
        return self.mdp.replace()

    @cached_property
    def tangle(self):
        """An MDP whose moves lead anywhere."""
        random, shape = np.random.default_rng(0), (self.states, 4)
        return iggp.mdp.MDP(random.integers(self.states, size=shape), random.normal(size=shape))

    @cached_property
    def pairs(self):
        return self.mdp.transitions.size

    @cached_property
    def policy(self):
        return self.mdp.uniform_policy()

    @cached_property
    def npz(self):
        iggp.mdp.save(self.mdp, self.folder / "puzzle.npz")
        return self.folder / "puzzle.npz"

    @cached_property
    def findings(self):
        batch = iggp.mdp.MDPFiles([self.npz], out=self.folder / "findings", workers=1)
        batch.analyze(max_k=1)
        batch.learn(["gorp"], iggp.mdp.Effort(runs=5, max_k=1))
        return batch.out

    @cached_property
    def env(self):
        return iggp.mdp.TableEnv(self.mdp)

    @cached_property
    def match(self):
        return iggp.mdp.GameEnv(self.game)
