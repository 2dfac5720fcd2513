name: set-order
summary: The order of a set decides what a workflow does.
why: |
  A set of strings or objects iterates in an order that differs from one process to the next. If a loop over it starts
  different activities, the replay fails. If it starts the same activity with different arguments, the replay passes,
  but the calls receive each other's results. The sandbox notices neither.

  The rule reports a loop, a sequence, a string or a `pop()` that takes its order from a set, and `sorted` with a key
  that gives ties, such as `key=len`, since tied elements keep the set's order. It does so only if the order reaches a
  command (such as an activity or a timer), the workflow's result, a branch that does more than log, or code that the
  linter cannot follow.

  `asyncio.TaskGroup` keeps its tasks in a set, and cancels them in that order when one fails. A group is reported where
  two or more of its tasks issue a command as they are cancelled, for example by starting an activity in a `finally`.
quiet: |
  - A task group whose tasks only wait for activities or timers, and clean-up after the group.
  - `sorted`, `len`, `any`, membership tests, and building one set from another.
  - Sets of `int`, and sets that are written with one element.
  - An order that is only logged.
  - Dictionaries, which keep their order. `dict.fromkeys(items)` removes duplicates and keeps the first of each.
example: |
  from datetime import timedelta

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def notify(user: str) -> None:
      print("notifying", user)


  @workflow.defn
  class Broadcast:
      @workflow.run
      async def run(self, users: list[str]) -> None:
          for user in set(users):
              await workflow.execute_activity(notify, user, start_to_close_timeout=TIMEOUT)
replacement: |
  from datetime import timedelta

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def notify(user: str) -> None:
      print("notifying", user)


  @workflow.defn
  class Broadcast:
      @workflow.run
      async def run(self, users: list[str]) -> None:
          for user in sorted(set(users)):
              await workflow.execute_activity(notify, user, start_to_close_timeout=TIMEOUT)
fix-safety: |
  Wrapping the set in `sorted(...)` is an unsafe fix: the elements may not be comparable, and a run that is still open has
  recorded another order.
