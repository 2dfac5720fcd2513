# Cloud providers, infrastructure and hosted services.
ban:
  DET202:
    - boto3.{client,resource}{,().**}
    - boto3.resource().*().{put*,get*,delete*,update*,upload*,download*,copy*,load,reload,query,scan,batch_writer,
        send_message*,receive_messages,publish}
    - boto3.resource().*().{objects,object_versions}{,.{all,filter,limit,page_size}()}.{__iter__,delete}
    - boto3.resource().Bucket().Object().{put,get,delete,load,upload*,download*,copy*}
    - boto3.client().{get_paginator().paginate,get_waiter().wait}
    - aioboto3.Session().{client,resource}{,().*}
    - "{botocore,aiobotocore}.session.get_session().create_client{,().*}"
    - s3fs.S3FileSystem{,().*}
    - gcsfs.GCSFileSystem{,().*}
    - minio.Minio{,().*}
    - obstore.{get,put,delete,head,copy,rename}{,_async}
    - obstore.list

    - google.auth.default
    - googleapiclient.discovery.build
    - google.cloud.storage.Client{,().{get_bucket,lookup_bucket,create_bucket,list_buckets,list_blobs}}
    - google.cloud.storage.Bucket().{exists,reload,create,delete,get_blob,list_blobs,copy_blob,rename_blob,delete_blob}
    - google.cloud.storage.Blob().{exists,reload,delete,open,upload_from_*,download_*,generate_signed_url}
    - google.cloud.{pubsub,pubsub_v1}.PublisherClient{,().{publish,create_topic,delete_topic}}
    - google.cloud.{pubsub,pubsub_v1}.SubscriberClient{,().{subscribe,pull,acknowledge,create_subscription}}
    - google.cloud.secretmanager{,_v1}.SecretManagerService{,Async}Client{,().{*_secret,*_secret_version,list_*}}
    - google.cloud.tasks_v2.CloudTasksClient{,().{create_task,delete_task,list_tasks}}

    - azure.identity{,.aio}.*Credential().get_token
    - azure.storage.blob{,.aio}.{BlobServiceClient,ContainerClient,BlobClient}{,.from_connection_string}
    - azure.storage.blob{,.aio}.{BlobServiceClient,ContainerClient,BlobClient}().{create_*,delete_*,list_*,
        get_*_properties}
    - azure.storage.blob{,.aio}.{ContainerClient,BlobClient}().{upload_*,download_*,exists}
    - azure.storage.queue{,.aio}.QueueClient{,.from_connection_string,().{send_message,receive_*,delete_message}}
    - azure.keyvault.secrets{,.aio}.SecretClient{,().*}
    - azure.servicebus{,.aio}.ServiceBusClient{,.from_connection_string}
    - azure.eventhub{,.aio}.EventHub{Producer,Consumer}Client{,.from_connection_string}

    - docker.{from_env,DockerClient,APIClient}{,().**}
    - kubernetes{,_asyncio}.client.{ApiClient,*Api}
    - kubernetes{,_asyncio}.client.*Api().*
    - hvac.Client{,().**}
    - github.Github{,().{get_*,search_*}}
    - gitlab.Gitlab{,().**}
    - jira.JIRA{,().*}
    - stripe.StripeClient{,().**}
    - stripe.*{,.*}.{create,retrieve,modify,list,search,delete,cancel,confirm,capture}{,_async}

    - dapr{,.aio}.clients.DaprClient{,().*}
  DET203:
    - dapr{,.aio}.clients.DaprClient().{get_state,get_bulk_state,save_state,save_bulk_state,delete_state,query_state,
        execute_state_transaction}
    - google.cloud.bigquery.Client{,().{query*,get_*,list_*,create_*,update_*,delete_*,insert_*,load_*}}
    - google.cloud.firestore.{Client,AsyncClient}
    - google.cloud.firestore.{Client,AsyncClient}().collection().{add,{,where().}{get,stream},
        document().{get,create,set,update,delete}}
    - google.cloud.{spanner,datastore,bigtable}.Client
    - azure.cosmos{,.aio}.CosmosClient{,.from_connection_string}
    - azure.cosmos{,.aio}.CosmosClient().get_database_client().get_container_client().{*_item,*_items}

trust:
  # These only name a resource.
  - boto3.resource().{Bucket,Object,Table,Queue,Topic}

same:
  botocore.session.Session(): botocore.session.get_session()
  aiobotocore.session.AioSession(): aiobotocore.session.get_session()
  boto3{,.session}.Session().client: boto3.client
  boto3{,.session}.Session().resource: boto3.resource
  google.cloud.storage.client.Client: google.cloud.storage.Client
  google.cloud.storage.Client().{bucket,get_bucket}(): google.cloud.storage.Bucket()
  google.cloud.storage.Bucket().{blob,get_blob}(): google.cloud.storage.Blob()
  azure.storage.blob{,.aio}.BlobServiceClient.from_connection_string(): azure.storage.blob.BlobServiceClient()
  azure.storage.blob{,.aio}.{ContainerClient.from_connection_string,BlobServiceClient().get_container_client}():
    azure.storage.blob.ContainerClient()
  azure.storage.blob{,.aio}.{BlobClient.from_connection_string,{BlobService,Container}Client().get_blob_client}():
    azure.storage.blob.BlobClient()
  dapr.clients.grpc.client.DaprGrpcClient: dapr.clients.DaprClient
  dapr.aio.clients.grpc.client.DaprGrpcClientAsync: dapr.aio.clients.DaprClient
