"""The time of a stream of messages, which a stray stamp does not move."""

_STEP_SECONDS = 2.0  # A stamp this far from the stream's time, either way, is out of step.
_STRAYS_OF_A_JUMP = 3


class StreamClock:
    """Stamps that are out of step are believed only once several in a row have run on."""

    def __init__(self, stamp: float) -> None:
        self.now = stamp
        self.strays: list[float] = []  # The latest stamps, while they are out of step.

    def tick(self, stamp: float) -> list[float]:
        """Take the next stamp. If that shows a rewind, returns the stamps since the rewind."""
        if abs(stamp - self.now) <= _STEP_SECONDS:
            self.now, self.strays = max(self.now, stamp), []
            return []
        last = self.strays[-1] if self.strays else stamp
        runs_on = last < stamp and not last < self.now < stamp
        self.strays = [*self.strays, stamp] if runs_on else [stamp]
        if len(self.strays) < _STRAYS_OF_A_JUMP:
            return []
        since_rewind = self.strays if stamp < self.now else []
        self.now, self.strays = stamp, []
        return since_rewind
