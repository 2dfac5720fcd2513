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

  from mistralai.workflows import workflow


  @workflow.define(name="inventory")
  class Inventory:
      @workflow.entrypoint
      async def run(self) -> str:
          return subprocess.check_output(["hostname"], text=True)
replacement: |
  import subprocess

  from mistralai.workflows import activity, workflow


  @activity()
  async def host_name() -> str:
      return subprocess.check_output(["hostname"], text=True)


  @workflow.define(name="inventory")
  class Inventory:
      @workflow.entrypoint
      async def run(self) -> str:
          return await host_name()
fix-safety: |
  An unsafe fix moves a call such as `subprocess.getoutput(command)`, or the call of a helper, into a new activity.
  A run that is still open has no such activity in its history, and needs a `patched` gate. Where the move is not evident,
  there is no fix, and the help says why.
