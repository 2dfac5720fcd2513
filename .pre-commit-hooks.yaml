# It checks the whole project: a change to a helper alone, or a deletion, can break a workflow in another file.
- id: determinism-lint
  name: determinism-lint
  description: Find code that breaks the replay of Mistral and Temporal workflows.
  entry: determinism-lint check --pre-commit --force-exclude
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
  require_serial: true

- id: determinism-lint-fix
  name: determinism-lint --fix
  description: Rewrite clock, UUID and random calls in the workflow code that is being committed.
  entry: determinism-lint check --fix --force-exclude
  language: python
  types: [python]
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
  require_serial: true

# It compares what is staged with HEAD, or the two ends of `pre-commit run --from-ref A --to-ref B`.
- id: determinism-lint-breaking
  name: determinism-lint breaking
  description: Report the edits that break runs of Mistral and Temporal workflows which are still open.
  entry: determinism-lint breaking --pre-commit --force-exclude
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"
  require_serial: true
