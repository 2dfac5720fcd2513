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
  | Before | After |
  |---|---|
  | `datetime.now(UTC)` | `workflow.now()` |
  | `datetime.now(zone)` | `workflow.now().astimezone(zone)` |
  | `datetime.now()`, `utcnow()`, `today()` | `workflow.now()`, with `.replace(tzinfo=None)` where a use needs a naive value |
  | `date.today()` | `workflow.now().date()` |
  | `time.time()`, and as an unsafe fix `monotonic()` and `perf_counter()` | `workflow.now().timestamp()` |

  The fix is safe where every caller of the code and every use of the value was seen, and is harmless. Workflow time stands
  still within a task, so it is unsafe for a key, a divisor, a loop that may not suspend, and in a query. Where the host's
  zone shows, it is safe only if the `timezone` setting is UTC.
