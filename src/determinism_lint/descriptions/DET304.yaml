name: shared-state
summary: Workflow code uses changing state that outlives the run.
why: |
  Globals, class attributes, mutable defaults and caches belong to the process. Other runs and activities change them,
  and a new worker starts without those changes, so a replay sees other values. The sandbox hides this for the workflow's
  own module, which it imports anew for each run, but not for a module that is passed through. Keep a run's state on
  `self`.

  The rule reports changing such state, reading state that an activity writes, and caching a value that belongs to one
  run. It does so only if the value reaches a command (such as an activity or a timer), the workflow's result, a branch
  that does more than log, or code that the linter cannot follow.
quiet: |
  - Constants, and state on `self`.
  - Lazy initialisation and memoisation of values that do not depend on the run.
  - State that is only logged.
example: |
  from datetime import timedelta

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def pack(items: list[str]) -> None:
      print("packing", items)


  @workflow.defn
  class Basket:
      items: list[str] = []

      @workflow.run
      async def run(self, item: str) -> None:
          self.items.append(item)
          await workflow.execute_activity(pack, self.items, start_to_close_timeout=TIMEOUT)
replacement: |
  from datetime import timedelta

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def pack(items: list[str]) -> None:
      print("packing", items)


  @workflow.defn
  class Basket:
      def __init__(self) -> None:
          self.items: list[str] = []

      @workflow.run
      async def run(self, item: str) -> None:
          self.items.append(item)
          await workflow.execute_activity(pack, self.items, start_to_close_timeout=TIMEOUT)
fix-safety: |
  No fix: state that runs are meant to share belongs in a store behind an activity, and other state on `self`.
