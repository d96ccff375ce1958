"""The child process that runs clingo. Each line in is a request, and each line out its answer, in JSON.

It is run as a script and imports nothing of `gdl`, so that it starts quickly.
"""

import json
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import Any

import clingo

OUT_OF_TIME, OUT_OF_MEMORY, TOO_LARGE = 11, 12, 13  # exit statuses
FRAIL_ROUNDS, MAX_ROUNDS = 20, 50  # of giving up guesses
ASSUMED, BROKEN, IS_FRAIL = range(3)  # the fields of `client.Guess`


def ground(program: str, path: str) -> None:
    """Write the ground program to a file, in clingo's intermediate format."""
    control = clingo.Control(["--warn=none"])
    control.register_backend(clingo.BackendType.Aspif, path, replace=True)
    control.add(program)
    control.ground()
    control.solve()


def solve(program: str) -> list[str]:
    """Return the shown atoms of up to two stable models of an ASP program that differ in them."""
    control = clingo.Control(["--warn=none", "--models=2", "--project=show"])
    control.add(program)
    control.ground()
    models: list[str] = []
    control.solve(on_model=lambda model: models.append(str(model)))
    return models


def induct(
    path: str, guesses: list[tuple[int, int, bool]], goals: list[int], shown: list[int], conflicts: int
) -> list[bool | list[bool]]:
    """In the ground program in a file, give up each guess that can be broken, and then try to satisfy each goal.

    An answer is True if the guesses left are an invariant that excludes the goal. It is the values of the `shown`
    atoms if there is a model, and False if neither is known.
    """
    control = clingo.Control(["--warn=none", f"--solve-limit={conflicts}"])
    control.load_aspif([path])
    with control.backend() as backend:
        some_broken = backend.add_atom()
        for _, broken, _ in guesses:
            backend.add_rule([some_broken], [broken])
    kept = guesses

    def attempt(goal: int, atoms: list[int]) -> bool | list[bool]:
        values: list[bool] = []
        assumed = {guess[ASSUMED] for guess in kept}
        assumptions = [goal, *(atom if atom in assumed else -atom for atom, _, _ in guesses)]
        result = control.solve(assumptions, on_model=lambda model: values.extend(map(model.is_true, atoms)))
        return values if result.satisfiable else bool(result.unsatisfiable)

    rounds = 0
    while (found := attempt(some_broken, [guess[BROKEN] for guess in kept])) is not True:
        rounds += 1
        gives_up = found is False or rounds >= FRAIL_ROUNDS
        values = zip(kept, found or [False] * len(kept), strict=True)
        left = [guess for guess, is_broken in values if not (is_broken or (gives_up and guess[IS_FRAIL]))]
        if len(left) == len(kept) or rounds > MAX_ROUNDS:
            break
        kept = left
    answers = (attempt(goal, shown) for goal in goals)
    return [found is True if answer is True else answer for answer in answers]


def watch(running: list[dict[str, Any]], parent: int) -> None:
    """End the process when the running request passes a limit, or when nobody waits for it any more."""
    while os.getppid() == parent:
        time.sleep(0.05)
        for request in running[:]:
            spent = time.process_time() - request["started"]
            if spent > request["seconds"]:
                os._exit(OUT_OF_TIME)
            if spent > 0.1 and _memory() > request["memory"]:
                os._exit(OUT_OF_MEMORY)
            with suppress(FileNotFoundError):  # not yet written, or already read and removed
                if request["path"] and os.stat(request["path"]).st_size > request["size"]:  # noqa: PTH116
                    os._exit(TOO_LARGE)
    os._exit(0)


def _memory() -> int:
    import psutil

    return psutil.Process().memory_info().rss


def main() -> None:
    """Answer each request on the standard input, until it is closed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    running: list[dict[str, Any]] = []
    threading.Thread(target=watch, args=(running, os.getppid()), daemon=True).start()
    for line in sys.stdin:
        request = json.loads(line) | {"started": time.process_time()}
        running.append(request)
        answer: list[Any] = []
        if request["path"]:
            ground(request["program"], request["path"])
        elif "question" in request:
            answer = induct(request["program"], **request["question"])
        else:
            answer = solve(request["program"])
        running.clear()
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
