name: impure-query
summary: A query or an update validator changes state, draws a random value or issues a command.
why: |
  Queries and validators leave nothing in the history, so a replay does not run them. State that one has changed is lost,
  and a draw from a saved generator shifts every later draw. Commands, `workflow.random()` and `workflow.uuid4()` raise
  there, as do `wait_condition`, `set_current_details` and setting a handler. Make the change in a signal or update
  handler.
quiet: |
  - Reading state, and changing local values or copies.
  - `workflow.now()`, which works in a query.
  - Code that `workflow.unsafe.is_read_only()` keeps from running there.
example: |
  from mistralai.workflows import workflow


  @workflow.define(name="inbox")
  class Inbox:
      def __init__(self) -> None:
          self.messages = ["welcome", "first steps"]

      @workflow.query(name="latest")
      def latest(self) -> str:
          return self.messages.pop()

      @workflow.entrypoint
      async def run(self) -> list[str]:
          await workflow.sleep(60)
          return self.messages
replacement: |
  from mistralai.workflows import workflow


  @workflow.define(name="inbox")
  class Inbox:
      def __init__(self) -> None:
          self.messages = ["welcome", "first steps"]

      @workflow.query(name="latest")
      def latest(self) -> str:
          return self.messages[-1]

      @workflow.entrypoint
      async def run(self) -> list[str]:
          await workflow.sleep(60)
          return self.messages
fix-safety: |
  No fix: turning a query into an update changes how its callers reach it.
