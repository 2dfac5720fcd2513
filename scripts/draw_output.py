"""Draws the README's picture from a real run on examples/shop: `python scripts/draw_output.py`."""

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
        cwd=ROOT / "examples" / "shop",
        env=os.environ | {"FORCE_COLOR": "1", "NO_COLOR": "", "PYTHONIOENCODING": "utf-8", "COLUMNS": str(_COLUMNS)},
        capture_output=True,
        encoding="utf-8",
    )
    if run.returncode != 1:
        raise SystemExit(f"expected findings in examples/shop, got:\n{run.stdout}{run.stderr}")
    # A section starts with its coloured heading, an entry with its code, and the summary after the last blank line.
    entries, _, summary = run.stdout.rstrip().rpartition("\n\n")
    blocks = []
    for section in re.split(r"\n\n(?=\S*== )", entries):
        heading, first, *others = re.split(r"\n\n(?=\S*DET\d{3})", section)
        blocks += [heading, first, *(["[...]"] if others else [])]
    console = Console(record=True, width=_COLUMNS, file=StringIO())
    console.print(Text("$ determinism-lint", style="bold"))
    console.print(Text.from_ansi("\n\n".join([*blocks, summary])))
    picture = console.export_svg(title="examples/shop", theme=MONOKAI, unique_id="output")
    # Some viewers drop indentation without this.
    picture = picture.replace("<text ", '<text xml:space="preserve" ')
    # Rich links a web font, which the picture should not fetch.
    return re.sub(r"\s*@font-face \{.*?\}", "", picture, flags=re.DOTALL)


if __name__ == "__main__":
    PICTURE.write_text(render(), encoding="utf-8", newline="\n")
