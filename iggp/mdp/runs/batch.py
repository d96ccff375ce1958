"""Analysing and learning many MDP files at once, and keeping the results in a folder."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import KW_ONLY, asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from iggp.mdp import npz
from iggp.mdp.agents.deep.observing import choose_view
from iggp.mdp.agents.learning import Effort, check_learner, learn
from iggp.mdp.bridge.analysis import Analysis, StickyAnalysis
from iggp.mdp.registry import LEARNERS
from iggp.mdp.runs import outputs
from iggp.mdp.runs.outputs import WorkOutput
from iggp.mdp.runs.results import VERSION, WorkRecord, opened, table_rows
from iggp.mdp.solving.sticky import check_stickiness, with_sticky_actions
from iggp.mdp.table import MDP
from iggp.runtime import jobs
from iggp.runtime.errors import InputError

_ANALYSIS = "analysis"


@dataclass(frozen=True)
class MDPFiles:
    """Some MDP files, how to read them, and where their results go.

    Attributes:
        paths: One `.npz` file, or several.
        horizon: A horizon to take the place of the files' own.
        sticky: The probability that the last move is played again, or None for plain actions.
        policy: A `.npy` file of an exploration policy.
        out: The folder of results, or None to keep nothing.
        overwrite: Whether results for other settings, or another MDP of the same name, may be replaced.
        workers: The number of processes, by default one for each core.
    """

    paths: str | Path | Sequence[str | Path]
    _: KW_ONLY
    horizon: int | None = None
    sticky: float | None = None
    policy: str | Path | None = None
    out: str | Path | None = None
    overwrite: bool = False
    workers: int | None = None

    def analyze(
        self, *, max_k: int | None = None, progress: jobs.Progress | None = None
    ) -> list[dict[str, Any]]:
        """Analyse each MDP, unless the folder already holds its analysis.

        Args:
            max_k: The longest lookahead to try for the effective horizon.
            progress: A function that is told how many pieces of work are done.

        Returns:
            Each MDP's row of `summary.csv`. With `sticky`, its row of `summary_sticky.csv` is under "sticky".

        Raises:
            InputError: If a file or an option is wrong, or the folder holds results that clash with these.
        """
        work = [(_ANALYSIS, None)] + ([] if self.sticky is None else [(_ANALYSIS, self.sticky)])
        records = self._run(work, Effort(max_k=max_k), progress)
        rows = table_rows(records, outputs.SUMMARY)
        for row, sticky_row in zip(rows, table_rows(records, outputs.STICKY_SUMMARY), strict=False):
            row["sticky"] = sticky_row
        return rows

    def learn(
        self,
        learners: str | Sequence[str],
        effort: Effort | None = None,
        *,
        progress: jobs.Progress | None = None,
    ) -> list[dict[str, Any]]:
        """Measure each learner on each MDP, unless the folder already holds that measurement.

        Args:
            learners: One name or several, from `iggp.mdp.registry.LEARNERS`.
            effort: The budget and the other settings, by default `Effort()`.
            progress: A function that is told how many pieces of work are done.

        Returns:
            The rows of `learning.csv`, one for each MDP and learner.

        Raises:
            InputError: If a learner is unknown or does not suit an MDP, and in the cases of `analyze`.
        """
        learners = [learners] if isinstance(learners, str) else learners
        for learner in learners:
            check_learner(learner, deterministic=self.sticky is None, has_policy=bool(self.policy))
        if self.sticky is not None and self.policy:
            raise InputError("an exploration policy cannot be used to learn with sticky actions")
        work = [(learner, self.sticky) for learner in dict.fromkeys(learners)]
        return table_rows(self._run(work, effort or Effort(), progress), outputs.LEARNING)

    def _run(
        self, work: Sequence[tuple[str, float | None]], effort: Effort, progress: jobs.Progress | None
    ) -> list[WorkRecord]:
        """Check every file and the folder before any slow work, then keep each result as it comes.

        Work that the folder already holds is not done again.
        """
        check_stickiness(self.sticky or 0)
        records: dict[_Work, WorkRecord] = {}
        learners = [task for task, _ in work if task != _ANALYSIS]
        for name, path in _names(self.paths).items():
            source = _InputFile(path, self.horizon, self.policy)
            description, fingerprint = source.identify(name, learners, effort.observe)
            for task, sticky in work:
                job = _Work(source, task, sticky, effort, self.out is not None)
                label = task if sticky is None else f"{task}_sticky"
                records[job] = WorkRecord(description, label, fingerprint, job.settings, {})
        store = opened(Path(self.out), records.values(), self.overwrite) if self.out else nullcontext()
        with store as folder:
            finished = {job: old for job in records if folder and (old := folder.finished(records[job]))}
            waiting = [job for job in records if job not in finished]
            records |= finished
            for job, found in jobs.run(_do, waiting, workers=self.workers, progress=progress):
                records[job] = records[job]._replace(rows=found.rows)
                if folder:
                    folder.add(records[job], found)
        return list(records.values())


class _InputFile(NamedTuple):
    path: Path
    horizon: int | None
    policy: str | Path | None

    def load(self, screens: bool) -> tuple[MDP, Any]:
        mdp = npz.load(self.path, self.horizon, screens=screens)
        return mdp, npz.load_policy(self.policy) if self.policy else None

    def identify(self, name: str, learners: Sequence[str], observe: str | None) -> tuple[dict[str, Any], str]:
        """Its description and its fingerprint, once it is found to have a horizon and to suit the learners."""
        has_network = any(map(_has_network, learners))
        mdp, policy = self.load(screens=has_network)
        with npz.naming(self.path):
            if has_network:
                choose_view(mdp, observe)
            for learner in learners:
                check_learner(learner, deterministic=mdp.deterministic, has_policy=policy is not None)
            return outputs.describe(name, mdp), _fingerprint(mdp, policy)


class _Work(NamedTuple):
    source: _InputFile
    task: str
    sticky: float | None
    effort: Effort
    with_files: bool

    @property
    def settings(self) -> dict[str, Any]:
        """What the results depend on, besides the input."""
        if self.task != _ANALYSIS:
            settings = {**asdict(self.effort), "sticky": self.sticky, VERSION: LEARNERS[self.task].version}
            if not (settings["observe"] and _has_network(self.task)):
                del settings["observe"]
            return settings
        return {"max_k": self.effort.max_k} if self.sticky is None else {"sticky": self.sticky}


def _has_network(task: str) -> bool:
    return task != _ANALYSIS and LEARNERS[task].has_network


def _do(job: _Work) -> WorkOutput:
    mdp, policy = job.source.load(screens=_has_network(job.task))
    with npz.naming(job.source.path):
        if job.task != _ANALYSIS:
            mdp = mdp if job.sticky is None else with_sticky_actions(mdp, job.sticky)
            return outputs.of_learning(job.task, learn(mdp, job.task, job.effort, policy=policy), job.sticky)
        if job.sticky is not None:
            return outputs.of_sticky_analysis(StickyAnalysis(mdp, job.sticky))
        return outputs.of_analysis(Analysis(mdp, policy, max_k=job.effort.max_k), with_files=job.with_files)


def _names(paths: str | Path | Sequence[str | Path]) -> dict[str, Path]:
    """An MDP is named after its file, or its folder if the file has one of the names that BRIDGE gives all."""
    paths = [paths] if isinstance(paths, str | Path) else paths
    unique = list(dict.fromkeys(Path(path).absolute() for path in paths))
    names = [
        path.resolve().parent.name + path.stem.removeprefix("mdp").removeprefix("consolidated")
        if path.stem == "mdp" or path.stem.startswith("consolidated")
        else path.stem
        for path in unique
    ]
    for name, count in Counter(names).items():
        if count > 1 or not name.strip("."):
            raise InputError(f"each MDP needs a name of its own, but {count} would be named {name!r}")
    return dict(zip(names, unique, strict=True))


def _fingerprint(mdp: MDP, policy: Any) -> str:
    digest = hashlib.sha256(f"{mdp.transitions.shape} {mdp.horizon}".encode())
    if mdp.source.role is not None:  # two roles can have the same tables, but not the same row
        digest.update(json.dumps(mdp.source if mdp.source.observes else mdp.source[:-1]).encode())
    for table in mdp.transitions, mdp.rewards, mdp.probabilities, mdp.legal_counts, policy:
        if table is not None:
            digest.update(np.ascontiguousarray(table).data)
    return digest.hexdigest()
