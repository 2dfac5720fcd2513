# The parts of Mistral's and Temporal's SDKs that are not safe in workflow code.
ban:
  DET101:
    - {name: mistralai.workflows.protocol.v1.streaming.StreamEvent, unless-argument: [timestamp_unix_nano]}
    - {name: mistralai.workflows.protocol.v1.streaming.StreamEventSsePayload, unless-argument: [timestamp]}
    - name: mistralai.workflows.protocol.v1.events.{BaseEvent,WorkflowTask{TimedOut,Failed},
        WorkflowExecution{Started,Completed,Failed,Canceled,ContinuedAsNew},
        CustomTask{Started,InProgress,Completed,Failed,TimedOut,Canceled},
        ActivityTask{Started,Completed,Retrying,Failed}}
      unless-argument: [event_timestamp]
  DET102:
    - {name: mistralai.workflows.plugins.mistralai.CanvasResource, unless-argument: [uri]}
    - name: mistralai.workflows.{conversational,plugins.mistralai}.TodoListItemState
      unless-argument: [id]
    # An item cannot be given an id, and building one is how the SDK is meant to be used. Relying on the id is not.
    - {name: "mistralai.workflows.{conversational,plugins.mistralai}.TodoListItem().id", when: read}
    - name: mistralai.workflows.core.utils{,.id_generator}.generate_two_part_id
      unless-argument: [1, secondary_seed]
  DET202:
    - mistralai.workflows.client.get_mistral_client
    - temporalio.client.Client.connect
    - temporalio.client.Client().{start_*,execute_*,list_*,count_*,create_schedule,workflow_service.*,
        operator_service.*}
    - temporalio.client.WorkflowHandle().{result,signal,query,execute_update,start_update,cancel,terminate,describe,
        fetch_history,fetch_history_events}
    - temporalio.client.WorkflowUpdateHandle().result
    - temporalio.client.ScheduleHandle().{backfill,delete,describe,pause,trigger,unpause,update}
    - temporalio.client.AsyncActivityHandle().{complete,fail,heartbeat,report_cancellation}
    - temporalio.client.ActivityHandle().{result,cancel,terminate,pause,unpause,update_options,restore_original_options,
        describe}
    - temporalio.service.ServiceClient.connect
  DET204:
    - {name: mistralai.workflows.config, when: read}
    - mistralai.workflows.WorkflowsConfig

same:
  mistralai.workflows.client.get_mistral_client(): mistralai.Mistral()
  temporalio.{client.Client.connect,activity.client}(): temporalio.client.Client()
  temporalio.client.Client().{start_activity{,_class,_method},get_activity_handle}(): temporalio.client.ActivityHandle()
  temporalio.client.Client().{start_workflow,get_workflow_handle,get_workflow_handle_for}():
    temporalio.client.WorkflowHandle()
  temporalio.client.Client().{create_schedule,get_schedule_handle}(): temporalio.client.ScheduleHandle()
  temporalio.client.Client().get_async_activity_handle(): temporalio.client.AsyncActivityHandle()
  temporalio.client.WorkflowHandle().{start_update,get_update_handle}(): temporalio.client.WorkflowUpdateHandle()
