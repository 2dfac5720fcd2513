"""Draws the README's picture from a real run on examples/orders: `python scripts/draw_output.py`."""

import os
import re
import subprocess
import sys
from io import StringIO
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

ROOT = Path(__file__).parents[1]
PICTURE = ROOT / "docs" / "output.svg"
_COLUMNS = 120


def render() -> str:
    run = subprocess.run(
        [sys.executable, "-m", "determinism_lint", "--no-cache"],
        cwd=ROOT / "examples" / "orders",
        env=os.environ | {"FORCE_COLOR": "1", "NO_COLOR": "", "PYTHONIOENCODING": "utf-8", "COLUMNS": str(_COLUMNS)},
        capture_output=True,
        encoding="utf-8",
    )
    if run.returncode != 1:
        raise SystemExit(f"expected findings in examples/orders, got:\n{run.stdout}{run.stderr}")
    console = Console(record=True, width=_COLUMNS, file=StringIO())
    console.print(Text("$ determinism-lint", style="bold"))
    console.print(Text.from_ansi(run.stdout.rstrip()))
    picture = console.export_svg(title="examples/orders", theme=MONOKAI, unique_id="output")
    # Some viewers drop indentation without this.
    picture = picture.replace("<text ", '<text xml:space="preserve" ')
    # Rich links a web font, which the picture should not fetch.
    return re.sub(r"\s*@font-face \{.*?\}", "", picture, flags=re.DOTALL)


if __name__ == "__main__":
    PICTURE.write_text(render(), encoding="utf-8", newline="\n")
