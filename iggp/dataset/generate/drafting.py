"""Making one game's files: from its rules, or else from its recorded matches alone."""

import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gdl import Engine, Game, GameWarning, Rulebook, Term
from iggp.catalogue import lookup
from iggp.catalogue.lookup import Source
from iggp.dataset.audit.auditing import degeneracy
from iggp.dataset.formats import dat
from iggp.dataset.formats.manifest import NO_ENGINE, Record, checksum
from iggp.dataset.generate.labelling import label, label_observed
from iggp.dataset.generate.matches.dealing import deal_matches
from iggp.dataset.generate.matches.observing import Observations
from iggp.dataset.generate.renaming import Renaming
from iggp.dataset.generate.samplers import SAMPLERS
from iggp.dataset.generate.sampling import Dealt, Settings
from iggp.dataset.layout import SPLITS, TaskFile, task_paths, types_path
from iggp.dataset.task import Task
from iggp.dataset.typing.hiding import without_relations
from iggp.dataset.typing.inference import infer_types, static_relations, types_of_atoms
from iggp.dataset.typing.signature import Signature
from iggp.dataset.typing.typ import format_types, parse_types
from iggp.play.records.files import match_line
from iggp.play.records.record import MatchRecord
from iggp.runtime import files

if TYPE_CHECKING:
    from iggp.play.registry import PlayerSpec


class GameJob(NamedTuple):
    """One game to make."""

    source: Source
    settings: Settings
    engine: Engine
    matches: Sequence[MatchRecord] = ()
    """Where its examples come from, if not from a sampler."""
    has_rules: bool = True
    """If not, the source has only a name, and perhaps types."""
    player: "PlayerSpec | None" = None
    """Who plays its episodes, if they are not random."""
    drafts: Path = Path()
    """The folder to write its files to."""

    @property
    def origin(self) -> dict[str, Any]:
        """The part of its record that is known beforehand."""
        inputs = lookup.dataset_files(self.source)
        if self.matches:
            inputs["matches"] = checksum([files.checksum(match_line(record)) for record in self.matches])
        settings = replace(self.settings, hide_statics=self.hidden).recorded()
        return {"settings": settings, "inputs": checksum(inputs), "version": version("iggp")}

    @property
    def hidden(self) -> list[str]:
        """The static relations to leave out, under the names that the dataset would give them."""
        if self.settings.rename and self.settings.hide_statics:
            return sorted(map(self.renaming().name, self.settings.hide_statics))
        return self.settings.hide_statics

    def renaming(self, family: str | None = None) -> Renaming:
        """Return the new names of the game's rules and types. `family` is as for `Renaming`."""
        source = replace(self.source, text=self.source.rulebook().kif) if self.has_rules else self.source
        return Renaming(source, self.settings.seed, family)

    def key(self, record: Record) -> dict[str, str] | None:
        """Return the old name of each new one in the game that has this record, or None if they cannot be told."""
        if not self.has_rules:
            Observations(self.matches, (renaming := self.renaming()).name)
            return renaming.key
        for renaming in map(self.renaming, (None, self.source.name)):  # each size once had names of its own
            if files.checksum(renaming.source.text) in record.checksums.values():
                return renaming.key
        return None


def draft(job: GameJob) -> Record:
    """Choose one game's examples, write all its files to the draft folder, and return its record."""
    return _from_rules(job) if job.has_rules else _from_matches_alone(job)


def _from_rules(job: GameJob) -> Record:
    settings, rulebook = job.settings, job.source.rulebook()
    source = replace(job.source, text=rulebook.kif)
    if source.text != job.source.text:  # line numbers must be those of the rules as they are stored
        rulebook, given = source.rulebook(), rulebook
        rulebook.warnings = given.warnings
    types, types_text = _types(source, rulebook, settings.hide_statics)
    listed = [each for each in static_relations(rulebook) if each[0].lower() not in settings.hide_statics]
    for target in rulebook.targets:
        types.check(target, listed)
    game = Game(rulebook, engine=job.engine, chance=settings.chance)
    if job.matches:
        dealt = deal_matches(game, job.matches, settings)
    else:
        random, played = np.random.default_rng(settings.seed), []
        if job.player is not None:
            from iggp.dataset.generate.playing import play_with

            played = [play_with(game, job.player, settings, random)]
        dealt = SAMPLERS[settings.sampler](game, settings, random, *played)
    if settings.rename:
        source, game, dealt = _renamed(job, dealt)
        types, types_text = _types(source, game.rulebook, job.hidden)
    texts = lookup.dataset_files(replace(source, types=types_text))
    return _write(job, label(game, types, dealt.sample, job.hidden), dealt, texts, game.engine)


def _from_matches_alone(job: GameJob) -> Record:
    renaming = job.renaming() if job.settings.rename else None
    observed = Observations(job.matches, renaming.name if renaming else str)
    source, atoms = renaming.source if renaming else job.source, observed.atoms()
    if source.types is None:
        types = types_of_atoms(atoms, source.name)
    else:
        spellings = {term.name.lower(): term.name for atom in atoms for term in atom.walk()}
        given = parse_types(source.types, source.types_origin)
        types = given.rename(lambda name: spellings.get(name.lower(), name))
    types = without_relations(types, job.hidden)
    dealt = observed.deal(observed.labelled, job.settings)
    texts = {types_path(source.name).as_posix(): format_types(types)}
    return _write(job, label_observed(observed, types, job.hidden), dealt, texts, NO_ENGINE)


def _renamed(job: GameJob, dealt: Dealt) -> tuple[Source, Game, Dealt]:
    """The game and its examples under meaningless names."""
    renaming = job.renaming()
    sample = renaming.sample(dealt.sample)
    unfired = dealt.unfired and [each | {"rule": renaming.text(each["rule"])} for each in dealt.unfired]
    with warnings.catch_warnings(action="ignore", category=GameWarning):  # the game has given them once
        game = renaming.source.load(job.engine)
    return renaming.source, game, dealt._replace(sample=sample, unfired=unfired)


def _write(
    job: GameJob, tasks: Iterable[tuple[str, Task]], dealt: Dealt, texts: Mapping[str, str], engine: str
) -> Record:
    """Write the splits of each target's task, and the other files' `texts`, and return the game's record."""
    name, gaps, examples = job.source.name, list(dealt.gaps), {}
    for target, task in tasks:
        parts = {split: task.take(chosen) for split, chosen in dealt.splits[target].items()}
        examples[target] = {split: len(part) for split, part in parts.items()}
        for split, part in parts.items():
            dat.write(part, job.drafts / TaskFile(name, target, split).path)
        if parts["train"] and parts["test"] and (fault := degeneracy(parts["train"], parts["test"])):
            gaps.append(f"{target} is degenerate ({fault}), so its score says little about a learner")
    for path, text in texts.items():
        files.write(job.drafts / path, text)
    states = len(dealt.sample.states) if job.matches else sum(examples["goal"].values())
    if empty := [
        f"{target} {split}" for target in examples for split in SPLITS if not examples[target][split]
    ]:
        few = f"the game has only {dealt.reachable:,}" if dealt.reachable else f"play reached only {states:,}"
        cause = "the matches show too little" if job.matches else f"{few} states"
        gaps.append(f"{cause}, which leaves no example for {', '.join(empty)}")
    return Record(
        engine=engine,
        states=states,
        examples=examples,
        checksums={path: files.checksum(job.drafts / path) for path in (*task_paths(name, examples), *texts)},
        unfired=dealt.unfired,
        gaps=gaps,
        **job.origin,
    )


def _types(source: Source, rulebook: Rulebook, hidden: Collection[str]) -> tuple[Signature, str]:
    """A game's types in the letter case of its rules, and their text. They are inferred if it has none."""
    if source.types is None:
        types = without_relations(infer_types(rulebook), hidden)
        return types, format_types(types)
    given = parse_types(source.types, source.types_origin)
    types = without_relations(given.rename(lambda name: rulebook.respell(Term(name)).name), hidden)
    return types, source.types if types == given and not hidden else format_types(types)
