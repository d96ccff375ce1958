"""`iggp mdp`: build tabular MDPs, analyse them, and measure how fast they are learned."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from iggp.cli.console import print_table, progress_bar
from iggp.cli.options import GAME_HELP, Jobs, Seed
from iggp.mdp.registry import DEFAULT_BLIND_OPPONENT, DEFAULT_BUDGET, DEFAULT_OPPONENT, LEARNERS, OPPONENTS

app = typer.Typer(
    help="Build tabular MDPs in BRIDGE's format, analyse them, and learn them.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

_OF_DIFFICULTY = "effective_horizon", "k_min", "epw", "sample_complexity"
_DEFAULT_RUNS = ", ".join(f"{learner.runs} for {name}" for name, learner in LEARNERS.items())

Files = Annotated[list[Path], typer.Argument(metavar="FILE.npz")]
Horizon = Annotated[int | None, Option("--horizon", min=1, metavar="T", help="The most steps in an episode.")]
Sticky = Annotated[
    float | None, Option("--sticky", metavar="P", help="The chance that the last move repeats.")
]
Policy = Annotated[Path | None, Option("--policy", metavar="FILE.npy", help="An exploration policy.")]
MaxK = Annotated[
    int | None, Option("--max-k", min=1, help="The longest lookahead.", show_default="A^k <= 1000")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results that differ.")]
Json = Annotated[bool, Option("--json", help="Print JSON: an object for one result, or else a list.")]


@app.command()
def build(
    out: Annotated[Path, Option(metavar="FILE.npz")],
    game: Annotated[str | None, typer.Argument(metavar="GAME", help=GAME_HELP)] = None,
    env: Annotated[
        str | None, Option(metavar="ID", help="Such as MiniGrid-Empty-5x5-v0, freeway_10 or maze_easy_l0_30.")
    ] = None,
    role: Annotated[
        str | None, Option(help="The agent.", show_default="the first that is not named random")
    ] = None,
    opponent: Annotated[
        str | None,
        Option(
            help=f"One of {', '.join(OPPONENTS)}; minimax:random=P; or a player such as mcts:simulations=100.",
            show_default=f"{DEFAULT_OPPONENT}, or with hidden information {DEFAULT_BLIND_OPPONENT}",
        ),
    ] = None,
    seed: Annotated[int, Option(min=0, help="Of the seeded opponent, or of a player.")] = 0,
    start: Annotated[int, Option(min=0, help="Which start state, if the game has several.")] = 0,
    shaped: Annotated[bool, Option("--shaped", help="Pay each change of goal value as it happens.")] = False,
    whole_state: Annotated[
        bool, Option("--whole-state", help="Show the agent what the rules hide from it.")
    ] = False,
    no_chance: Annotated[
        bool, Option("--no-chance", help="Take the role named random for a player.")
    ] = False,
    horizon: Horizon = None,
    consolidate: Annotated[
        str, Option(help="Merge states by observations, rewards or none.")
    ] = "observations",
    max_states: Annotated[int | None, Option(min=1, help="Give up past this many states.")] = None,
    policy: Annotated[
        Path | None, Option(metavar="FILE.npy", help="Also write the exploration policy.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write one role's MDP in a game, or the table of a MiniGrid, Atari or Procgen environment."""
    from iggp.mdp.building import recipes

    recipe = recipes.Recipe(
        game=game,
        env=env,
        role=role,
        opponent=opponent,
        seed=seed,
        start=start,
        shaped=shaped,
        whole_state=whole_state,
        chance=not no_chance,
        horizon=horizon,
        consolidate=consolidate,
        max_states=max_states,
    )
    recipes.check_replaceable(out, policy)
    with progress_bar("states") as progress:
        mdp = recipe.build(progress=progress)
    recipes.write(mdp, out, policy=policy, overwrite=overwrite)
    print(f"{out}: {mdp.num_states:,} states, {mdp.num_actions} actions, horizon {mdp.horizon}")
    if game:
        observes = f", observes {mdp.source.observes}" if mdp.source.observes else ""
        print(f"role {mdp.source.role}, opponent {mdp.source.opponent}, seed {seed}{observes}")


@app.command()
def analyze(
    files: Files,
    horizon: Horizon = None,
    sticky: Sticky = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write the JSON files and the tables here.")
    ] = None,
    as_json: Json = False,
    policy: Policy = None,
    max_k: MaxK = None,
    jobs: Jobs = None,
    overwrite: Overwrite = False,
) -> None:
    """Work out values, k_min, the planning window, occupancies and bounds on the effective horizon."""
    from iggp.mdp import MDPFiles

    mdps = MDPFiles(
        files, horizon=horizon, sticky=sticky, policy=policy, out=out, overwrite=overwrite, workers=jobs
    )
    with progress_bar("analyses") as progress:
        rows = mdps.analyze(max_k=max_k, progress=progress)
    sizes = "num_states_consolidated", "horizon", "num_actions"
    figures = "reward_exploration", "reward_optimal", "effective_horizon", "k_min", "epw"
    _report(rows, [*sizes, *figures], as_json)
    if sticky is not None and not as_json:
        print(f"\nWith sticky actions ({sticky}):")
        shown_sticky = ["num_states", "reward_random", "reward_optimal", "effective_horizon", "k_min", "epw"]
        _print_rows([row["sticky"] for row in rows], shown_sticky)


@app.command()
def learn(
    files: Files,
    learners: Annotated[list[str], Option("--with", help=f"Any of {', '.join(LEARNERS)}; may be repeated.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder, or one that holds analyses.")],
    horizon: Horizon = None,
    sticky: Sticky = None,
    budget: Annotated[
        int, Option(min=1, help="The most steps of one run. BRIDGE's GORP had 100000000.")
    ] = DEFAULT_BUDGET,
    runs: Annotated[
        int | None,
        Option(min=1, help="For each setting. BRIDGE's GORP had 101.", show_default=_DEFAULT_RUNS),
    ] = None,
    seed: Seed = 0,
    max_k: MaxK = None,
    rank_by_best: Annotated[
        bool, Option("--rank-by-best", help="GORP goes by best returns, not means.")
    ] = False,
    discount: Annotated[float, Option(help="What the networks train with.")] = 1.0,
    reward_factor: Annotated[float | None, Option(help="What the networks divide the rewards by.")] = None,
    observe: Annotated[
        str | None,
        Option(
            help="What the networks see: facts, screen or state.", show_default="the first that the MDP has"
        ),
    ] = None,
    policy: Policy = None,
    as_json: Json = False,
    jobs: Jobs = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure the median number of steps that a learner takes to find an optimal policy."""
    from iggp.mdp import Effort, MDPFiles

    effort = Effort(
        budget=budget,
        runs=runs,
        max_k=max_k,
        seed=seed,
        rank_by_best=rank_by_best,
        discount=discount,
        reward_factor=reward_factor,
        observe=observe,
    )
    mdps = MDPFiles(
        files, horizon=horizon, sticky=sticky, policy=policy, out=out, overwrite=overwrite, workers=jobs
    )
    with progress_bar("learners") as progress:
        rows = mdps.learn(learners, effort, progress=progress)
    _report(rows, ["learner", "sample_complexity", "reward", "setting"], as_json)


@app.command()
def policy(
    trained: Annotated[Path, typer.Argument(metavar="TRAINED.npz", help="A policy that learn has kept.")],
    mdp: Annotated[Path, typer.Argument(metavar="FILE.npz", help="The MDP that it is to explore.")],
    out: Annotated[Path, Option(metavar="FILE.npy")],
    horizon: Horizon = None,
    epsilon: Annotated[float, Option(help="The share of moves that are uniformly random instead.")] = 0.0,
) -> None:
    """Turn a trained policy into an exploration policy, for the --policy of analyze and learn."""
    from iggp.mdp import write_exploration_table

    steps, states, actions = write_exploration_table(trained, mdp, out, horizon=horizon, epsilon=epsilon)
    print(f"{out}: {steps} steps, {states - 1:,} states, {actions} actions")


@app.command()
def plot(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where analyze and learn have both written.")],
    out: Annotated[Path | None, Option(metavar="FILE", show_default="DIR/bounds.png")] = None,
) -> None:
    """Plot each bound against the measured sample complexities."""
    from iggp.report.bounds import plot_bounds

    print(plot_bounds(folder, out=out))


def _report(rows: list[dict[str, Any]], columns: list[str], as_json: bool) -> None:
    """Name the MDPs with nothing to learn. Then print all of `rows` as JSON, or a table of their `columns`."""
    from iggp.mdp.runs.outputs import jsonable

    for name in dict.fromkeys(row["mdp_name"] for row in rows if row["all_policies_equal"]):
        print(
            f"{name}: all policies are equally good within the horizon, so there is nothing to learn, "
            "and no figure says how hard the task is.",
            file=sys.stderr if as_json else sys.stdout,
        )
    if as_json:
        print(json.dumps(jsonable(rows[0] if len(rows) == 1 else rows), indent=2))
    else:
        _print_rows(rows, columns)


def _print_rows(rows: list[dict[str, Any]], columns: list[str]) -> None:
    def show(value: object) -> object:
        return f"{value:.7g}" if isinstance(value, float) else "-" if value is None else value

    rows = [row | dict.fromkeys(_OF_DIFFICULTY) if row["all_policies_equal"] else row for row in rows]
    seat = ["role", "opponent", "seed"] if any(row["role"] for row in rows) else []
    columns = ["mdp_name", *seat, *columns]
    print_table(columns, ([show(row[column]) for column in columns] for row in rows))
