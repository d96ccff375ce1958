"""Regenerate a suite, and score each game's own rules, as a program, on all of its tasks.

python benchmarks/ilp_true_rules.py [published|builtin]
"""

import sys
import tempfile
import warnings

import common

import iggp


def failures(dataset):
    texts = {game: dataset.source(game).text for game in dataset.games}
    programs = {game: iggp.parse_program(text, game, language="gdl") for game, text in texts.items()}
    tests = [file for file in dataset.files if file.split == "test"]
    scores = {file: iggp.score(programs[file.game], dataset.path(*file), mistakes=0) for file in tests}
    return len(tests), {file: result for file, result in scores.items() if not result.solved}


def main(suite):
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        dataset = iggp.generate(iggp.suite(suite), folder, workers=1)
        (total, wrong), seconds = common.timed(lambda: failures(dataset))
    print(
        f"{suite}: the true rules solve {total - len(wrong)} of {total} tasks, scored in {seconds:.1f} CPU seconds"
    )
    for file, result in wrong.items():
        print(f"  {file.game} {file.target}: {result}")
    return len(wrong)


if __name__ == "__main__":
    sys.exit(bool(main(sys.argv[1] if sys.argv[1:] else "published")))
