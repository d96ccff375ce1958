"""The script that keeps Monty's client, which would hang in any fork of a process that had used it.

It answers each line of JSON with one. A request with `limits` starts a session in a new sandbox, and the others run
their `code` in it. The reply has the `output`, if that is a string, or else an `error`, its `message` and its `line`.
"""

import json
import sys
from contextlib import ExitStack
from datetime import datetime
from typing import Any

_HUNG_SECONDS = 120  # by the clock, after which a sandbox that does not even compute is killed
_MAX_PRINTED = 1 << 20  # bytes, for an answer that gets past the silent `print`
_MAX_MESSAGE = 300  # characters


def main() -> None:
    """Serve requests until the input ends."""
    import pydantic_monty as monty

    policy = monty.OSPolicy(datetime=datetime(2000, 1, 1), sleep="zero", random_start={"seed": 0})
    pool = monty.Monty(
        max_processes=1,
        max_checkouts_per_worker=1,
        execution_clock="cpu" if sys.platform == "linux" else "wall",
        request_timeout=_HUNG_SECONDS,
    )
    with pool, ExitStack() as current:
        for request in map(json.loads, sys.stdin):
            if "limits" in request:
                current.close()
                session = current.enter_context(pool.checkout(limits=request["limits"], os_policy=policy))
            printed = monty.CollectString(_MAX_PRINTED)
            try:
                output = session.feed_run(
                    request["code"], inputs=request.get("inputs"), print_callback=printed
                )
                reply = {"output": output if isinstance(output, str) else ""}
            except monty.MontyError as error:
                reply = _described(error)
            print(json.dumps(reply), flush=True)


def _described(error: Any) -> dict[str, str]:
    frames = error.traceback() if hasattr(error, "traceback") else []
    lines = [frame.source_line for frame in frames if frame.source_line and "_iggp_" not in frame.source_line]
    cause = TimeoutError() if getattr(error, "timed_out", False) else error.exception()
    texts = {"error": type(cause).__name__, "message": str(cause), "line": "".join(lines[-1:]).strip()}
    return {name: text[:_MAX_MESSAGE] for name, text in texts.items()}


if __name__ == "__main__":
    main()
