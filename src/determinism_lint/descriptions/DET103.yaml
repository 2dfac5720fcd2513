name: unseeded-random
summary: Workflow code draws from a random source that a replay cannot repeat.
why: |
  The `random` module's functions share one generator with the whole process, and `secrets` and `os.urandom` read the
  system's. A replay draws other values from each. The same goes for `numpy.random`, and for a generator that is built
  without a seed.

  `workflow.random()` returns a `random.Random` whose seed is in the history. It is a generator, not a number: call its
  methods. Its values can be predicted from the history, so make secrets in an activity.
quiet: |
  - A `Faker` that the run builds and gives a seed with `seed_instance`.
  - A generator seeded inside the run, such as `random.Random(order_id)` or `numpy.random.default_rng(seed)`.
  - The methods of `workflow.random()`, also when it is passed to a helper.
example: |
  import random
  from datetime import timedelta

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def audit(order: str) -> None:
      print("auditing", order)


  @workflow.defn
  class SpotCheck:
      @workflow.run
      async def run(self, order: str) -> None:
          if random.random() < 0.5:
              await workflow.execute_activity(audit, order, start_to_close_timeout=TIMEOUT)
replacement: |
  from datetime import timedelta

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def audit(order: str) -> None:
      print("auditing", order)


  @workflow.defn
  class SpotCheck:
      @workflow.run
      async def run(self, order: str) -> None:
          if workflow.random().random() < 0.5:
              await workflow.execute_activity(audit, order, start_to_close_timeout=TIMEOUT)
fix-safety: |
  `random.random()`, `randint`, `choice`, `shuffle` and the other draws become the same method of `workflow.random()`,
  as a safe fix. The fix is unsafe if the project calls `random.seed`. There is no fix for `secrets` or `SystemRandom`,
  or in a workflow that calls `random.seed` itself.

  `workflow.uuid4()`, `workflow.random()` and the default ids of child workflows all draw from one random stream. One
  more draw changes every later value, also for runs that are still open. So the fix is unsafe if the workflow may
  already use that stream. It is also unsafe in a helper that code outside a workflow may call. A query or an update
  validator may not draw, and gets no fix.
