name: object-identity
summary: Workflow code uses a hash or an address that differs between processes.
why: |
  Python salts the `hash` of a string anew in each process. `id` is a memory address, and an object's default `repr`
  contains one. A shard, a name or a key made from them changes on replay. Use `zlib.crc32` or `hashlib` for a stable
  hash, and `workflow.uuid4()` for a unique name.

  The rule reports only when the value can matter, because it reaches a command, a result, a branch that does more than
  log, or code that cannot be followed.
quiet: |
  - `id` as a dictionary key or a guard against cycles.
  - `hash` inside `__hash__`.
  - A value that is only logged.
example: |
  from mistralai.workflows import activity, workflow


  @activity()
  async def store(shard: int) -> None:
      print("storing in", shard)


  @workflow.define(name="sharding")
  class Sharding:
      @workflow.entrypoint
      async def run(self, customer: str) -> None:
          await store(hash(customer) % 16)
replacement: |
  import zlib

  from mistralai.workflows import activity, workflow


  @activity()
  async def store(shard: int) -> None:
      print("storing in", shard)


  @workflow.define(name="sharding")
  class Sharding:
      @workflow.entrypoint
      async def run(self, customer: str) -> None:
          await store(zlib.crc32(customer.encode()) % 16)
fix-safety: |
  No fix: the right replacement depends on what the value is for.
