"""Prints a function's graph, with the abstract values and the facts that the analysis found for each operation.

    python scripts/show_graph.py FILE FUNCTION

FILE defines a workflow, and FUNCTION is the name of any function that the workflow reaches, in whichever file. The
graph is printed once for each context, that is, for each set of arguments with which the function was analysed.
"""

import argparse
import os
import sys
from collections.abc import Iterator

from determinism_lint import deep_stack
from determinism_lint.flow.program import Program
from determinism_lint.ir.model import BLOCKS
from determinism_lint.pipeline.job import Job
from determinism_lint.pipeline.one_file import Analyser
from determinism_lint.project.modules import Modules
from determinism_lint.project.settings import SettingsFinder
from determinism_lint.project.store import Store
from determinism_lint.resolve.domain.abstract_values import AbstractValue, Constant, Container, Data, Library, Typed
from determinism_lint.resolve.domain.contexts import Class, Context, Fact, Function, Instance
from determinism_lint.resolve.domain.facts import CallEdge, Gap, LibraryCall, Link, Read, Scheduled, SetUp, Write
from determinism_lint.resolve.entries.workflows import solve_workflows


def value_text(value: AbstractValue) -> str:
    match value:
        case Data():
            return value.type
        case Constant():
            return repr(bool(value.value) if value.type == "bool" else value.value)
        case Library():
            return value.name
        case Typed():
            return f"annotated {value.type.name}"
        case Container():
            return f"{value.collection} of {value_text(value.item)}"
        case Function():
            return f"function {value.code.graph.name or 'lambda'}"
        case Class():
            return f"class {value.scope.name}"
        case Instance():
            return f"object of {value.scope.name}"
    return type(value).__name__


def fact_text(fact: Fact) -> str:
    match fact:
        case CallEdge():
            return f"calls {fact.callee.code.graph.name or 'a lambda'}"
        case LibraryCall():
            return f"library call {fact.name}"
        case Scheduled():
            return f"schedules {fact.function.code.graph.name}"
        case Gap():
            return f"gap: {fact.reason}"
        case Link():
            return "comes from a global or an outer function"
        case SetUp():
            return f"set-up code changes {fact.name}"
        case Read() | Write():
            return f"{type(fact).__name__.lower()}s {fact.location[1]}"
    return type(fact).__name__


def operation_text(context: Context, index: int) -> str:
    op = context.ops[index]
    words = [op.code, "" if op.code == "constant" else op.name]
    if op.code == "branch":
        words.append(str(bool(op.number)))
    return " ".join([*filter(None, words), *(f"%{each}" for each in op.inputs)])


def result_text(context: Context, index: int) -> str:
    values = context.values[index]
    if context.ops[index].code in BLOCKS:
        return "" if values else "cannot run"
    facts = [f"[{fact_text(fact)}]" for fact in context.facts.get(index, ())]
    return " ".join([" | ".join(sorted(set(map(value_text, values)))), *facts])


def lines_of(context: Context) -> Iterator[str]:
    for index, op in enumerate(context.ops):
        block = f"in %{op.block}" if op.block else ""
        yield f"{f'%{index}':>4} {block:<7} {operation_text(context, index):<34} {result_text(context, index)}".rstrip()


def show(path: str, function: str) -> bool:
    """Returns whether a workflow of the file reaches the function."""
    job = Job([path], SettingsFinder(), {}, use_cache=False)
    context_cache = Analyser(Modules(job.workspace, Store(job.syntax_cache))).context_cache(job.settings[path])
    is_reached = False
    file = context_cache.project.file(path)
    for workflow in solve_workflows(context_cache, file):
        for context in Program(workflow).reached:
            if context.code.graph.name == function:
                is_reached = True
                print(f"{function}, in the workflow {workflow.root.scope.name}:", *lines_of(context), sep="\n")
    if error := file.module.error:
        sys.exit(f"{path}:{error.row}: {error.reason}")
    return is_reached


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=os.path.abspath)
    parser.add_argument("function")
    options = parser.parse_args()
    if not os.path.isfile(options.file):
        parser.error(f"{options.file} is no file")
    if not deep_stack.call(lambda: show(options.file, options.function.rpartition(".")[2])):
        sys.exit(f"No workflow in {options.file} reaches a function named {options.function}.")


if __name__ == "__main__":
    main()
