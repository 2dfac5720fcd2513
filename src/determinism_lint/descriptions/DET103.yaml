name: unseeded-random
summary: Workflow code draws from a random source that a replay cannot repeat.
why: |
  The `random` module's functions share one generator with the whole process, and `secrets` and `os.urandom` read the
  system's. A replay draws other values from each. The same goes for `numpy.random`, and for a generator that is built
  without a seed.

  `workflow.random()` returns a `random.Random` whose seed is in the history. It is a generator, not a number: call its
  methods. It is no source of secrets, so make those in an activity.
quiet: |
  - A `Faker` that the run builds and gives a seed with `seed_instance`.
  - A generator seeded inside the run, such as `random.Random(order_id)` or `numpy.random.default_rng(seed)`.
  - The methods of `workflow.random()`, also when it is passed to a helper.
example: |
  import random

  from mistralai.workflows import activity, workflow


  @activity()
  async def audit(order: str) -> None:
      print("auditing", order)


  @workflow.define(name="spot-check")
  class SpotCheck:
      @workflow.entrypoint
      async def run(self, order: str) -> None:
          if random.random() < 0.5:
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
          if workflow.random().random() < 0.5:
              await audit(order)
fix-safety: |
  `random.random()`, `randint`, `choice`, `shuffle` and the other draws become the same method of `workflow.random()`, as
  a safe fix. Where the project seeds `random` it is unsafe. `secrets`, `SystemRandom` and a workflow that seeds have none.

  A new draw shifts the later draws of runs that are still open, so the fix is unsafe where the workflow may already draw or
  start a child without an id. It is also unsafe in a helper that other code may use. A query or a validator gets no fix.
