name: set-order
summary: The order of a set decides what a workflow does.
why: |
  A set of strings or objects iterates in an order that differs from one process to the next. Calls to different
  activities then fail the replay. Calls to one activity pass it, and receive each other's results. The sandbox notices
  neither.

  The rule reports a loop, a sequence, a string or a `pop()` that takes its order from a set, and `sorted` with a key
  that evidently ties. It does so only when the order can matter, because it reaches a command, a result, a branch that
  does more than log, or code that cannot be followed.

  `asyncio.TaskGroup` keeps its tasks in a set, and cancels them in that order when one fails. A group is reported where
  two or more of its tasks issue a command as they are cancelled, such as in a `finally`.
quiet: |
  - A task group whose tasks only wait for activities or timers, and clean-up after the group.
  - `sorted`, `len`, `any`, membership tests, and building one set from another.
  - Sets of `int`, and sets that evidently have one element.
  - An order that is only logged.
  - Dictionaries, which keep their order. `dict.fromkeys(items)` removes duplicates and keeps the first of each.
example: |
  from mistralai.workflows import activity, workflow


  @activity()
  async def notify(user: str) -> None:
      print("notifying", user)


  @workflow.define(name="broadcast")
  class Broadcast:
      @workflow.entrypoint
      async def run(self, users: list[str]) -> None:
          for user in set(users):
              await notify(user)
replacement: |
  from mistralai.workflows import activity, workflow


  @activity()
  async def notify(user: str) -> None:
      print("notifying", user)


  @workflow.define(name="broadcast")
  class Broadcast:
      @workflow.entrypoint
      async def run(self, users: list[str]) -> None:
          for user in sorted(set(users)):
              await notify(user)
fix-safety: |
  Wrapping the set in `sorted(...)` is an unsafe fix: the elements may not be comparable, and a run that is still open has
  recorded another order.
