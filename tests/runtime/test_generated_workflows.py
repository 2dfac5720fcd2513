"""Workflows built from parts: what the checker faults the linter has reported, and safe parts are clean for both."""

import textwrap

from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st
from runtime_support import reference_verdict, write_workflow

import determinism_lint

IMPORTS = """\
import asyncio, itertools, os, random, secrets, socket, time, uuid, zlib
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from mistralai.workflows import workflow
WORDS = ["oak", "elm", "ash", "fir", "yew", "box", "bay"]
"""
STATE = "TICKETS = itertools.count()\nLOADED_AT = time.time()\n"
SAFE = [
    "workflow.now().isoformat()",
    "workflow.now().astimezone(UTC).hour",
    "workflow.uuid4()",
    "workflow.random().randint(0, 10**9)",
    "random.Random(7).random()",
    "uuid.uuid5(uuid.NAMESPACE_DNS, 'shop')",
    "sorted(set(WORDS))",
    "len(set(WORDS))",
    "list(dict.fromkeys(WORDS))",
    "datetime.fromtimestamp(1_700_000_000, UTC)",
    "date(2024, 2, 28) + timedelta(days=2)",
    "time.strftime('%Y', time.gmtime(0))",
    "Path('a') / 'b'",
    "os.path.join('a', 'b')",
    "zlib.crc32(b'shop')",
]
HAZARDOUS = [
    "datetime.now(UTC)",
    "date.today()",
    "time.time()",
    "time.monotonic()",
    "uuid.uuid4()",
    "random.random()",
    "secrets.token_hex()",
    "datetime.fromtimestamp(1_700_000_000)",
    "time.sleep(1)",
    "os.getenv('SHOP_REGION')",
    "os.getpid()",
    "socket.gethostname()",
    "Path('prices.txt').exists()",
    "os.listdir('.')",
    "list(set(WORDS))",
    "hash(WORDS[0])",
    "next(TICKETS)",
    "LOADED_AT",
]
# Where a part stands: the code for the helper module, the file's top, the class, and the value in the entry point.
PLACES = {
    "inline": ("", "", "", "{part}"),
    "lambda": ("", "", "", "(lambda: {part})()"),
    "function": ("", "def part{n}():\n    return {part}\n", "", "part{n}()"),
    "task": ("", "async def part{n}():\n    return {part}\n", "", "await asyncio.create_task(part{n}())"),
    "method": ("", "", "def part{n}(self):\n    return {part}\n", "self.part{n}()"),
    "property": ("", "", "@property\ndef part{n}(self):\n    return {part}\n", "self.part{n}"),
    "other file": ("def part{n}():\n    return {part}\n", "import helpers\n", "", "helpers.part{n}()"),
    "constructor": (
        "",
        "class Part{n}:\n    def __init__(self):\n        self.value = {part}\n",
        "",
        "Part{n}().value",
    ),
}
USES = [
    "await record(str(value))",
    "await asyncio.sleep(5)\nawait record(str(value))",
    "await asyncio.gather(record(str(value)), workflow.sleep(1))",
    "for attempt in range(2):\n    await record(f'{attempt} {value}')",
]


def statements(parts):
    return st.tuples(st.sampled_from(parts), st.sampled_from(list(PLACES)), st.sampled_from(USES))


def build(folder, chosen):
    helpers, top, members, body = IMPORTS + STATE, IMPORTS + STATE, "", ""
    for n, (part, place, use) in enumerate(chosen):
        in_helpers, at_top, in_class, value = (text.format(n=n, part=part) for text in PLACES[place])
        helpers, top, members = helpers + in_helpers, top + at_top, members + in_class
        body += f"value = {value}\n{use}\n"
    (folder / "helpers.py").write_text(helpers)
    return write_workflow(folder, textwrap.dedent(body), top, members)


def quick(examples):
    return settings(max_examples=examples, deadline=None, database=None, phases=[Phase.generate])


@seed(1)
@quick(4)
@given(st.lists(statements(SAFE), min_size=6, max_size=12))
def test_safe_parts_are_clean_for_both(tmp_path_factory, chosen):
    path = build(tmp_path_factory.mktemp("safe"), chosen)
    assert reference_verdict(path) == "deterministic"
    assert not determinism_lint.check([path]).findings


@seed(1)
@quick(12)
@given(st.lists(statements(SAFE), max_size=3), statements(HAZARDOUS), st.integers(0, 3))
def test_one_hazard_among_safe_parts_is_faulted_by_both(tmp_path_factory, chosen, hazard, position):
    path = build(tmp_path_factory.mktemp("hazard"), [*chosen[:position], hazard, *chosen[position:]])
    assert reference_verdict(path) in ("diverged", "drifted", "effect")
    assert determinism_lint.check([path]).findings
