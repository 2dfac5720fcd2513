"""I/O that an unsafe fix moves to an activity. Each program runs under either SDK, and takes a server's address."""

from textwrap import dedent, indent

TEMPLATES = {
    "temporal": """\
{top}

from temporalio import workflow

{helpers}

@workflow.defn(name="{name}")
class Flow:
{members}
    @workflow.run
    async def run(self, url: str) -> str:
{body}
""",
    "mistral": """\
{top}

from mistralai.workflows import workflow

{helpers}

@workflow.define(name="{name}")
class Flow:
{members}
    @workflow.entrypoint
    async def run(self, url: str) -> str:
{body}
""",
}
WORKER = """\
from temporalio.worker import Worker

from {name} import Flow


def worker(client):
    return Worker(client, task_queue="shop", workflows=[Flow])
"""
FETCHER = "import requests\n\n\ndef status(url: str) -> int:\n    return requests.get(url).status_code\n"

# The top of the file, the body of `run`, and its result where SHOP_REGION is `north` and note.txt and note.json exist.
SHAPES = {
    "setting": ("import os", 'return os.environ["SHOP_REGION"].upper()', "NORTH"),
    "missing_setting": ("import os", 'return str(os.getenv("SHOP_NOTHING"))', "None"),
    "settings_in_text": (
        "import os",
        """return f"{os.getenv('SHOP_REGION', 'a')} {'SHOP_NOTHING' in os.environ}\"""",
        "north False",
    ),
    "file_text": ("from pathlib import Path", 'name = "note.txt"\nreturn Path(name).read_text().strip()', "hello"),
    "file_block": (
        "import json",
        'self.path = "note.json"\nwith open(self.path) as file:\n    note = json.load(file)\nreturn note["a"]',
        "b",
    ),
    "null_in_a_file": ("import json", 'return str(json.load(open("null.json")))', "None"),
    "written_block": (
        "",
        'with open("out.txt", "w") as f:\n    f.write("""a\n  b""")\nwith open("out.txt") as f:\n    return f.read()',
        "a\n          b",
    ),
    "dropped_call": ("import os", 'os.makedirs("made", exist_ok=True)\nreturn str(os.path.isdir("made"))', "True"),
    "request": ("import requests", "wait = 5\nreturn str(requests.get(url, timeout=wait).status_code)", "200"),
    "request_with_a_secret": (
        "import os\n\nimport httpx",
        'return str(httpx.get(url, headers={"a": os.getenv("API_TOKEN", "none")}).is_success)',
        "True",
    ),
    "local_import": ("", "import requests\n\nreturn str(requests.get(url).ok)", "True"),
    "process": ("import subprocess", 'return subprocess.getoutput("echo done")', "done"),
    "helper_call": ("from fetcher import status", "return str(status(url))", "200"),
}


def program(sdk, body, top="", name="flow", members="", helpers=""):
    """The files of a project."""
    text = TEMPLATES[sdk].format(
        name=name,
        top=top,
        helpers=dedent(helpers),
        members=indent(dedent(members), "    "),
        body=indent(dedent(body).strip(), " " * 8),
    )
    worker = {f"{name}_worker.py": WORKER.format(name=name)} if sdk == "temporal" else {}
    return {f"{name}.py": text, "fetcher.py": FETCHER, **worker}
