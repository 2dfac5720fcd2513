name: shifted-draw
summary: An edit adds or removes a random draw before one that decides a command.
why: |
  Suppose that you call `workflow.uuid4()` before a child workflow that has no `id`. The SDK takes that child's id from
  the same seeded random generator. Your call uses up the value that the child got, so on replay it has another id than
  the history has.

  `workflow.random()` shares that generator too, so a branch on a random value can flip in the same way.
quiet: |
  Random values that are drawn after the last such child or branch, and children whose `id` is not random.
before: |
  from datetime import timedelta

  from temporalio import workflow

  TIMEOUT = timedelta(minutes=1)


  @workflow.defn
  class Order:
      @workflow.run
      async def run(self, order: str) -> None:
          await workflow.execute_child_workflow("Parcel", order)
          await workflow.execute_activity("ship", order, start_to_close_timeout=TIMEOUT)
example: |
  from datetime import timedelta

  from temporalio import workflow

  TIMEOUT = timedelta(minutes=1)


  @workflow.defn
  class Order:
      @workflow.run
      async def run(self, order: str) -> None:
          label = str(workflow.uuid4())
          await workflow.execute_child_workflow("Parcel", order)
          await workflow.execute_activity("ship", label, start_to_close_timeout=TIMEOUT)
replacement: |
  from datetime import timedelta

  from temporalio import workflow

  TIMEOUT = timedelta(minutes=1)


  @workflow.defn
  class Order:
      @workflow.run
      async def run(self, order: str) -> None:
          await workflow.execute_child_workflow("Parcel", order)
          label = str(workflow.uuid4())
          await workflow.execute_activity("ship", label, start_to_close_timeout=TIMEOUT)
fix-safety: |
  There is no fix. Draw the value later, as the replacement does, or put the call under `workflow.patched`.
