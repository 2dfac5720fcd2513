"""Tells whether a workflow may already take values from its random stream, which one more draw would shift."""

from determinism_lint.flow.awaited import awaited_gaps
from determinism_lint.flow.program import Program, facts_of
from determinism_lint.resolve.domain.abstract_values import GIVEN, STR, text_of, widened
from determinism_lint.resolve.domain.contexts import Context
from determinism_lint.resolve.domain.facts import LibraryCall
from determinism_lint.resolve.python import names

# Any other part of an SDK that is waited for may start a child or a task with a default id.
_SDK_HELPERS = ("mistralai.workflows.", "mistralai_workflows.", "temporalio.contrib.", "agents.")
_DRAWING_NOTHING = ("sleep", "wait_condition", "execute_workflow", "continue_as_new")


def may_draw(program: Program) -> bool:
    is_workflow = program.workflow.root.title == "a workflow"  # an interceptor shares the stream of any
    return not is_workflow or bool(program.acts("draw") or awaited_gaps(program) or program.gather(_draws_of_sdk))


def _draws_of_sdk(context: Context) -> list[int]:
    found = []
    for _, index, call in facts_of(context, LibraryCall):
        if "starts-child" in context.heap.project.catalog.roles(call.name):
            found += [] if _names_the_child(context, call) else [index]
        elif call.name.startswith(_SDK_HELPERS) and not call.name.endswith(_DRAWING_NOTHING):
            is_command = "command" in context.heap.project.catalog.roles(call.name)
            found += [index] if is_command or _is_waited_for(context, index) else []
    return found


def _names_the_child(context: Context, call: LibraryCall) -> bool:
    given = call.arguments.value(None, "id") or call.arguments.value(None, "execution_id")
    return text_of(given) != "" and widened(names.concrete(context.heap.lookup_context(context), given) - GIVEN) == STR


def _is_waited_for(context: Context, index: int) -> bool:
    """Or is handed to what waits for it, such as `gather`."""
    users = [context.ops[each] for each in context.plan.users[index]]
    return any(op.code in ("await", "enter") or op.name in ("gather", "create_task", "wait_for") for op in users)
