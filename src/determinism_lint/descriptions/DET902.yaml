name: unused-suppression
summary: A suppression comment silences no finding.
why: |
  A `# determinism: ignore` or `# noqa` comment that stays after its line was mended misleads the reader, and hides the
  next fault on that line.

  Inside a workflow class it is always reported. Elsewhere it is reported only when the whole project is checked, because
  a workflow in a file that was not checked may reach the line.
quiet: |
  - Other tools' codes in a `# noqa` comment.
  - A suppression in a helper that silences a finding of at least one workflow.
example: |
  from temporalio import workflow


  @workflow.defn
  class Stamp:
      @workflow.run
      async def run(self) -> str:
          return workflow.now().isoformat()  # determinism: ignore[DET101] only shown to the user
replacement: |
  from temporalio import workflow


  @workflow.defn
  class Stamp:
      @workflow.run
      async def run(self) -> str:
          return workflow.now().isoformat()
fix-safety: |
  No fix: delete the comment, or correct its code if it was meant for another rule.
