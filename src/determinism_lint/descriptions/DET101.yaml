name: wall-clock
summary: Workflow code reads the host's clock.
why: |
  A replay runs later than the run that it repeats, so the clock gives another answer. A branch on that answer may then
  start other activities or timers than the history holds, and the run is stuck. A stored timestamp changes with no
  error at all. `workflow.now()` takes its time from the history.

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
  from datetime import UTC, datetime, timedelta

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def ship(express: bool) -> None:
      print("express" if express else "standard")


  @workflow.defn
  class Dispatch:
      @workflow.run
      async def run(self) -> None:
          if datetime.now(UTC).hour < 12:
              await workflow.execute_activity(ship, True, start_to_close_timeout=TIMEOUT)
replacement: |
  from datetime import timedelta

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def ship(express: bool) -> None:
      print("express" if express else "standard")


  @workflow.defn
  class Dispatch:
      @workflow.run
      async def run(self) -> None:
          if workflow.now().hour < 12:
              await workflow.execute_activity(ship, True, start_to_close_timeout=TIMEOUT)
fix-safety: |
  | Before | After |
  |---|---|
  | `datetime.now(UTC)` | `workflow.now()` |
  | `datetime.now(zone)` | `workflow.now().astimezone(zone)` |
  | `datetime.now()`, `utcnow()`, `today()` | `workflow.now()`, with `.replace(tzinfo=None)` where a use needs a naive value |
  | `date.today()` | `workflow.now().date()` |
  | `time.time()`, and as an unsafe fix `monotonic()` and `perf_counter()` | `workflow.now().timestamp()` |

  The fix is safe if the linter has seen every caller of the code and every use of the value, and none of them is harmed
  by it.

  `workflow.now()` advances only when the workflow waits, for example on an activity or a timer. Until then each call
  returns the same time. So the fix is unsafe where the time serves as a unique key, where the code divides by an
  elapsed time, and where a loop may poll the clock without waiting. It is also unsafe in a query, where
  `workflow.now()` does not advance at all.

  `datetime.now()` gives local time, and `workflow.now()` gives UTC. If the difference can show, as in `.hour` or a
  formatted date, the fix is safe only if the setting `timezone` says that the workers are on UTC.
