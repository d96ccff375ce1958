"""Time an oracle's comparisons on fresh games of levels 1 to 3, with the true rules and with one of them left out.

python benchmarks/ilp_oracle.py [GAMES_A_LEVEL]
"""

import statistics
import sys
import warnings
from collections import defaultdict
from functools import partial

import common

import gdl
import iggp


def without_a_rule(game, target):
    rules = list(game.rules)
    rules.remove(next(rule for rule in reversed(rules) if rule.head.symbol == gdl.TARGETS[target]))
    return "\n".join(map(str, rules))


def main(count):
    warnings.simplefilter("ignore")
    iggp.Oracle("nim", "next").compare(iggp.source("nim").text)  # loads the kernels
    seconds = defaultdict(list)
    for level in 1, 2, 3:
        for seed in range(count):
            source = iggp.source(f"fresh:level={level},seed={seed}")
            game, true = source.load(), iggp.parse_program(source.text)
            oracles = [iggp.Oracle(game, target) for target in game.rulebook.targets]
            seconds["first, with exploring"].append(common.timed(partial(oracles[0].compare, true))[1])
            for oracle in oracles:
                for program in true, iggp.parse_program(without_a_rule(game, oracle.target)):
                    verdict, spent = common.timed(partial(oracle.compare, program))
                    seconds[str(verdict.outcome)].append(spent)
    for name, each in seconds.items():
        print(f"{name}: {len(each)} times, median {statistics.median(each):.3f} s, most {max(each):.3f} s")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5)
