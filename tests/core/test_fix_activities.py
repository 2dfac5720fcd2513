from textwrap import dedent

import pytest
from fix_harness import fix
from io_moves import SHAPES, TEMPLATES, program
from support import lint, write

from determinism_lint.fixes.conditions import Doubt

READ = 'return os.environ["REGION"]'


@pytest.mark.parametrize("sdk", TEMPLATES)
@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_is_moved_but_only_by_an_unsafe_fix(shape, sdk, tmp_path):
    top, body, _ = SHAPES[shape]
    write(tmp_path, program(sdk, body, top))
    assert {each.fix.applicability for each in lint(tmp_path).findings if each.fix} == {"unsafe"}
    assert fix(tmp_path, unsafe=True).remaining.findings == ()


def test_temporals_activity_is_written_called_passed_through_and_listed(tmp_path):
    write(tmp_path, program("temporal", "order = requests.get(url).json()\nreturn order", "import requests"))
    (tmp_path / "ruff.toml").write_text("")
    fix(tmp_path, unsafe=True)
    text = (tmp_path / "flow.py").read_text()
    for expected in [
        "from temporalio import activity, workflow\nfrom temporalio.common import RetryPolicy\n",
        "with workflow.unsafe.imports_passed_through():\n    import requests\n",
        "@activity.defn\nasync def fetch_order(url: str) -> Any:\n"
        "    return await asyncio.to_thread(lambda: requests.get(url).json())\n",
        "order = await workflow.execute_activity(\n            fetch_order,\n            url,\n",
        "retry_policy=RetryPolicy(maximum_attempts=1),",
    ]:
        assert expected in text
    worker = (tmp_path / "flow_worker.py").read_text()
    assert "import Flow, fetch_order\n" in worker and "workflows=[Flow], activities=[fetch_order]" in worker


@pytest.mark.parametrize(
    ("before", "after"),
    [("[a]", "[a, flow.read_region]"), ("[]", "[flow.read_region]"), ("a", "[*a, flow.read_region]")],
)
def test_the_activity_joins_those_that_a_worker_has(before, after, tmp_path):
    worker = "import flow\nfrom temporalio.worker import Worker\na = 1\nWorker(workflows=[flow.Flow], activities={})\n"
    write(tmp_path, program("temporal", READ, "import os") | {"flow_worker.py": worker.format(before)})
    fix(tmp_path, unsafe=True)
    assert (tmp_path / "flow_worker.py").read_text() == worker.format(after)


def test_nothing_moves_unless_the_worker_can_be_written_too(tmp_path):
    write(tmp_path, program("temporal", READ, "import os"))
    assert fix(tmp_path, "flow.py", unsafe=True).changes == ()


def test_two_activities_never_get_one_name(tmp_path):
    write(tmp_path, program("mistral", READ, "import os") | program("mistral", READ, "import os", name="other"))
    fix(tmp_path, unsafe=True)
    assert "def read_region(" in (tmp_path / "flow.py").read_text()
    assert "def read_region_2(" in (tmp_path / "other.py").read_text()


def test_the_help_shows_this_codes_activity_and_the_gate(tmp_path):
    write(tmp_path, program("mistral", "page = requests.get(url).text\nreturn page", "import requests"))
    (finding,) = lint(tmp_path).findings
    assert dedent(finding.help.split("\n\n", 1)[1].partition("\n\nOpen runs")[0]) == dedent("""\
        @activity(start_to_close_timeout=timedelta(minutes=5), retry_policy_max_attempts=1)
        async def fetch_page(url: str) -> str:
            return await asyncio.to_thread(lambda: requests.get(url).text)

        page = await fetch_page(url)""")
    assert 'if temporalio.workflow.patched("fetch_page"):' in finding.help


def test_for_a_secret_the_advice_is_to_move_its_use(tmp_path):
    write(tmp_path, program("mistral", 'value = os.environ["STRIPE_API_KEY"]\nreturn value', "import os"))
    (finding,) = lint(tmp_path).findings
    assert finding.fix is None
    assert finding.message.endswith("move the code that uses this secret to an activity, and read it there")
    assert 'value = os.environ["STRIPE_API_KEY"]\n        ...  # use it here, and return no secret' in finding.help


DECLINED = {
    "old exception": (Doubt.CAUGHT, f"try:\n    {READ}\nexcept KeyError:\n    return ''", {}),
    "suppressed": (Doubt.CAUGHT, f"with contextlib.suppress(KeyError):\n    {READ}", {}),
    "caught by a caller": (
        Doubt.CAUGHT,
        "try:\n    return await self.read()\nexcept LookupError:\n    return ''",
        {"members": f"async def read(self):\n    {READ}\n"},
    ),
    "signal": (Doubt.IN_HANDLER, "pass", {"members": f"@workflow.signal()\nasync def go(self):\n    {READ}\n"}),
    "constructor": (Doubt.CANNOT_AWAIT, "pass", {"members": "def __init__(self):\n    self.a = os.getenv('A')\n"}),
    "generator": (Doubt.CANNOT_AWAIT, "return ','.join(os.environ['A'] for _ in 'ab')", {}),
    "response": (Doubt.NOT_SERIALISABLE, "response = requests.get(url)\nreturn response.text", {}),
    "bytes": (Doubt.NOT_SERIALISABLE, "with open(url, 'rb') as f:\n    data = f.read()\nreturn str(data)", {}),
    "path as input": (Doubt.NOT_SERIALISABLE, "path = Path(url)\nreturn path.read_text()", {}),
    "whole environment": (Doubt.SECRET, "return str(os.environ)", {}),
    "computed name": (Doubt.SECRET, "return os.environ[url]", {}),
    "secret file": (Doubt.SECRET, "return Path('/run/secrets/db').read_text()", {}),
    "secret as input": (Doubt.SECRET, "token = str(url)\nreturn requests.get(url, auth=token).text", {}),
    "secret from a helper": (
        Doubt.SECRET,
        "return load()",
        {"helpers": "def load() -> str:\n    return os.environ['DB_PASSWORD']\n"},
    ),
    "assignment": (Doubt.NOT_SELF_CONTAINED, "os.environ['A'] = url", {}),
    "block that changes state": (Doubt.NOT_SELF_CONTAINED, "with open(url) as f:\n    self.text = f.read()", {}),
    "block with the api": (Doubt.NOT_SELF_CONTAINED, "with open(url, 'w') as f:\n    f.write(str(workflow.now()))", {}),
    "helper with the api": (
        Doubt.NOT_SELF_CONTAINED,
        "return load()",
        {"helpers": "def load() -> str:\n    return os.environ['A'] + str(workflow.now())\n"},
    ),
    "helper that changes its argument": (
        Doubt.NOT_SELF_CONTAINED,
        "rows: list[str] = []\nload(rows)\nreturn rows[0]",
        {"helpers": "def load(rows):\n    rows.append(os.environ['A'])\n"},
    ),
    "old branch": (Doubt.OLD_BRANCH, f"if temporalio.workflow.patched('a'):\n    return ''\nelse:\n    {READ}", {}),
    "old code after the gate": (Doubt.OLD_BRANCH, f"if temporalio.workflow.patched('a'):\n    return ''\n{READ}", {}),
}


@pytest.mark.parametrize(("doubt", "body", "options"), DECLINED.values(), ids=DECLINED)
def test_a_trap_is_named_and_nothing_moves(doubt, body, options, tmp_path):
    top = "import contextlib, os, requests, temporalio.workflow\nfrom pathlib import Path"
    write(tmp_path, program("mistral", body, top, **options))
    rewrite = fix(tmp_path, unsafe=True)
    assert rewrite.changes == ()
    assert any(doubt.value in each.help for each in rewrite.remaining.findings)
