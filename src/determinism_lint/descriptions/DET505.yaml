name: lost-name
summary: An edit renames or removes a workflow, a signal or an update.
why: |
  Suppose that you rename the signal `approve` to `accept`. An open run has recorded `approve`, which now reaches no
  handler. Its replay takes another path, or waits for ever.

  A history holds workflows and updates by name too. A run whose workflow is gone fails every workflow task, and a run
  whose update is gone cannot replay.
quiet: |
  A new Python name with the old one in `name=`, a move to another file or to a base class, and the removal of a signal
  on which no command and no wait depends.
before: |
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
          await workflow.wait_condition(lambda: self.approved)
          await workflow.execute_activity("ship", order, start_to_close_timeout=TIMEOUT)
example: |
  from datetime import timedelta

  from temporalio import workflow

  TIMEOUT = timedelta(minutes=1)


  @workflow.defn
  class Order:
      approved = False

      @workflow.signal
      def accept(self) -> None:
          self.approved = True

      @workflow.run
      async def run(self, order: str) -> None:
          await workflow.wait_condition(lambda: self.approved)
          await workflow.execute_activity("ship", order, start_to_close_timeout=TIMEOUT)
replacement: |
  from datetime import timedelta

  from temporalio import workflow

  TIMEOUT = timedelta(minutes=1)


  @workflow.defn
  class Order:
      approved = False

      @workflow.signal(name="approve")
      def accept(self) -> None:
          self.approved = True

      @workflow.run
      async def run(self, order: str) -> None:
          await workflow.wait_condition(lambda: self.approved)
          await workflow.execute_activity("ship", order, start_to_close_timeout=TIMEOUT)
fix-safety: |
  There is no fix. Keep the old name with `name=`, as the replacement does.
