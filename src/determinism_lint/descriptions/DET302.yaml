name: unordered-wait
summary: Workflow code takes finished tasks in an order that a replay cannot repeat.
why: |
  `asyncio.wait` returns sets of tasks, and `asyncio.as_completed` keeps its tasks in one. Their order follows memory
  addresses, so a replay can start the tasks, or handle their results, in another order.

  `wait` and `as_completed` of `temporalio.workflow` keep the order that they are given, and also work in a Mistral
  workflow. The rule reports only if the order reaches a command (such as an activity or a timer), the workflow's
  result, a branch that does more than log, or code that the linter cannot follow.
quiet: |
  - `workflow.wait`, `workflow.as_completed` and `asyncio.gather`.
  - `asyncio.wait` whose sets are ignored, counted or only tested for membership.
example: |
  import asyncio
  from datetime import timedelta

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def quote(supplier: str) -> str:
      return f"quote from {supplier}"


  @workflow.defn
  class Quotes:
      @workflow.run
      async def run(self, suppliers: list[str]) -> list[str]:
          tasks = [workflow.start_activity(quote, name, start_to_close_timeout=TIMEOUT) for name in suppliers]
          done, _ = await asyncio.wait(tasks)
          return [task.result() for task in done]
replacement: |
  from datetime import timedelta

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def quote(supplier: str) -> str:
      return f"quote from {supplier}"


  @workflow.defn
  class Quotes:
      @workflow.run
      async def run(self, suppliers: list[str]) -> list[str]:
          tasks = [workflow.start_activity(quote, name, start_to_close_timeout=TIMEOUT) for name in suppliers]
          done, _ = await workflow.wait(tasks)
          return [task.result() for task in done]
fix-safety: |
  The rewrite to Temporal's `workflow.wait` or `workflow.as_completed` is an unsafe fix: `workflow.wait` returns lists
  where the code may expect sets, and a run that is still open has recorded another order.
