"""The points-to analysis reads graphs, so comments, strings and brackets change none of its answers."""

import pytest
from support import codes, flow, lint, write

FRAMEWORK = """
    from temporalio import activity, workflow

    SERVICES = []

    class Service:
        def __init_subclass__(cls):
            SERVICES.append(cls)

    def build(service: {annotation}):
        {statement}
        @workflow.defn
        class Flow:
            @workflow.run
            async def run(self):
                return await service().run()
        return Flow
"""
SERVICE = """
    import time
    from framework import Service
    from marks import step

    class Billing(Service):
        @step
        async def stamp(self):
            return time.time()

        async def run(self):
            return await self.stamp()
"""


def found(root, files):
    write(root, files)
    return codes(lint(root))


def framework(statement="pass", mark="method.is_step = True", annotation="type[Service]"):
    return {
        "framework.py": FRAMEWORK.format(statement=statement, annotation=annotation),
        "billing.py": SERVICE,
        "marks.py": f"STEPS = []\n\ndef step(method):\n    {mark}\n    return method\n",
    }


@pytest.mark.parametrize(
    ("statement", "mark", "expected"),
    [
        ("workflow.start_activity('step')", "method.is_step = True", []),
        ("activity.defn(service.stamp)", "setattr(method, 'is_step', True)", []),
        ("workflow.execute_local_activity('step')", "STEPS.append(method)", []),
        ("pass  # workflow.start_activity('step')", "method.is_step = 'activity'", ["DET101"]),
        ("workflow.start_child_workflow('activity')", "method.is_step = True", ["DET101"]),
        ("workflow.start_activity('step')", "pass  # This makes no activity.", ["DET101"]),
        ("workflow.start_activity('step')", "method.__doc__ = 'activity'", ["DET101"]),
    ],
)
def test_a_decorator_makes_an_activity_where_it_marks_and_the_framework_runs_activities(
    statement, mark, expected, tmp_path
):
    assert found(tmp_path, framework(statement, mark)) == expected


@pytest.mark.parametrize(
    ("annotation", "statement", "expected"),
    [("'type[Service]'", "pass", ["DET101"]), ("object", "pass  # This takes no type[Service].", [])],
)
def test_a_factory_takes_a_base_by_its_annotation(annotation, statement, expected, tmp_path):
    assert found(tmp_path, framework(statement, annotation=annotation)) == expected


def test_the_sdk_of_a_framework_is_the_one_that_defines_its_workflows(tmp_path):
    def help_with(name, replacements):
        files = framework()
        for old, new in replacements.items():
            files["framework.py"] = files["framework.py"].replace(old, new)
        write(tmp_path / name, files)
        return [each.help for each in lint(tmp_path / name).findings]

    mistral = {"temporalio": "mistralai.workflows", "defn": "define", "workflow.run": "workflow.entrypoint"}
    commented = mistral | {"SERVICES = []": "SERVICES = []  # This wraps temporalio."}
    assert help_with("commented", commented) == help_with("mistral", mistral) != help_with("temporal", {})


MODEL = """
    import time
    from pydantic import BaseModel, ConfigDict, Field, field_validator

    CHECKING = ConfigDict(validate_default=True)

    class Checked(BaseModel):
        model_config = CHECKING

    class Order({bases}):
        {setting}
        note: str = {default}

        @field_validator("note")
        @classmethod
        def stamp(cls, value):
            return f"{{value}} {{time.time()}}"
"""


@pytest.mark.parametrize(
    ("bases", "setting", "default", "expected"),
    [
        ("BaseModel", "# This does not set validate_default=True.", "''", []),
        ("BaseModel", "'validate_default'", "Field('', description='validate_default')", []),
        ("BaseModel", "model_config = ConfigDict(validate_default=False)", "''", []),
        ("BaseModel", "other: str = Field('', validate_default=True)", "''", []),
        ("BaseModel", "pass", "Field('', validate_default=True)", ["DET101"]),
        ("BaseModel", "model_config = {'validate_default': True}", "''", ["DET101"]),
        ("BaseModel", "model_config = CHECKING", "''", ["DET101"]),
        ("BaseModel", "class Config: validate_default = True", "''", ["DET101"]),
        ("BaseModel, validate_default=True", "pass", "''", ["DET101"]),
        ("Checked", "pass", "''", ["DET101"]),
    ],
)
def test_a_default_is_validated_where_the_field_or_the_settings_say_so(bases, setting, default, expected, tmp_path):
    model = MODEL.format(bases=bases, setting=setting, default=default)
    assert found(tmp_path, {"flow.py": flow("return Order().note", model)}) == expected


@pytest.mark.parametrize(
    ("options", "expected"), [("metadata={'note': 'no converter'}", []), ("converter=lambda on: not on", ["DET101"])]
)
def test_only_a_converter_changes_the_flag_that_a_record_is_given(options, expected, tmp_path):
    head = f"""
        import time
        import attrs

        @attrs.define
        class Stamp:
            is_live: bool = attrs.field({options})

            def read(self):
                return time.time() if self.is_live else 0
    """
    assert found(tmp_path, {"flow.py": flow("return Stamp(False).read()", head)}) == expected


BACKOFF = """
    import time

    class Backoff:
        def __init__(self, mode):
            self.mode = mode

        def delay(self):
            if {test}:
                return time.time()
            return 1

    SHARED = Backoff("fixed")
"""


@pytest.mark.parametrize(
    "test", ["self.mode == 'live'", "(  # Why?\n                self.mode == 'live'\n            )"]
)
def test_a_constant_field_rules_out_a_branch_however_the_test_is_laid_out(test, tmp_path):
    assert found(tmp_path, {"flow.py": flow("return Backoff('fixed').delay()", BACKOFF.format(test=test))}) == []


@pytest.mark.parametrize("test", ["self.at is None", "(self.at) is None", "not (self.at)"])
def test_a_field_that_was_given_rules_out_its_fallback_however_the_test_is_laid_out(test, tmp_path):
    head = f"""
        import time
        from dataclasses import dataclass

        @dataclass
        class Event:
            at: object = None

            def when(self):
                return time.time() if {test} else self.at
    """
    assert found(tmp_path, {"flow.py": flow("return Event(workflow.now()).when()", head)}) == []


@pytest.mark.parametrize(
    ("statement", "expected"), [("pass  # backoff.mode = 'live'", []), ("backoff.mode = 'live'", ["DET101"])]
)
def test_only_an_assignment_makes_a_shared_field_vary(statement, expected, tmp_path):
    files = {
        "flow.py": flow("return SHARED.delay()", BACKOFF.format(test="self.mode == 'live'")),
        "tuning.py": f"def tune(backoff):\n    {statement}\n",
    }
    assert found(tmp_path, files) == expected


@pytest.mark.parametrize(("start", "expected"), [("# Worker(client)", []), ("Worker(None)", ["DET305"])])
def test_only_a_file_that_starts_a_worker_sets_up_its_globals(start, expected, tmp_path):
    files = {
        "flow.py": flow(
            "if LIMITS['audit']:\n    await workflow.execute_activity('audit')", "from state import LIMITS"
        ),
        "state.py": "LIMITS = {}\n",
        "script.py": f"""
            import os
            from temporalio.worker import Worker
            from state import LIMITS

            def main():
                LIMITS["audit"] = os.environ["AUDIT"]
                {start}
        """,
    }
    assert found(tmp_path, files) == expected


@pytest.mark.parametrize(
    "files",
    [
        pytest.param(
            {
                "flow.py": flow(
                    "if Limits.AUDIT:\n    await workflow.execute_activity('a')", "from state import Limits"
                ),
                "state.py": "import os\nclass Limits:\n    AUDIT = 0\ndef load(): Limits.AUDIT = os.getenv('A')\n",
            },
            id="class attribute",
        ),
        pytest.param(
            {
                "flow.py": flow("return Offer(ends=arg)", "from offers import Offer"),
                "offers.py": "import pydantic\nfrom kinds import Due\nclass Offer(pydantic.BaseModel): ends: Due\n",
                "kinds.py": "import pydantic\nDue = pydantic.FutureDate\n",
            },
            id="checking type",
        ),
        pytest.param(
            {
                "flow.py": flow(
                    "for each in set(await workflow.execute_activity('list_ids')):\n"
                    "    await workflow.execute_activity('use', each)"
                ),
                "tasks.py": "from temporalio import activity\n@activity.defn\nasync def list_ids() -> list[int]: ...\n",
            },
            id="activity by name",
        ),
    ],
)
def test_a_comment_with_the_words_that_are_searched_for_changes_no_finding(files, tmp_path):
    comment = "# cls.AUDIT = 1, FutureDate, activity.defn, Worker(), workflow.defn, list_ids\n"
    commented = {name: text + comment for name, text in files.items()}
    assert found(tmp_path / "commented", commented) == found(tmp_path / "plain", files)


@pytest.mark.parametrize("bases", ["Store", "  # Why: it is one.\n    Store,\n"])
def test_a_subclass_is_found_however_its_bases_are_laid_out(bases, tmp_path):
    files = {
        "flow.py": flow("store: Store = arg\nreturn store.stamp()", "from stores import Store"),
        "stores.py": "import abc\nclass Store(abc.ABC):\n    @abc.abstractmethod\n    def stamp(self): ...\n",
        "live.py": f"import time\nfrom stores import Store\nclass Live({bases}):\n    stamp = lambda _: time.time()\n",
    }
    assert found(tmp_path, files) == ["DET101"]


CLOCK_HOOK = "import time\ndef stamp():\n    return time.time()\nHOOKS = {}\nLISTED = []\n"
PAUSE = """
import random
class Pause:
    jitter = False
    def seconds(self):
        return random.random() if self.jitter else 1
PAUSE = Pause()
"""


@pytest.mark.parametrize(
    ("head", "use", "plain", "laid_out"),
    [
        (CLOCK_HOOK, "HOOKS['a']()", "HOOKS['a'] = stamp", "HOOKS[\n    'a'\n] = stamp"),
        (CLOCK_HOOK, "LISTED[0]()", "LISTED.append(stamp)", "(\n    LISTED\n    .append (stamp)\n)"),
        (PAUSE, "PAUSE.seconds()", "PAUSE.jitter = True", "PAUSE.jitter, PAUSE.most = True, 3"),
        (PAUSE, "PAUSE.seconds()", "PAUSE.jitter = True", "(PAUSE.jitter) \\\n    = True"),
    ],
)
def test_a_change_of_a_global_is_found_in_any_layout(head, use, plain, laid_out, tmp_path):
    for change in (plain, laid_out):
        write(tmp_path, {"flow.py": flow(f"return {use}", head + change)})
        assert len(codes(lint(tmp_path, use_cache=True))) == len(codes(lint(tmp_path))) == 1


@pytest.mark.parametrize(
    "factory", ["def make (cls):\n    return workflow.defn(cls)", "def make(cls):\n    return (workflow).defn(cls)"]
)
def test_a_factory_is_found_in_any_layout(factory, tmp_path):
    job = "import time\nfrom kit import make\nclass Job:\n    async def run(self):\n        time.time()\nmake(Job)\n"
    assert found(tmp_path, {"kit.py": f"from temporalio import workflow\n{factory}\n", "job.py": job}) == ["DET101"]


def test_an_overload_is_found_under_a_decorator_in_brackets(tmp_path):
    members = """
    @functools.singledispatchmethod
    def show(self, value):
        return value

    @(show.register(int))
    def _(self, value):
        return time.time()
"""
    head = f"import functools, time\nclass Shower:{members}"
    assert found(tmp_path, {"flow.py": flow("return Shower().show(arg)", head)}) == ["DET101"]


def test_a_seed_is_found_with_a_space_before_its_bracket(tmp_path):
    draw = flow("return random.random()", "import random")
    write(tmp_path, {"flow.py": draw, "main.py": "import random as chance\nchance.seed (1)\n"})
    assert lint(tmp_path).findings[0].fix.applicability == "unsafe"
