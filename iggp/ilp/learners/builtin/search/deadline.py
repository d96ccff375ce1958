"""Limits on the process's CPU time."""

import time
from typing import NamedTuple


class Deadline(NamedTuple):
    """A reading of the process's CPU time, which may be infinite."""

    end: float

    def is_past(self) -> bool:
        """Return whether it has come."""
        return time.process_time() >= self.end

    def share(self, share: float) -> "Deadline":
        """Return the deadline for a `share`, above 0, of the time that is left."""
        now = time.process_time()
        return Deadline(now + share * (self.end - now))
