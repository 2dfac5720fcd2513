# The workflow SDKs: their spellings, and the part that each name plays.
same:
  mistralai.workflows.exports: mistralai.workflows
  mistralai.workflows.core.workflow.workflow: mistralai.workflows.workflow
  mistralai.workflows.core.activity.activity: mistralai.workflows.activity
  mistralai.workflows.core.interactive_workflow.InteractiveWorkflow: mistralai.workflows.InteractiveWorkflow
  mistralai.workflows.core.execution.workflow_execution.execute_workflow: mistralai.workflows.execute_workflow
  mistralai.workflows.core.config.config.config: mistralai.workflows.config
  mistralai.workflows.core.task{,.create_task}.task: mistralai.workflows.task
  mistralai.workflows.core.task{,.create_task}.task_from: mistralai.workflows.task_from
  mistralai.workflows.task_from(): mistralai.workflows.task()
  mistralai.workflows.plugins.mistralai.{activities,lechat,runner,mcp}: mistralai.workflows.plugins.mistralai
  mistralai.workflows.plugins.mistralai.utils.get_mistral_client: mistralai.workflows.client.get_mistral_client
  mistralai.workflows.plugins.mistralai.get_mistral_client: mistralai.workflows.client.get_mistral_client
  mistralai.workflows.plugins.mistralai.Mistral: mistralai.Mistral
  # The integrations are distributions of their own, to which `contrib` forwards.
  temporalio.openai_agents: temporalio.contrib.openai_agents
  temporalio.google_adk: temporalio.contrib.google_adk_agents
  temporalio.google_genai: temporalio.contrib.google_genai
  temporalio.langgraph: temporalio.contrib.langgraph
  temporalio.langsmith: temporalio.contrib.langsmith
  temporalio.strands_agents: temporalio.contrib.strands
  temporalio.deepagents: temporalio.contrib.deepagents
  mistralai_workflows.exports: mistralai_workflows
  mistralai_workflows.core.workflow.workflow: mistralai_workflows.workflow
  mistralai_workflows.core.activity.activity: mistralai_workflows.activity
  "{temporalio,mistralai.workflows,determinism_runtime}.workflow.now()": datetime.datetime()
  "{temporalio,mistralai.workflows,determinism_runtime}.workflow.uuid4()": uuid.UUID()
  temporalio.workflow.time(): builtins.float()
  temporalio.workflow.{info().start_time,info().workflow_start_time}: datetime.datetime()

roles:
  define:
    - temporalio.workflow.defn{,()}
    - "{mistralai.workflows,mistralai_workflows,determinism_runtime}.workflow.define{,()}"
  entry:
    - temporalio.workflow.run
    - "{mistralai.workflows,mistralai_workflows,determinism_runtime}.workflow.entrypoint{,()}"
  handler:
    - "{temporalio,mistralai.workflows,mistralai_workflows,determinism_runtime}.workflow.{signal,update}{,()}"
    - temporalio.workflow.{init,dynamic_config}
  query:
    - "{temporalio,mistralai.workflows,mistralai_workflows,determinism_runtime}.workflow.query{,()}"
  activity:
    - temporalio.activity.defn{,()}
    - "{mistralai.workflows,mistralai_workflows,determinism_runtime}.activity{,()}"
  scheduled:
    - "{mistralai.workflows,mistralai_workflows,determinism_runtime}.activity{,()}"

  command:
    - temporalio.workflow.{execute,start}_{activity,local_activity}{,_class,_method}
    - temporalio.workflow.{execute,start}_child_workflow
    - temporalio.workflow.{sleep,continue_as_new,patched,deprecate_patch,upsert_memo,upsert_search_attributes}
    - temporalio.workflow.signal_with_start_workflow
    - temporalio.workflow.{get_external_workflow_handle,get_external_workflow_handle_for}().{signal,cancel}
    - temporalio.workflow.{start_child_workflow(),ChildWorkflowHandle()}.{signal,cancel}
    - temporalio.workflow.create_nexus_client().{start,execute}_operation
    - "{mistralai.workflows,mistralai_workflows,determinism_runtime}.workflow.{execute_workflow,sleep,continue_as_new}"
    - "{mistralai.workflows,mistralai_workflows}.workflow.{add,delete}_search_keys"
    - "{mistralai.workflows,mistralai_workflows}.{execute_workflow,execute_activities_in_parallel,task,task_from}"
    - "{mistralai.workflows,mistralai_workflows}.InteractiveWorkflow().wait_for_input"
    - mistralai.workflows.{task(),core.task.Task()}.{set_state,update_state}
    - mistralai.workflows.{conversational,plugins.mistralai}.{TodoList,TodoListItem().set_status,
        TodoList().{add_item,remove_item,set_state,update_state}}
    - mistralai.workflows.plugins.mistralai.{mistralai_*,chat_parse_to_model,send_assistant_message,collect_mcp_tools,
        execute_mcp_tool,Runner.run}
    - mistralai.workflows.plugins.mistralai{,.connectors}.{connector_*,ToolCallClient().call_tool}
    - agents.Runner.{run,run_streamed}
    - asyncio.sleep
  timed-command:
    - "{temporalio,mistralai.workflows,mistralai_workflows,determinism_runtime}.workflow.wait_condition"
    - "{temporalio,determinism_runtime}.workflow.{wait,as_completed}"
    - asyncio.{wait_for,wait,timeout,timeout_at}
  changes-run:
    - "{temporalio,mistralai.workflows,mistralai_workflows,determinism_runtime}.workflow.wait_condition"
    - temporalio.workflow.{set_current_details,set_{,dynamic_}{signal,query,update}_handler,
        register_random_seed_callback}
  runs-tools:
    - mistralai.workflows.plugins.mistralai.Runner.run
    - agents.Runner.{run,run_streamed}
  starts-child:
    - temporalio.workflow.{execute,start}_child_workflow
    - "{mistralai.workflows,mistralai_workflows,determinism_runtime}{,.workflow}.execute_workflow"
  returns-result:
    - temporalio.workflow.execute_{activity,local_activity}{,_method,_class}
    - temporalio.workflow.{execute_child_workflow,memo_value}
    - "{mistralai.workflows,mistralai_workflows}{,.workflow}.execute_workflow"
    - "{mistralai.workflows,mistralai_workflows}.InteractiveWorkflow().wait_for_input"
    - "{mistralai.workflows,mistralai_workflows}.execute_activities_in_parallel"
    - mistralai.workflows.plugins.mistralai.chat_parse_to_model
  returns-list:
    - "{mistralai.workflows,mistralai_workflows}.execute_activities_in_parallel"
  starts-work:
    - temporalio.workflow.start_{activity,local_activity}{,_method,_class}
    - temporalio.workflow.start_child_workflow
  draw:
    - "{temporalio,mistralai.workflows,determinism_runtime}.workflow.{uuid4,random,random().*}"
    - temporalio.workflow.uuid7
    - temporalio.workflow.new_random{,().*}
    - mistralai.workflows.{task,task_from,InteractiveWorkflow().wait_for_input}
  generator:
    - "{temporalio,mistralai.workflows,determinism_runtime}.workflow.random"
    - temporalio.workflow.new_random
  context:
    - "{temporalio,mistralai.workflows,determinism_runtime}.workflow.{now,uuid4,random}"
    - temporalio.workflow.{info,time,time_ns,instance,memo,memo_value,random_seed,new_random,uuid7,
        unsafe.is_replaying}
    - mistralai.workflows.get_execution_id
  workflow-clock:
    - "{temporalio,mistralai.workflows,determinism_runtime}.workflow.now"
  in-workflow:
    - "{temporalio,determinism_runtime}.workflow.in_workflow"
    - asyncio.get_event_loop().is_running
  in-sandbox:
    - temporalio.workflow.unsafe.in_sandbox
  in-activity:
    - temporalio.activity.in_activity
  activity-only:
    - temporalio.activity.{info,heartbeat,is_cancelled}
  replaying:
    - "{temporalio,determinism_runtime}.workflow.unsafe.is_replaying{,_history_events}"
  read-only:
    - temporalio.workflow.unsafe.is_read_only
  registers-query:
    - temporalio.workflow.set_{query,dynamic_query}_handler
  registers-update:
    - temporalio.workflow.set_{update,dynamic_update}_handler
  holds-tools:
    - "{mistralai.workflows,mistralai_workflows}.plugins.mistralai{,.agent}.Agent"
    - agents{,.agent}.Agent{,[]}
  lifts-sandbox:
    - temporalio.workflow.unsafe.sandbox_unrestricted
    - mistralai.workflows.workflow.unsafe.skip_determinism_enforcement
  lets-errors-through:
    - mistralai.workflows.{task,task_from,run_activities_locally}()
    - asyncio.{Lock,Semaphore,BoundedSemaphore,TaskGroup,timeout,timeout_at}()
  ordered-wait:
    - "{temporalio,determinism_runtime}.workflow.{wait,as_completed}"
  names-its-target:
    - temporalio.workflow.{execute,start}_{activity,local_activity}{,_class,_method}
    - temporalio.workflow.{{execute,start}_child_workflow,patched,deprecate_patch}
    - temporalio.workflow.{get_external_workflow_handle(),get_external_workflow_handle_for(),start_child_workflow(),
        ChildWorkflowHandle()}.signal
    - temporalio.workflow.create_nexus_client().{start,execute}_operation
    - "{mistralai.workflows,mistralai_workflows,determinism_runtime}{,.workflow}.execute_workflow"
  waits:
    - "{temporalio,mistralai.workflows,mistralai_workflows,determinism_runtime}.workflow.wait_condition"
    - asyncio.{Event().{set,wait},Semaphore().{acquire,release},Queue().get}
  asks-for-patch: [temporalio.workflow.patched]
  reaches-other-workflow:
    - temporalio.workflow.{get_external_workflow_handle,get_external_workflow_handle_for}().{signal,cancel}
  sdk-helpers: [mistralai.workflows, mistralai_workflows, temporalio.contrib, agents]
  sdk-package: [temporalio, mistralai, determinism_runtime]
