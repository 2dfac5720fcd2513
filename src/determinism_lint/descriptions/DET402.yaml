name: impure-query
summary: A query or an update validator changes state, draws a random value or issues a command.
why: |
  Queries and validators leave nothing in the history, so a replay does not run them. State that one has changed is
  lost, and drawing from a saved `workflow.random()` changes every later random value. Starting an activity, a timer or
  a child workflow raises there, as do `workflow.random()`, `workflow.uuid4()`, `wait_condition`, `set_current_details`
  and setting a handler. Make the change in a signal or update handler.
quiet: |
  - Reading state, and changing local values or copies.
  - `workflow.now()`, which works in a query.
  - Code that `workflow.unsafe.is_read_only()` keeps from running there.
example: |
  from temporalio import workflow


  @workflow.defn
  class Inbox:
      def __init__(self) -> None:
          self.messages = ["welcome", "first steps"]

      @workflow.query
      def latest(self) -> str:
          return self.messages.pop()

      @workflow.run
      async def run(self) -> list[str]:
          await workflow.sleep(60)
          return self.messages
replacement: |
  from temporalio import workflow


  @workflow.defn
  class Inbox:
      def __init__(self) -> None:
          self.messages = ["welcome", "first steps"]

      @workflow.query
      def latest(self) -> str:
          return self.messages[-1]

      @workflow.run
      async def run(self) -> list[str]:
          await workflow.sleep(60)
          return self.messages
fix-safety: |
  No fix: turning a query into an update changes how its callers reach it.
