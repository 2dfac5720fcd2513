# What each name of an SDK puts into a history. `breaking` compares these.
roles:
  issues activity:
    - temporalio.workflow.{execute,start}_activity{,_class,_method}
  issues local activity:
    - temporalio.workflow.{execute,start}_local_activity{,_class,_method}
  issues child:
    - temporalio.workflow.{execute,start}_child_workflow
    - "{mistralai.workflows,mistralai_workflows,determinism_runtime}{,.workflow}.execute_workflow"
  issues timer:
    - "{temporalio,mistralai.workflows,determinism_runtime}.workflow.sleep"
    - asyncio.sleep
  issues upsert:
    - temporalio.workflow.upsert_{memo,search_attributes}
  issues patch:
    - temporalio.workflow.patched
  issues deprecation:
    - temporalio.workflow.deprecate_patch
  issues continuation:
    - "{temporalio,mistralai.workflows,mistralai_workflows,determinism_runtime}.workflow.continue_as_new"
  # An awaited call that the SDK turns into commands of its own. It is known by its last name.
  issues call:
    - temporalio.workflow.signal_with_start_workflow
    - temporalio.workflow.{get_external_workflow_handle,get_external_workflow_handle_for}().{signal,cancel}
    - temporalio.workflow.{start_child_workflow(),ChildWorkflowHandle()}.signal
    - temporalio.workflow.create_nexus_client().{start,execute}_operation
    - "{mistralai.workflows,mistralai_workflows}.workflow.{add,delete}_search_keys"
    - "{mistralai.workflows,mistralai_workflows}.execute_activities_in_parallel"
    - "{mistralai.workflows,mistralai_workflows}.InteractiveWorkflow().wait_for_input"
    - "{mistralai.workflows,mistralai_workflows}.{task,task_from}().{set,update}_state"
  issues task:
    - "{mistralai.workflows,mistralai_workflows}.{task,task_from}"
  issues wait:
    - "{temporalio,mistralai.workflows,mistralai_workflows,determinism_runtime}.workflow.wait_condition"
  issues deadline:
    - asyncio.wait_for
  issues timed block:
    - asyncio.{timeout,timeout_at}
  issues locally:
    - "{mistralai.workflows,mistralai_workflows}{,.core.execution.local_activity}.run_activities_locally"
  issues draw:
    - "{temporalio,mistralai.workflows,determinism_runtime}.workflow.{uuid4,random().*}"
    - temporalio.workflow.uuid7
  issues tasks:
    - asyncio.{create_task,ensure_future,Task}
    - asyncio.{TaskGroup,get_event_loop,get_running_loop}().create_task
  issues group:
    - asyncio.TaskGroup
  issues gathering:
    - asyncio.gather
  # They start what they are given, and raise none of its errors.
  issues race:
    - "{asyncio,temporalio.workflow,determinism_runtime.workflow}.{wait,as_completed}"
  issues registration:
    - temporalio.workflow.set_{,dynamic_}{signal,update}_handler
