"""The speed of the MDP analyses, as multiples of 20 NumPy sweeps of value iteration, and how it scales.

Usage: python benchmarks/mdp_speed.py
"""

import subprocess
import sys

import numpy as np
from common import fastest, peak_megabytes, reference, timed

from iggp.mdp import END, MDP, analyze, consolidate, load
from iggp.mdp.agents import gorp
from iggp.mdp.bridge import returns
from iggp.mdp.solving.unrolled import unroll

HORIZON = 20


def yardstick(mdp):
    targets = np.where(mdp.transitions == END, mdp.num_states, mdp.transitions).astype(np.int64)
    rewards, values = mdp.rewards.astype(np.float32), np.zeros(mdp.num_states + 1)
    for _ in range(20):
        values[:-1] = (rewards + values[targets]).max(axis=1)


def full_analysis(mdp):
    analysis = analyze(mdp.replace())
    figures = analysis.k_min, analysis.epw, analysis.effective_horizon_simple, analysis.occupancy
    return figures, returns.moments(unroll(mdp))


def tight_bound(mdp):
    return analyze(mdp.replace()).rollouts(1)


def layered(states):
    """Like the reference's dense timing MDP: 4 actions, a tenth of the moves end, a twentieth pay."""
    rng, widths = np.random.default_rng(0), np.arange(1, states // 2, 10)
    options = np.minimum(3 ** np.arange(HORIZON), widths[:, None])
    sizes = options[np.searchsorted(options.sum(axis=1), states)]
    firsts, layers = np.cumsum(sizes), np.repeat(np.arange(HORIZON), sizes)
    shape = len(layers), 4
    transitions = firsts[layers, None] + rng.integers(np.roll(sizes, -1)[layers, None], size=shape)
    transitions[(rng.random(shape) < 0.1) | (layers == HORIZON - 1)[:, None]] = END
    return MDP(transitions, rng.integers(1, 4, shape) * (rng.random(shape) < 0.05), horizon=HORIZON)


def gorp_rate(mdp, m):
    """Millions of steps a second: as an agent counts them, and less the replayed ones, which are not simulated."""
    unrolled = unroll(mdp)
    plan, seconds = timed(lambda: gorp.run(unrolled, 1, m, False, np.random.default_rng(0)))
    replayed = m * mdp.num_actions * HORIZON * (HORIZON + 1) // 2  # at most
    return plan.steps / seconds / 1e6, (plan.steps - replayed) / seconds / 1e6


def warm_up():
    small = layered(300)
    consolidate(small), full_analysis(small), tight_bound(small), gorp_rate(small, 1)


def compare():
    for name in "sparse", "dense":
        mdp = load(reference() / f"bridge/timing/{name}.npz", HORIZON)
        unit = fastest(lambda mdp=mdp: yardstick(mdp))
        print(f"{name}: the yardstick takes {unit:.3f} s")
        for stage, repeats in (consolidate, 3), (full_analysis, 3), (tight_bound, 1):
            seconds = fastest(lambda mdp=mdp, stage=stage: stage(mdp), repeats)
            print(f"  {stage.__name__}: {seconds:.3f} s, {seconds / unit:.2f} times the yardstick")
        print("  GORP: {:.0f}M steps a second, at least {:.0f}M simulated".format(*gorp_rate(mdp, 50_000)))


def scale(states):
    mdp = layered(states)
    times = [fastest(lambda stage=stage: stage(mdp)) for stage in (yardstick, consolidate, full_analysis)]
    peak = peak_megabytes()
    report = "{:,} states: yardstick {:.3f} s, consolidation {:.3f} s, full analysis {:.3f} s, peak {:.0f} MB"
    print(report.format(mdp.num_states, *times, peak))


if __name__ == "__main__":
    warm_up()
    if len(sys.argv) > 1:
        scale(int(sys.argv[1]))
    else:
        compare()
        for states in "100000", "1000000":
            sys.stdout.flush()
            subprocess.run([sys.executable, __file__, states], check=True)
