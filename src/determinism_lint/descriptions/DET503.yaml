name: changed-waiting
summary: An edit makes the code wait where open runs went on, or changes which tasks overlap.
why: |
  Suppose that you make the workflow wait for a signal before `ship`. An open run has already recorded `ship`, without
  that signal. Its replay stops at the wait, and never asks for the activity that the history has.

  In a replay, a command may come earlier than it was recorded, but not later. So a `gather` that becomes a loop breaks
  runs too. A loop that becomes a `gather` does so if each task has several commands, since they then come in another
  order.
quiet: |
  A wait that you remove, a wait that a new signal can also end, and single activities that ran one after another and
  are now gathered.
before: |
  from datetime import timedelta

  from temporalio import workflow

  TIMEOUT = timedelta(minutes=1)


  @workflow.defn
  class Order:
      @workflow.run
      async def run(self, order: str) -> None:
          await workflow.execute_activity("charge", order, start_to_close_timeout=TIMEOUT)
          await workflow.execute_activity("ship", order, start_to_close_timeout=TIMEOUT)
example: |
  from datetime import timedelta

  from temporalio import workflow

  TIMEOUT = timedelta(minutes=1)


  @workflow.defn
  class Order:
      approved = False

      @workflow.signal
      def approve(self) -> None:
          self.approved = True

      @workflow.run
      async def run(self, order: str) -> None:
          await workflow.execute_activity("charge", order, start_to_close_timeout=TIMEOUT)
          await workflow.wait_condition(lambda: self.approved)
          await workflow.execute_activity("ship", order, start_to_close_timeout=TIMEOUT)
replacement: |
  from datetime import timedelta

  from temporalio import workflow

  TIMEOUT = timedelta(minutes=1)


  @workflow.defn
  class Order:
      approved = False

      @workflow.signal
      def approve(self) -> None:
          self.approved = True

      @workflow.run
      async def run(self, order: str) -> None:
          await workflow.execute_activity("charge", order, start_to_close_timeout=TIMEOUT)
          if workflow.patched("approval"):
              await workflow.wait_condition(lambda: self.approved)
          await workflow.execute_activity("ship", order, start_to_close_timeout=TIMEOUT)
fix-safety: |
  If the edit is at most four whole statements, an unsafe fix puts them under `if workflow.patched(...)`, and the old
  statements under its `else`. It is unsafe for two reasons: the patch id must never have been deployed, and the worker
  must still have the activities that the old statements call.
