# Key-value, document, graph, search and vector stores.
ban:
  DET203:
    - redis{,.asyncio}.{from_url,ConnectionPool,ConnectionPool.from_url,Sentinel}
    - redis{,.asyncio}.{Redis,RedisCluster}{,.from_url,().*}
    - redis{,.asyncio}.Sentinel().{discover_*,sentinel_*,execute_command}
    - redis{,.asyncio}.Redis().{pipeline().{execute,watch},register_script(),pubsub().*}
    - redis{,.asyncio}.Redis().lock().{acquire,release,extend,reacquire,locked,owned}
    - redis{,.asyncio}.Redis().{json,ft,ts}().*
    - pymemcache{,.client,.client.base}.{Client,PooledClient}{,().*}
    - django.core.cache.{cache,caches[]}.{,a}{get,set,add,delete,get_or_set,get_many,set_many,delete_many,has_key,touch,
        incr,decr,clear}
    - diskcache.{Cache,FanoutCache}{,().{get,set,add,delete,pop,incr,clear}}
    - etcd3.client{,().*}

    - pymongo.MongoClient{,().{server_info,list_databases,list_database_names,drop_database,start_session}}
    # A database is also an attribute of the client, and a collection one of the database.
    - pymongo.{database.Database(),MongoClient().*}.{command,create_collection,drop_collection,list_collections,
        list_collection_names}
    - pymongo.{collection.Collection(),database.Database().*,MongoClient().*{.*,[]}}.{find,find_one,find_one_and_delete,
        find_one_and_replace,find_one_and_update,insert_one,insert_many,update_one,update_many,replace_one,delete_one,
        delete_many,bulk_write,aggregate,distinct,count_documents,estimated_document_count,create_index,create_indexes,
        drop_index,drop,watch}
    - mongoengine.{connect,Document().{save,delete,update,reload}}
    - beanie.{init_beanie,Document.{get,find_one,insert_one,insert_many},Document().{insert,save,replace,delete}}
    - cassandra.cluster.Cluster{,().connect,().connect().{execute,execute_async,prepare}}
    - neo4j.{GraphDatabase,AsyncGraphDatabase}.driver
    - neo4j.{Driver,AsyncDriver}().{session,execute_query,verify_connectivity}
    - neo4j.{Session,AsyncSession}().{run,execute_read,execute_write,begin_transaction}
    - elasticsearch.{Elasticsearch,AsyncElasticsearch}{,().**}
    - elasticsearch.helpers.{,async_}{bulk,streaming_bulk,scan}
    - opensearchpy.{OpenSearch,AsyncOpenSearch}{,().**}
    - influxdb_client.InfluxDBClient{,().{write_api,query_api}().*}
    - supabase.{create_client,acreate_client,create_async_client}
    - supabase.Client().{table,from_,rpc}

    - qdrant_client.{QdrantClient,AsyncQdrantClient}{,().*}
    - pinecone.{Pinecone,PineconeAsyncio}{,().*,().Index().*}
    - weaviate.{connect_to_*,use_async_with_*,Client,WeaviateClient}
    - weaviate.WeaviateClient().collections.{create,delete,exists,list_all,
        {get,use}().{query,data,generate,aggregate}.*}
    # Chroma's plain Client is in memory.
    - chromadb.{HttpClient,AsyncHttpClient,PersistentClient,CloudClient}{,().*,().*_collection().*}
    - pymilvus.{MilvusClient,AsyncMilvusClient}{,().{search,query,get,insert,upsert,delete,*_collection}}
    - pymilvus.connections.connect
    - lancedb.{connect,connect_async}{,().{open_table,create_table,drop_table,table_names}}

trust:
  - redis{,.asyncio}.{Redis,RedisCluster}().{pipeline,get_encoder,get_connection_kwargs,register_script}
  - elasticsearch.{Elasticsearch,AsyncElasticsearch}().options

same:
  valkey: redis
  aioredis: redis.asyncio
  redis.{StrictRedis,Valkey,client.Redis}: redis.Redis
  redis.cluster.RedisCluster: redis.RedisCluster
  redis.asyncio.{StrictRedis,Valkey,client.Redis}: redis.asyncio.Redis
  redis.asyncio.cluster.RedisCluster: redis.asyncio.RedisCluster
  redis.sentinel.Sentinel: redis.Sentinel
  redis.asyncio.sentinel.Sentinel: redis.asyncio.Sentinel
  redis.{from_url,Redis.{from_url,from_pool},Sentinel().{master_for,slave_for}}(): redis.Redis()
  redis.asyncio.{from_url,Redis.{from_url,from_pool},Sentinel().{master_for,slave_for}}(): redis.asyncio.Redis()
  # A pipeline's commands give the pipeline, but for `execute`.
  redis.Redis().pipeline().*(): redis.Redis().pipeline()
  redis.asyncio.Redis().pipeline().*(): redis.asyncio.Redis().pipeline()
  redis{,.asyncio}.Redis().pipeline().execute(): builtins.list()

  # The asynchronous classes have the same methods.
  pymongo.{AsyncMongoClient,mongo_client.MongoClient}: pymongo.MongoClient
  pymongo.asynchronous.database.AsyncDatabase: pymongo.database.Database
  pymongo.asynchronous.collection.AsyncCollection: pymongo.collection.Collection
  motor.motor_asyncio.AsyncIOMotorClient: pymongo.MongoClient
  motor.motor_asyncio.AsyncIOMotorDatabase: pymongo.database.Database
  motor.motor_asyncio.AsyncIOMotorCollection: pymongo.collection.Collection
  pymongo.MongoClient(){[],.get_database(),.get_default_database()}: pymongo.database.Database()
  pymongo.{database.Database()[],{database.Database(),MongoClient().*}.get_collection()}:
    pymongo.collection.Collection()

  neo4j.GraphDatabase.driver(): neo4j.Driver()
  neo4j.AsyncGraphDatabase.driver(): neo4j.AsyncDriver()
  neo4j.Driver().session(): neo4j.Session()
  neo4j.AsyncDriver().session(): neo4j.AsyncSession()
  elasticsearch.Elasticsearch().options(): elasticsearch.Elasticsearch()
  elasticsearch.AsyncElasticsearch().options(): elasticsearch.AsyncElasticsearch()
  supabase.{create_client,acreate_client,create_async_client,AsyncClient}(): supabase.Client()
  weaviate.connect_to_*(): weaviate.WeaviateClient()
