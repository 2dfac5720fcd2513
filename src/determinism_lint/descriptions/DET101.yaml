name: wall-clock
summary: Workflow code reads the host's clock.
why: |
  A replay runs later than the run that it repeats, so the clock gives another answer. A branch on that answer issues
  other commands and the run is stuck. A stored timestamp changes with no error at all. `workflow.now()` takes its time
  from the history.

  This covers `datetime.now()`, `utcnow()`, `today()`, `time.time()`, `monotonic()`, `perf_counter()`, `gmtime()` and
  their counterparts in pendulum, arrow, pandas and Django.

  `workflow.now()` takes no argument and returns an aware time in UTC. For another zone, call
  `workflow.now().astimezone(zone)`. The sandbox rejects a `ZoneInfo` built in the workflow's own module with a
  `TypeError`, so build it in another module and pass that module through:

  ```python
  # zones.py holds: PARIS = ZoneInfo("Europe/Paris")
  with workflow.unsafe.imports_passed_through():
      from zones import PARIS
  ```
quiet: |
  - The same functions when they are given a time, such as `time.gmtime(seconds)`.
  - The event loop's `time()`, which is workflow time.
  - A fallback that cannot run, such as `started or datetime.now()` where the workflow passes `started`.
example: |
  from datetime import UTC, datetime

  from mistralai.workflows import activity, workflow


  @activity()
  async def ship(express: bool) -> None:
      print("express" if express else "standard")


  @workflow.define(name="dispatch")
  class Dispatch:
      @workflow.entrypoint
      async def run(self) -> None:
          if datetime.now(UTC).hour < 12:
              await ship(True)
replacement: |
  from mistralai.workflows import activity, workflow


  @activity()
  async def ship(express: bool) -> None:
      print("express" if express else "standard")


  @workflow.define(name="dispatch")
  class Dispatch:
      @workflow.entrypoint
      async def run(self) -> None:
          if workflow.now().hour < 12:
              await ship(True)
fix-safety: |
  | Before | After | Fix |
  |---|---|---|
  | `datetime.now(UTC)` | `workflow.now()` | safe |
  | `datetime.now(zone)` | `workflow.now().astimezone(zone)` | safe where `zone` is evidently not `None` |
  | `datetime.now()`, `utcnow()`, `today()` | `workflow.now()`, with `.replace(tzinfo=None)` where a use needs a naive value | safe; unsafe where the uses conflict |
  | `date.today()` | `workflow.now().date()` | safe |
  | `time.time()` | `workflow.now().timestamp()` | safe |
  | `time.monotonic()`, `perf_counter()` | `workflow.now().timestamp()` | unsafe |

  One change of meaning is intended: a naive `now()` or `today()` reads the host's zone, and its replacement reads UTC.

  Workflow time stands still between suspensions. So a read that ends a loop which never suspends has no fix, and the fix
  is unsafe where the elapsed time is a divisor or the time names a child workflow. In a helper that other code also
  uses, the fix is unsafe and guarded by `in_workflow()`, because `workflow.now()` raises outside a workflow.
