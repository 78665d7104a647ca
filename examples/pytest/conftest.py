import subprocess
from collections.abc import Callable

import pytest


@pytest.fixture
def latchkey() -> Callable[..., str]:
    """Runs the command and returns its answer. Why it failed shows in the test's report."""

    def run(*args: str, stdin: str = "") -> str:
        return subprocess.check_output(
            ["latchkey", *args], input=stdin, text=True
        ).strip()

    return run
