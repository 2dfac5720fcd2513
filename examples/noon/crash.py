"""Starts a run at 11:55, loses the worker while the run sleeps, and resumes it at 12:05: `python crash.py lunch`."""

import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import time_machine

from determinism_runtime import Engine, EngineError, Journal


class Crash(Exception):
    pass


def crash_once_asleep(instance):
    if any(command.type == "TIMER_STARTED" for command in instance.history.pending.values()):
        raise Crash


lunch = import_module(sys.argv[1]).Lunch
with TemporaryDirectory() as folder:
    history = Path(folder, "lunch.jsonl")
    for time, after_task in (("11:55", crash_once_asleep), ("12:05", lambda instance: None)):
        print(f"{time} a worker starts")
        with time_machine.travel(f"2030-03-04T{time}:00Z"):
            try:
                print(Engine(Journal.open(history), after_task=after_task).run(lunch, {"dish": "soup"}))
            except Crash:
                print("the worker is lost")
            except EngineError as error:
                print(str(error).replace(f"{Path.cwd()}/", ""))
