name: unfit-payload
summary: An edit changes a type so that recorded input or results no longer decode.
why: |
  Suppose that you give the workflow a new parameter without a default. An open run was started without that argument,
  so its replay fails at the start.

  A replay decodes the recorded input, signals, updates and results with today's types. A new required field of a model
  fails in the same way, and so does a type that no longer admits the old values. An activity that is already scheduled
  keeps its old arguments too. Temporal passes arguments by position. Mistral passes them by name, and refuses any name
  that it does not know.
quiet: |
  New fields with a default, renamed classes, and wider types such as `int` to `int | None`. Also models with a
  validator that sees the raw data first, such as `model_validator(mode="before")`, since it may fill in what is
  missing.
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
      @workflow.run
      async def run(self, order: str, express: bool) -> None:
          await workflow.execute_activity("charge", order, start_to_close_timeout=TIMEOUT)
          await workflow.execute_activity("ship", order, start_to_close_timeout=TIMEOUT)
replacement: |
  from datetime import timedelta

  from temporalio import workflow

  TIMEOUT = timedelta(minutes=1)


  @workflow.defn
  class Order:
      @workflow.run
      async def run(self, order: str, express: bool = False) -> None:
          await workflow.execute_activity("charge", order, start_to_close_timeout=TIMEOUT)
          await workflow.execute_activity("ship", order, start_to_close_timeout=TIMEOUT)
fix-safety: |
  There is no fix, because only you know which value an old run should get.
