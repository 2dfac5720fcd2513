name: unreadable-file
summary: A file that may hold workflow code cannot be read or parsed.
why: |
  Nothing in such a file is checked, and silence would look like a pass. The finding gives the cause and, for a syntax
  error, its line. The other files are still checked. A workflow on which the analysis hits its work limit gets it too.
quiet: |
  Broken files that name no workflow and that no workflow reaches.
example: |
  from mistralai.workflows import workflow


  @workflow.define(name="greeting")
  class Greeting:
      @workflow.entrypoint
      async def run(self, name: str) -> str
          return f"Hello, {name}"
replacement: |
  from mistralai.workflows import workflow


  @workflow.define(name="greeting")
  class Greeting:
      @workflow.entrypoint
      async def run(self, name: str) -> str:
          return f"Hello, {name}"
fix-safety: |
  No fix: repair the file, or leave it out with `extend-exclude`.
