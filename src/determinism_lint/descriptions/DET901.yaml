name: unreadable-file
summary: A file that may hold workflow code cannot be read or parsed.
why: |
  Nothing in such a file is checked, and silence would look like a pass. The report gives the cause and, for a syntax
  error, its line. The other files are still checked. A workflow that is too large for the linter to finish gets this
  code too.
quiet: |
  Broken files that name no workflow and that no workflow reaches.
example: |
  from temporalio import workflow


  @workflow.defn
  class Greeting:
      @workflow.run
      async def run(self, name: str) -> str
          return f"Hello, {name}"
replacement: |
  from temporalio import workflow


  @workflow.defn
  class Greeting:
      @workflow.run
      async def run(self, name: str) -> str:
          return f"Hello, {name}"
fix-safety: |
  No fix: repair the file, or leave it out with `extend-exclude`.
