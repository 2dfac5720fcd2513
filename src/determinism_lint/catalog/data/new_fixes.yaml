# These roles are given to whole packages, and tell the fixes what the calls in them may do.
roles:
  # A call into one of these that the workflow awaits may start a child or a task with a random id.
  sdk-helpers: [mistralai.workflows, mistralai_workflows, temporalio.contrib, agents]
  # These are the workflow SDKs, which never hand a time that they were given back to the workflow unseen.
  sdk-package: [temporalio, mistralai, determinism_runtime]
  # A function of one of these only computes its result from a time that it is given, and keeps no copy.
  keeps-no-time: [builtins, datetime, json, copy, dataclasses, typing, decimal, collections, hashlib, base64, uuid, asyncio]
