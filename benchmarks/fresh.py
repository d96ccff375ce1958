"""The generator of fresh games, and its suite. Each part keeps its work under OUT, and resumes.

python benchmarks/fresh.py OUT games [N]   make N games a level (200) on new seeds; check, compare and describe them
python benchmarks/fresh.py OUT suite       make the suite's dataset, audit it, and score the true rules
python benchmarks/fresh.py OUT fairness    whether each training split refutes each mutant that is wrong
python benchmarks/fresh.py OUT learners    the baselines and the built-in learner on the suite
python benchmarks/fresh.py OUT more        the built-in learner on level 5, with ten times the episodes
python benchmarks/fresh.py OUT popper      Popper, from IGGP_POPPER, on the first game of each level
"""

import hashlib
import json
import re
import sys
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from common import timed

import gdl
import iggp
from gdl.engines.circuit.evaluate import pack
from gdl.search.examples import mutant_monitor
from gdl.search.mutants import alterations, deletions
from iggp.catalogue.fresh import playtests
from iggp.catalogue.fresh.making import make
from iggp.catalogue.fresh.names import LEVELS, FreshName, level_of
from iggp.catalogue.fresh.structure import learned_rules, measure
from iggp.dataset.atoms import unflatten

FIRST_SEED = 100_000  # the generator was built on seeds below 3,000
SECONDS = 10
WALKS = 2  # random games in which the two engines are compared
ALTERATIONS = 100  # of each game, drawn with another seed than the sampler's
CHUNK = 50_000  # rows that are evaluated at a time


def journal(path, keys, work):
    """A row from `work` for each key, of which those that are in the file already are not made again."""
    path.parent.mkdir(parents=True, exist_ok=True)
    done = dict(map(json.loads, path.read_text().splitlines())) if path.exists() else {}
    for key in keys:
        if str(key) not in done:
            done[str(key)] = work(key)
            with path.open("a") as file:
                print(json.dumps([str(key), done[str(key)]]), file=file)
    return [done[str(key)] for key in keys]


def digest(value):
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def fingerprint(graph):
    """How many states have each number of moves, of ways in, and each set of goal values. No name has any effect."""
    entries = np.bincount(graph.targets, minlength=len(graph))
    ranks = np.sort(np.sign(graph.goals - 50) * graph.terminal[:, None], axis=1)
    kinds = np.column_stack([np.diff(graph.offsets), entries, ranks])
    return digest([each.tolist() for each in np.unique(kinds, axis=0, return_counts=True)])


def shape(rule):
    """A rule with every name but GDL's keywords replaced by its order of appearance, and its literals sorted."""

    def renamed(text, number):
        return re.sub(r"\??\w+", lambda m: m[0] if m[0] in {*gdl.KEYWORDS, "not"} else number(m[0]), text)

    names = {}
    body = sorted(map(str, rule.body), key=lambda text: renamed(text, lambda name: "?" * (name[0] == "?")))
    return renamed(
        " ".join([rule.head, *body]), lambda n: names.setdefault(n, "?" * (n[0] == "?") + str(len(names)))
    )


def engines_agree(circuit, interpreter):
    random = np.random.default_rng(0)
    for _ in range(WALKS):
        for state, moves in circuit.reasoner.random_walk(circuit.initial, random, 100):
            for target in gdl.COMMON_TARGETS:
                if circuit.derive(target, state, moves) != interpreter.derive(target, state, moves):
                    return False
    return True


def describe(name):
    source, seconds = timed(lambda: iggp.source(str(name)))
    draft, game = make(name), source.load("circuit")
    graph = game.graph()
    return {
        "level": name.level,
        "seconds": seconds,
        "findings": len(gdl.check(source.text, playouts=100).findings),
        "agree": engines_agree(game, source.load("interpreter")),
        "fingerprint": fingerprint(graph),
        "states": len(graph),
        "skill": playtests.skill(graph),
        "rarest": 100 * playtests.play_at_random(draft).rarest / playtests.PLAYOUTS,
        "mechanics": [*draft.mechanics, f"boards/{draft.outline.shape}", f"players/{len(game.roles)}"],
        "shapes": sorted({shape(rule) for rule in learned_rules(game.rules)}),
        **measure(game.rules)._asdict(),
    }


def games(out, count=200):
    iggp.source(str(FreshName(1, FIRST_SEED - 1)))  # loads the kernels
    names = [FreshName(level, FIRST_SEED + index) for index in range(int(count)) for level in LEVELS]
    table = pd.DataFrame(journal(out / "games.jsonl", names, describe))
    print(f"{len(table)} games in {table.seconds.sum():.0f} CPU s, the slowest in {table.seconds.max():.1f}")
    print(f"{(table.findings == 0).sum()} pass check, and the engines agree on {table.agree.sum()}")
    print(f"{(~table.fingerprint.duplicated(keep=False)).sum()} differ in behaviour from all the others")
    shapes = table.shapes.explode()
    print(f"{shapes.nunique()} shapes of rule, and {table.shapes.map(tuple).nunique()} sets of them")
    levels = table.groupby("level")
    measures = ["literals", "depth", "negation", "recursive", "counting", "rarest", "states", "skill"]
    print(levels[measures].agg(["min", "median", "max"]).T.to_string())
    print(
        levels.seconds.mean().round(2).to_dict(), shapes.groupby(table.level[shapes.index].values).nunique()
    )
    used = table.explode("mechanics", ignore_index=True)
    print(pd.crosstab(used.mechanics, used.level).to_string())


def suite_dataset(out):
    return iggp.generate(iggp.suite("fresh"), out / "dataset", workers=1)


def suite(out):
    dataset = suite_dataset(out)

    def verdicts(name):
        source = dataset.source(name)
        program, game = iggp.parse_program(source.text, language="gdl"), source.load()
        scores = (
            iggp.score(program, dataset.path(name, each, "test"), game=game) for each in gdl.COMMON_TARGETS
        )
        return [f"{'solved' if score.solved else 'unsolved'} and {score.verdict.outcome}" for score in scores]

    print(iggp.audit(dataset.folder, workers=1).totals)
    print(Counter(each for row in journal(out / "true.jsonl", dataset.games, verdicts) for each in row))


def refuted(monitor, holds, moves):
    """How many rows refute each pair of a mutant and a target, if any do. Without moves, the rows are states."""
    counts = np.zeros(len(monitor), np.int64)
    for first in range(0, len(holds), CHUNK):
        rows = slice(first, first + CHUNK)
        counts += monitor.table(holds[rows], None if moves is None else moves[rows]).sum(axis=0)
    pairs = zip(monitor.pairs, counts[len(monitor.sentences) :].tolist(), strict=True)
    return {pair: count for pair, count in pairs if count and (pair[1] == gdl.NEXT) == (moves is not None)}


def training_rows(task, game):
    propnet = game.reasoner.propnet()
    columns = {unflatten(fact): column for column, fact in enumerate(task.facts)}
    given = np.pad(task.to_numpy()[0], ((0, 0), (0, 1)))[
        :, [columns.get(atom, -1) for atom in propnet.inputs]
    ]
    facts, *made = np.split(given, len(propnet.facts) + propnet.role_starts[:-1], axis=1)
    moves = np.stack([each.argmax(axis=1) for each in made], axis=1).astype(np.int32)
    return pack(np.ascontiguousarray(facts)), moves if made[0].any() else None


def fairness(out):
    dataset = suite_dataset(out)
    mutant_monitor.BUDGET = float("inf")  # so that no mutant is left out for its size

    def wrong_mutants(name):
        """Each mutant that changes a target somewhere. If train misses it, `missed` counts the places."""
        game = dataset.source(name).load()
        deleted = deletions(game.rulebook)
        altered = alterations(game.rulebook, ALTERATIONS, np.random.default_rng(1234))
        monitor, caught = mutant_monitor.MutantMonitor(game, [], deleted + altered), {}
        for target, symbol in gdl.COMMON_TARGETS.items():
            rows = training_rows(dataset.read(name, target, "train"), game)
            caught |= {pair: 0 for pair in refuted(monitor, *rows) if pair[1] == symbol}
        left = list(dict.fromkeys(pair[0] for pair in monitor.pairs if pair not in caught))
        monitor, graph = mutant_monitor.MutantMonitor(game, [], left), game.graph()
        states, sources = pack(graph.features()), np.repeat(np.arange(len(graph)), np.diff(graph.offsets))
        wrong = refuted(monitor, states, None) | refuted(monitor, states[sources], graph.moves)
        return [
            {"game": name, "target": target[0], "deletion": mutant in deleted, "missed": count}
            for (mutant, target), count in (wrong | caught).items()
        ]

    rows = journal(out / "fairness.jsonl", dataset.games, wrong_mutants)
    table = pd.DataFrame([each for row in rows for each in row])
    for kind, part in (
        ("all", table),
        ("deletions", table[table.deletion]),
        ("others", table[~table.deletion]),
    ):
        fair = part.groupby(["game", "target"]).missed.max() == 0
        print(
            f"{kind}: {(part.missed == 0).sum()} of {len(part)} refuted; {fair.sum()} of {len(fair)} tasks are fair"
        )
        print("  by level:", fair.groupby(lambda task: level_of(task[0])).sum().to_dict())
        print(
            "  quartiles of the places that refute a missed one:",
            np.percentile(part.missed[part.missed > 0], [25, 50, 75]),
        )


def by_level(table):
    table = table.assign(level=table.game.map(level_of), verified=table.verified.eq(True))
    table["solved"] = table.solved.eq(True)
    print(table.groupby(["learner", "level"])[["solved", "verified", "balanced_accuracy"]].mean().round(3))
    print(table.pivot_table("verified", ["learner", "level"], "target", "sum"), len(table), "jobs")


def learners(out, workers=1):
    folder, plan = suite_dataset(out).folder, iggp.Plan(timeout=SECONDS)
    by_level(iggp.evaluate(folder, ["builtin", "baselines"], out / "run", plan, workers=int(workers)))


def more(out, workers=1):
    dataset = iggp.generate(iggp.suite("fresh")[-20:], out / "more", episodes=1000, workers=1)
    plan = iggp.Plan(timeout=SECONDS)
    by_level(iggp.evaluate(dataset.folder, "builtin", out / "more-run", plan, workers=int(workers)))


def popper(out):
    plan = iggp.Plan(timeout=SECONDS, games="fresh_*_1")
    by_level(iggp.evaluate(suite_dataset(out).folder, "popper", out / "popper-run", plan, workers=1))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {each.__name__: each for each in (games, suite, fairness, learners, more, popper)}
    if len(sys.argv) < 3 or sys.argv[2] not in parts:
        sys.exit(__doc__)
    parts[sys.argv[2]](Path(sys.argv[1]), *sys.argv[3:])
