"""Tells whether a workflow may already use its random generator, whose later values one more call would change."""

from determinism_lint.fixes.packages import package_roles
from determinism_lint.flow.awaited import awaited_gaps
from determinism_lint.flow.program import Program, facts_of
from determinism_lint.resolve.domain.contexts import Context
from determinism_lint.resolve.domain.facts import LibraryCall
from determinism_lint.resolve.domain.value_sets import GIVEN, STR, text_of, widened
from determinism_lint.resolve.python import names

# Any other helper of an SDK that is waited for may start a child or a task with a default id.
_DRAWING_NOTHING = ("sleep", "wait_condition", "execute_workflow", "continue_as_new")


def may_draw(program: Program) -> bool:
    is_workflow = program.workflow.root.title == "a workflow"  # An interceptor shares the generator of any workflow.
    return not is_workflow or bool(program.acts("draw") or awaited_gaps(program) or program.gather(_draws_of_sdk))


def _draws_of_sdk(context: Context) -> list[int]:
    return [index for _, index, call in facts_of(context, LibraryCall) if _may_make_an_id(context, index, call)]


def _may_make_an_id(context: Context, index: int, call: LibraryCall) -> bool:
    catalog = context.heap.project.catalog
    roles = catalog.roles(call.name)
    if "starts-child" in roles:
        return not _names_the_child(context, call)
    if "sdk-helpers" not in package_roles(catalog, call.name) or call.name.endswith(_DRAWING_NOTHING):
        return False
    return "command" in roles or _is_waited_for(context, index)


def _names_the_child(context: Context, call: LibraryCall) -> bool:
    given = call.arguments.value(None, "id") or call.arguments.value(None, "execution_id")
    return text_of(given) != "" and widened(names.concrete(context.heap.lookup_context(context), given) - GIVEN) == STR


def _is_waited_for(context: Context, index: int) -> bool:
    """Tells whether the value is awaited, or handed to something that awaits it, such as `gather`."""
    users = [context.ops[each] for each in context.plan.users[index]]
    return any(op.code in ("await", "enter") or op.name in ("gather", "create_task", "wait_for") for op in users)
