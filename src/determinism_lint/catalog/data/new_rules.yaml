# The rules ask for these roles.
roles:
  # These start a task, which matters to a replay only by the commands that it issues.
  starts-task:
    - asyncio.{create_task,ensure_future}
    - asyncio.TaskGroup().create_task
    - asyncio.{get_event_loop,get_running_loop}().{create_task,call_soon}
  # These commands go to the workflow that their object stands for.
  reaches-other-workflow:
    - temporalio.workflow.{get_external_workflow_handle,get_external_workflow_handle_for}().{signal,cancel}
  # The workflow's event loop lacks these, so they raise with the sandbox off too.
  loop-refuses:
    - asyncio.{to_thread,create_subprocess_exec,create_subprocess_shell,open_connection,open_unix_connection}
    - asyncio.get_event_loop().{run_in_executor,subprocess_exec,subprocess_shell,create_connection,getaddrinfo}
  # The sandbox refuses these in a passed-through module too.
  refused-when-passed-through: [builtins.open]
  # These methods take a naive datetime for the host's local time.
  local-when-naive: ["datetime.datetime().{timestamp,astimezone}"]
  # Using these objects touches no file, or only one that was reported where it was opened.
  in-memory-file: ["{io.{StringIO,BytesIO},zipfile.ZipFile}()"]
  # These start and return their tasks in the order of a set.
  unordered-completion: ["asyncio{,.tasks}.as_completed"]
  # These give the elements of a collection in its own order.
  lists-elements: ["{builtins.{list,tuple,str},itertools.chain}"]
