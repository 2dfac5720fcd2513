name: object-identity
summary: Workflow code uses a hash or an address that differs between processes.
why: |
  Python salts the `hash` of a string anew in each process. `id` is a memory address, and an object's default `repr`
  contains one. A shard, a name or a key made from them changes on replay. Use `zlib.crc32` or `hashlib` for a stable
  hash, and `workflow.uuid4()` for a unique name.

  The rule reports only if the value reaches a command (such as an activity or a timer), the workflow's result, a branch
  that does more than log, or code that the linter cannot follow.
quiet: |
  - `id` as a dictionary key or a guard against cycles.
  - `hash` inside `__hash__`.
  - A value that is only logged.
example: |
  from datetime import timedelta

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def store(shard: int) -> None:
      print("storing in", shard)


  @workflow.defn
  class Sharding:
      @workflow.run
      async def run(self, customer: str) -> None:
          await workflow.execute_activity(store, hash(customer) % 16, start_to_close_timeout=TIMEOUT)
replacement: |
  import zlib
  from datetime import timedelta

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def store(shard: int) -> None:
      print("storing in", shard)


  @workflow.defn
  class Sharding:
      @workflow.run
      async def run(self, customer: str) -> None:
          await workflow.execute_activity(store, zlib.crc32(customer.encode()) % 16, start_to_close_timeout=TIMEOUT)
fix-safety: |
  No fix: the right replacement depends on what the value is for.
