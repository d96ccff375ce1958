"""Rebuild BRIDGE's MDPs from the emulators, and list what differs from the published rows.

Usage: python benchmarks/mdp_emulators.py [START OF A NAME...]
"""

import math
import sys

import pandas as pd
from common import reference, timed

from iggp.mdp import Recipe, StickyAnalysis, analyze
from iggp.mdp.runs import outputs
from iggp.runtime.errors import MissingExtraError


def rebuilt_row(name):
    mdp = Recipe(env=name).build()
    plain = outputs.of_analysis(analyze(mdp), with_files=False).rows[outputs.SUMMARY]
    sticky = outputs.of_sticky_analysis(StickyAnalysis(mdp)).rows[outputs.STICKY_SUMMARY]
    return outputs.describe(name, mdp) | plain | {f"sticky_{key}": value for key, value in sticky.items()}


def main():
    published = pd.read_csv(reference() / "bridge/summary_excerpt.csv", index_col=0)
    for name, row in published[published.index.str.startswith(tuple(sys.argv[1:] or [""]))].iterrows():
        try:
            ours, seconds = timed(lambda name=name: rebuilt_row(name))
        except MissingExtraError as error:
            print(f"{name}: {error}")
            continue
        shared = [column for column in row.dropna().index if column in ours]
        differing = [column for column in shared if not math.isclose(ours[column], row[column], rel_tol=1e-7)]
        notes = "".join(f"; {column} {ours[column]:.6g}, not {row[column]:.6g}" for column in differing)
        print(
            f"{name} ({seconds:.0f} s): {len(shared) - len(differing)} of {len(shared)} equal{notes}",
            flush=True,
        )


if __name__ == "__main__":
    main()
