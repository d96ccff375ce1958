"""What becomes of the games in other dialects.

python benchmarks/dialects.py datasets [NAME...]   # each recorded game's default dataset, scored with its own rules
python benchmarks/dialects.py unrecorded [NAME...] # what `check` says of each file that has no recorded playouts
"""

import csv
import sys
import tempfile
import warnings
from collections import Counter

import common
from ilp_true_rules import failures

import gdl
import iggp

PLAYOUTS = 20


def games(recorded, names):
    folder = common.reference() / "dialects"
    with (folder / "index.csv").open() as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        if (row["status"] == "recorded") == recorded and (not names or row["game"] in names):
            yield row["game"], next((folder / row["game"]).glob("rules.*"))


def solve(path):
    with tempfile.TemporaryDirectory() as folder:
        try:
            total, wrong = failures(iggp.generate(path, folder, workers=1))
        except gdl.Error as error:
            return "error", error.message
    return "wrong" if wrong else "solved", f"{total - len(wrong)} of {total} tasks"


def check(path):
    report = gdl.check(gdl.read_text(path), path.name, playouts=PLAYOUTS)
    for severity, outcome in (("error", "refused"), ("fault", "plays with faults")):
        for finding in report.findings:
            if finding.severity == severity:
                return outcome, (
                    f"line {finding.position.line}: " if finding.position else ""
                ) + finding.message
    return "plays", f"{report.playouts} playouts on the {report.engine}"


def main(what, *names):
    warnings.simplefilter("ignore")
    work = {"datasets": solve, "unrecorded": check}[what]
    outcomes = Counter()
    for name, path in games(work is solve, names):
        (outcome, detail), seconds = common.timed(lambda: work(path))  # noqa: B023
        outcomes[outcome] += 1
        print(f"{name:45} {outcome:18} {seconds:6.1f} s  {detail}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
