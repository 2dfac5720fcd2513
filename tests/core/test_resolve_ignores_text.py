"""The points-to analysis reads graphs, so comments, strings and brackets change none of its answers."""

import pytest
from support import codes, lint, write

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
