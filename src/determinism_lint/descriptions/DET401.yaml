name: generator-as-number
summary: The generator from `workflow.random()` is used as a number.
why: |
  In both SDKs `workflow.random()` returns a `random.Random`, although Mistral's guides use it as a number. Comparing it
  or computing with it raises `TypeError`. That fails the workflow task, which is retried, so the run stays open until it
  times out.
quiet: |
  Calling the generator's methods, keeping it, and passing it to a helper.
example: |
  from mistralai.workflows import activity, workflow


  @activity()
  async def audit(order: str) -> None:
      print("auditing", order)


  @workflow.define(name="spot-check")
  class SpotCheck:
      @workflow.entrypoint
      async def run(self, order: str) -> None:
          if workflow.random() > 0.5:
              await audit(order)
replacement: |
  from mistralai.workflows import activity, workflow


  @activity()
  async def audit(order: str) -> None:
      print("auditing", order)


  @workflow.define(name="spot-check")
  class SpotCheck:
      @workflow.entrypoint
      async def run(self, order: str) -> None:
          if workflow.random().random() > 0.5:
              await audit(order)
fix-safety: |
  Adding `.random()` is a safe fix, since the code raises without it. A query or a validator may not draw, and gets no
  fix.
