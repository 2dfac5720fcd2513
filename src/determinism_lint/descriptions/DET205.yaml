name: subprocess
summary: Workflow code starts or controls a process.
why: |
  The program runs again on every replay, and its output and exit code are not in the history. Waiting for it also blocks
  the workflow task.

  This covers `subprocess`, `os.system`, `os.fork`, `multiprocessing`, process pools, asyncio's subprocesses and signals.
quiet: |
  Building a command line with `shlex`, and names such as `subprocess.PIPE` and `CalledProcessError`.
example: |
  import subprocess

  from temporalio import workflow


  @workflow.defn
  class Inventory:
      @workflow.run
      async def run(self) -> str:
          return subprocess.check_output(["hostname"], text=True)
replacement: |
  import subprocess
  from datetime import timedelta

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def host_name() -> str:
      return subprocess.check_output(["hostname"], text=True)


  @workflow.defn
  class Inventory:
      @workflow.run
      async def run(self) -> str:
          return await workflow.execute_activity(host_name, start_to_close_timeout=TIMEOUT)
fix-safety: |
  An unsafe fix moves a call such as `subprocess.getoutput(command)`, or the call of a helper, into a new activity. A
  run that is still open has no such activity in its history, so keep the old code for it behind
  `workflow.patched(...)`. If the linter cannot work out how to move the code, there is no fix, and the report says why.
