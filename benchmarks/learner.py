"""The built-in learner's figures. Every run is an `iggp.evaluate` on the test split, kept under OUT, and resumes.

python benchmarks/learner.py OUT unseen        the public games that it was not developed on
python benchmarks/learner.py OUT alone         the same, with no sharing between a game's tasks
python benchmarks/learner.py OUT popper        some of those tasks, with no sharing, beside Popper (see IGGP_POPPER)
python benchmarks/learner.py OUT games         four built-in games, each learned as one GDL file
python benchmarks/learner.py OUT published     the 200 published tasks
python benchmarks/learner.py OUT noise         four published `next` tasks, with 20% noise whose rate is not given
python benchmarks/learner.py OUT fresh         the fresh suite, by level
python benchmarks/learner.py OUT ablations     some development games, with each prior switched off

A further argument is the number of processes. A task has 10 CPU seconds, or 60 in `games`.
"""

import hashlib
import sys
import warnings
from collections import Counter
from functools import partial
from pathlib import Path

import common
import covering

import gdl
import iggp
from iggp.ilp.learners.builtin.options import Prior
from iggp.ilp.scoring.size import needed_literals

SECONDS, GAME_SECONDS, ABLATION_SECONDS = 10, 60, 5
POPPER_TASKS = 20
GAMES = "hex", "connect_four", "queens", "reversi"
NOISY = "coins", "scissors_paper_stone", "buttons_and_lights", "minimal_decay"
NOISE, NOISE_SEEDS = 0.2, 5
ABLATED = *GAMES, "tictactoe", "fresh:level=2,seed=902"
ABLATED_PUBLIC = "quarto", "golden_rectangle", "withConviction", "gomoku_swap2_15x15"
ABLATED_PUBLISHED = ("eight_puzzle",)
TINY = "ggpbase_test"  # the start of the names of the tests of reasoners


def together(name="builtin", **settings):
    return iggp.learner(f"{name}=builtin", **{"share": True, **settings})


def run(dataset, learners, out, workers, **plan):
    return iggp.evaluate(dataset, learners, out, iggp.Plan(**{"timeout": SECONDS, **plan}), workers=workers)


def summarise(title, table):
    for learner, rows in table.groupby("learner", sort=False):
        verified, solved = rows[rows.verified], rows.solved.eq(True).sum()
        accuracy = rows.balanced_accuracy.fillna(0.5).mean()  # a task with no score counts as a guess
        print(
            f"{title}: {learner} is verified on {len(verified)} of {len(rows)} ({len(verified) / len(rows):.1%})",
            f"in {rows.game.nunique()} games, solves {solved}, balanced accuracy {accuracy:.1%},",
            f"{rows.cpu_seconds.sum():.0f} CPU seconds, at most {rows.cpu_seconds.max():.1f};",
            ", ".join(f"{target} {count}" for target, count in sorted(Counter(verified.target).items())),
            f"; {verified.verdict.eq('proved').sum()} proved;",
            f"{rows.groupby('game').verified.all().sum()} whole games",
        )


def summarise_unseen(table):
    whole = table.groupby("game").filter(lambda rows: rows.status.ne("no_data").all())
    summarise("games whose tasks all have examples", whole)
    summarise("the same, less tests of reasoners", whole[~whole.game.str.startswith(TINY)])
    summarise("all games, less tests of reasoners", table[~table.game.str.startswith(TINY)])


def unseen(out, workers):
    summarise_unseen(run(covering.public_dataset(out, ()), together(), out / "run", workers))


def alone(out, workers):
    summarise_unseen(run(covering.public_dataset(out, ()), "builtin", out / "alone", workers))


def popper(out, workers):
    """The tasks are the first in an order that nobody chose. Those of the built-in learner are in `alone` too."""
    dataset = covering.public_dataset(out, ())
    names = [f"{game}_{target}" for game, target in dataset.tasks if not game.startswith(TINY)]
    tasks = sorted(names, key=lambda name: hashlib.sha256(name.encode()).digest())[:POPPER_TASKS]
    for learner, folder in ("builtin", "alone"), ("popper", "popper"):
        table = run(dataset, learner, out / folder, workers, tasks=tasks)
        summarise("sample", table[(table.game + "_" + table.target).isin(tasks)])


def games(out, workers):
    """Each file that `learn_game` writes is checked, and is scored and compared as the program for each task."""
    dataset = iggp.generate(GAMES, out / "built-in", workers=workers)
    for name in dataset.games:
        limits = {"timeout": GAME_SECONDS, "task_timeout": GAME_SECONDS}
        source, seconds = common.timed(partial(iggp.learn_game, dataset, name, **limits))
        (out / f"{name}_learned.gdl").write_text(source.text)
        true_game, program = dataset.source(name).load(), iggp.parse_program(source.text, language="gdl")
        scores = [
            iggp.score(program, dataset.path(name, target, "test"), game=true_game)
            for target in gdl.COMMON_TARGETS
        ]
        roots = [gdl.ROLE, gdl.INIT, *gdl.COMMON_TARGETS.values()]
        ours, theirs = (needed_literals(each.rules, roots) for each in (source.rulebook(), true_game))
        print(
            f"{name}: {seconds:.1f} CPU seconds; {len(gdl.check(source.text).findings)} findings;",
            f"{[str(each.verdict.outcome) if each.solved else 'unsolved' for each in scores]};",
            f"{ours} literals against {theirs}",
        )


def published(out, workers):
    summarise("published", run(common.reference() / "published", together(), out / "published-run", workers))


def noise(out, workers):
    plan = {
        "games": NOISY,
        "targets": "next",
        "noise": [NOISE],
        "seeds": range(NOISE_SEEDS),
        "compare": False,
    }
    table = run(common.reference() / "published", "builtin", out / "noise", workers, **plan)
    table["accuracy"] = (table.tp + table.tn) / table[["tp", "tn", "fp", "fn"]].sum(axis=1)
    print(table.groupby("game")[["balanced_accuracy", "accuracy"]].mean().astype(float).round(3))


def fresh(out, workers):
    dataset = iggp.generate(iggp.suite("fresh"), out / "dataset", workers=workers)
    table = run(dataset, together(), out / "fresh", workers)
    for level, rows in table.groupby("level"):
        summarise(f"level {level}", rows)


def ablations(out, workers):
    """These games were chosen because they need helpers, so the table shows what each prior is for."""
    public = [f"{name}={common.reference() / 'playouts' / name / 'rules.kif'}" for name in ABLATED_PUBLIC]
    known = map(iggp.Dataset(common.reference() / "published").source, ABLATED_PUBLISHED)
    dataset = iggp.generate([*ABLATED, *public, *known], out / "ablated", workers=workers)
    learners = [together("all"), together("alone", share=False)]
    learners += [together(f"no_{prior}", without=str(prior)) for prior in Prior]
    table = run(dataset, learners, out / "ablations", workers, timeout=ABLATION_SECONDS)
    summarise("ablation", table)
    for learner, rows in table[~table.verified].groupby("learner", sort=False):
        print(f"{learner} misses {', '.join(rows.game + ' ' + rows.target)}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    every = unseen, alone, popper, games, published, noise, fresh, ablations
    parts = {each.__name__: each for each in every}
    if len(sys.argv) < 3 or sys.argv[2] not in parts:
        sys.exit(__doc__)
    parts[sys.argv[2]](Path(sys.argv[1]), int(sys.argv[3]) if sys.argv[3:] else 1)
