"""`iggp study`: repeat a published experiment, on its own environments or on any game."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated, Any

from typer import BadParameter, Option, Typer

from iggp.cli.console import print_table, progress_bar
from iggp.cli.options import Jobs, Scheduler, Seed

if TYPE_CHECKING:
    from iggp.studies.game_setup import GameSetup

app = Typer(
    help="Repeat a study. Each writes tables, figures and claims.csv, and resumes if it is run again.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@dataclass(frozen=True)
class CommonOptions:
    """The options that every study's command takes."""

    out: Annotated[Path, Option(metavar="DIR", help="A new folder, or that of a run to resume.")]
    seed: Seed = 0
    full: Annotated[bool, Option("--full", help="Run at the size of the study's source.")] = False
    game: Annotated[
        str | None, Option("--game", metavar="GAME", help="A path, a built-in name or published/NAME.")
    ] = None
    role: Annotated[str | None, Option(help="The role that learns in GAME.", show_default="the first")] = None
    opponent: Annotated[
        str | None, Option(help="How the others play, as in `iggp mdp build`.", show_default="random")
    ] = None
    overwrite: Annotated[
        bool, Option("--overwrite", help="Delete an earlier study's own files in DIR, and start again.")
    ] = False
    jobs: Jobs = None
    scheduler: Scheduler = None

    def setup(self) -> "GameSetup | None":
        """Return the game to study, with its role and opponent, or None if no game is named."""
        from iggp.studies.game_setup import GameSetup

        if not self.game and (self.role or self.opponent):
            raise BadParameter("--role and --opponent need --game")
        return GameSetup.of(self.game, self.role, self.opponent) if self.game else None

    def size(self, study: ModuleType, **counts: int | None) -> Any:
        """Return a study's default or full size, with those of the counts that were given."""
        from iggp.studies.runs import default_size

        given = {name: count for name, count in counts.items() if count is not None}
        size = (
            study.FULL if self.full else default_size(self.out, study.DEFAULT, {"overwrite": self.overwrite})
        )
        return size._replace(**given)

    def run(self, study: ModuleType, size: Any, unit: str, **own: Any) -> None:
        """Run a study with its `own` arguments, under a bar that counts each `unit`, and print its claims."""
        options = {"overwrite": self.overwrite, "workers": self.jobs, "scheduler": self.scheduler}
        with progress_bar(unit) as progress:
            results = study.run(self.out, size, seed=self.seed, progress=progress, **options, **own)
        for claim in results.claims:
            ours = claim.ours.replace("; ", ";\n" + " " * len("    ours:   "))
            print(f"[{claim.verdict}] {claim.claim}\n    source: {claim.source}\n    ours:   {ours}")
        print(f"The tables and figures are in {self.out}")


def _study_command(function: Callable[..., None]) -> Callable[..., None]:
    """Add a command whose options are the common ones, which it gets as its first argument, and its own."""
    common = inspect.signature(CommonOptions).parameters
    _, *own = inspect.signature(function).parameters.values()

    @wraps(function)
    def command(**values: Any) -> None:
        function(CommonOptions(**{name: values.pop(name) for name in common}), **values)

    command.__dict__["__signature__"] = inspect.Signature([*common.values(), *own])  # which typer reads
    return app.command()(command)


@_study_command
def preferences(
    common: CommonOptions,
    model: Annotated[
        str | None,
        Option(
            help="What labels the pairs: regret, regret-shortcut or partial-return.", show_default="regret"
        ),
    ] = None,
    pairs: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Learn from your own labelled pairs instead.")
    ] = None,
    prior: Annotated[
        float | None,
        Option(metavar="SD", help="With --pairs: how far g is expected to lie from 0.", show_default="0.5"),
    ] = None,
) -> None:
    """Learn advantage from preferences, and mistake it for reward."""
    from iggp.studies import preferences as study

    if pairs and (common.full or model):
        raise BadParameter("--full and --model do not apply to --pairs, which come with their labels")
    if prior is not None and not pairs:
        raise BadParameter("--prior needs --pairs")
    setup = common.setup()
    if not pairs:
        common.run(study, study.FULL if common.full else None, "trials", game=setup, model=model or "regret")
        return
    prior = study.PRIOR if prior is None else prior
    results = study.learn_from(
        pairs, common.out, seed=common.seed, game=setup, prior=prior, overwrite=common.overwrite
    )
    summary = results.tables["summary"]
    values = summary["value"].round(3).map("{:.9g}".format).replace("nan", "undefined")
    print_table(["measure", "value"], zip(summary["measure"], values, strict=True))
    print(f"The learned table is {common.out / 'table.csv'}")


def _count(help: str, least: int = 1) -> Any:
    """An option that overrides one number of a study's size."""
    return Option(min=least, metavar="N", help=help, show_default=False)


def _numbers(text: str) -> list[float]:
    try:
        return [float(number) for number in text.split(",")]
    except ValueError:
        raise BadParameter(f"{text!r} is not a list of numbers, such as 100,50,0") from None


@_study_command
def reward_access(
    common: CommonOptions,
    task: Annotated[
        list[str] | None,
        Option(
            metavar="N,N,...",
            help="What one task of GAME pays for each goal value, lowest first. Give it once for each task.",
            show_default="the permutations",
        ),
    ] = None,
    seeds: Annotated[
        int | None, _count("Seeds for each approach, on the grid and slider or on GAME.")
    ] = None,
    game_episodes: Annotated[int | None, _count("Episodes of GAME for each seed.")] = None,
    cheetah_episodes: Annotated[int | None, _count("Also run HalfCheetah, at 1,000 steps each.", 0)] = None,
    cheetah_seeds: Annotated[int | None, _count("Seeds for HalfCheetah. A verdict takes five.")] = None,
) -> None:
    """Meet a new reward function in each episode, and read or query it."""
    from iggp.studies import reward_access as study

    if (cheetah_episodes or cheetah_seeds) if common.game else game_episodes:
        raise BadParameter("--game-episodes goes with --game, and the --cheetah options without it")
    episodes = {"game_episodes": game_episodes, "cheetah_episodes": cheetah_episodes}
    size = common.size(study, seeds=seeds, game_seeds=seeds, cheetah_seeds=cheetah_seeds, **episodes)
    if cheetah_seeds and not size.cheetah_episodes:
        raise BadParameter("--cheetah-seeds needs --cheetah-episodes or --full")
    common.run(study, size, "trials", game=common.setup(), tasks=[_numbers(text) for text in task or ()])


@_study_command
def batch(
    common: CommonOptions,
    env: Annotated[str | None, Option(metavar="ID", help="Study this Gymnasium environment.")] = None,
    dataset: Annotated[
        Path | None, Option(metavar="DIR", help="Take GAME, and its batch, from this IGGP dataset.")
    ] = None,
    split: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A split of the dataset. It may be repeated.", show_default="train"),
    ] = None,
    seeds: Annotated[int | None, _count("Seeds for each regime. A verdict takes five.")] = None,
    steps: Annotated[int | None, _count("Transitions in each batch.")] = None,
    updates: Annotated[int | None, _count("Updates of each learner.")] = None,
) -> None:
    """Learn from a fixed batch, with and without keeping to it. By default, on tictactoe and Pendulum-v1."""
    from iggp.studies import batch as study

    if dataset and (common.opponent or not common.game):
        raise BadParameter("--dataset needs --game, and has random opponents")
    if split and not dataset:
        raise BadParameter("--split needs --dataset")
    splits, game = split or ["train"], common.game
    chosen = study.Recording(dataset, game, common.role, splits) if dataset and game else common.setup()
    size = common.size(study, seeds=seeds, steps=steps, updates=updates)
    common.run(study, size._replace(max_env_seeds=None) if seeds else size, "batches", game=chosen, env=env)


@_study_command
def learned_game(
    common: CommonOptions,
    programs: Annotated[
        list[Path] | None,
        Option("--program", metavar="FILE", help="Plan in your own programs for GAME. May be repeated."),
    ] = None,
    trials: Annotated[int | None, _count("Datasets of each size and sampler.")] = None,
    mutants: Annotated[int | None, _count("The most mutants of one game's rules.", 0)] = None,
) -> None:
    """Assemble learned programs into a game, plan in it, and play that plan in the true game."""
    from iggp.studies import learned_game as study

    size = common.size(study, trials=trials, mutants=mutants)
    common.run(study, size, "models", game=common.setup(), programs=programs or ())


@_study_command
def horizon(
    common: CommonOptions,
    suite: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A suite of games to study. It may be repeated.", show_default="builtin"),
    ] = None,
    fresh_games: Annotated[int | None, _count("Fresh games to add.", 0)] = None,
    opponent_games: Annotated[
        int | None, _count("Games whose opponent goes from minimax to random.", 0)
    ] = None,
    neural_games: Annotated[int | None, _count("Games that PPO and DQN learn.", 0)] = None,
    neural_opponent_games: Annotated[
        int | None, _count("Games that they learn against each opponent.", 0)
    ] = None,
) -> None:
    """Test which bound on sample complexity says how hard a game is to learn."""
    from iggp.catalogue import lookup
    from iggp.studies import horizon as study

    if common.opponent:
        raise BadParameter("--opponent does not apply, since this study sets the opponents itself")
    games: list[str | GameSetup] | None = (
        [name for each in suite for name in lookup.suite(each)] if suite else None
    )
    if setup := common.setup():
        games, fresh_games = [setup, *(games or ())], fresh_games or 0
    neural = {"neural_games": neural_games, "neural_opponent_games": neural_opponent_games}
    size = common.size(study, fresh_games=fresh_games, opponent_games=opponent_games, **neural)
    common.run(study, size, "jobs", games=games)
