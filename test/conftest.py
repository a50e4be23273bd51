import shutil
import signal
import sys
from pathlib import Path

import pytest

# For `demo`, which is not installed. Last, so that an installed fspc_ros is the one under test.
sys.path.append(str(Path(__file__).parents[1]))

# A shell's background job starts with SIGINT ignored, and the processes that tests stop with it
# would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def chromium():
    """The path of a browser that the Makefile accepts. On Ubuntu, the last may be only a stub."""
    names = ("chromium", "google-chrome", "chromium-browser")
    found = next(filter(None, map(shutil.which, names)), None)
    return found or pytest.skip(f"needs one of {', '.join(names)}")
