name: replay-branch
summary: Whether the run is replaying decides a command or a change of state.
why: |
  `is_replaying()` is false in the first execution and true in its replay, so the two take different sides of the
  branch. A replay must issue the same commands as the run: it has to start the same activities, timers and child
  workflows. It needs no guard against repeating an activity, because the engine hands it the recorded result.

  The rule reports only if the flag reaches a command (such as an activity or a timer), the workflow's result, a branch
  that does more than log, or code that the linter cannot follow.
quiet: |
  Guarding logs and metrics, which is what the flag is for.
example: |
  from datetime import timedelta

  from temporalio import activity, workflow


  @activity.defn
  async def send_receipt(order: str) -> None:
      print("receipt for", order)


  @workflow.defn
  class Receipt:
      @workflow.run
      async def run(self, order: str) -> None:
          if not workflow.unsafe.is_replaying():
              await workflow.execute_activity(send_receipt, order, start_to_close_timeout=timedelta(seconds=30))
replacement: |
  from datetime import timedelta

  from temporalio import activity, workflow


  @activity.defn
  async def send_receipt(order: str) -> None:
      print("receipt for", order)


  @workflow.defn
  class Receipt:
      @workflow.run
      async def run(self, order: str) -> None:
          await workflow.execute_activity(send_receipt, order, start_to_close_timeout=timedelta(seconds=30))
fix-safety: |
  No fix: the branch may also hold logs or metrics that should stay guarded.
