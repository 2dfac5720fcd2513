# SQL drivers and object-relational mappers. Building a query has no row; running one has.
ban:
  DET203:
    - psycopg.connect
    - psycopg.{Connection,AsyncConnection}{.connect,().{execute,commit,rollback,transaction}}
    - psycopg.{Cursor,AsyncCursor}().{execute,executemany,copy,stream}
    - psycopg_pool.{ConnectionPool,AsyncConnectionPool}{,().{open,connection,getconn}}
    - psycopg2.connect
    - psycopg2.extensions.connection().{commit,rollback}
    - psycopg2.extensions.cursor().{execute,executemany,callproc,copy_from,copy_to,copy_expert}
    - psycopg2.extras.{execute_batch,execute_values}
    - psycopg2.pool.{SimpleConnectionPool,ThreadedConnectionPool}{,().getconn}
    - asyncpg.{connect,create_pool}
    - asyncpg.{Connection,Pool}().{execute,executemany,fetch,fetchrow,fetchval,fetchmany,copy_*}
    - asyncpg.{Connection().{prepare,transaction,cursor},Pool().acquire}
    - aiosqlite.connect
    - aiosqlite.Connection().{execute,executemany,executescript,execute_fetchall,commit,rollback}
    # Drivers whose connections follow the DB-API.
    - "{pymysql,MySQLdb,mysql.connector,mariadb,aiomysql,asyncmy,aiopg,pg8000,pyodbc,pymssql,oracledb,cx_Oracle,
        snowflake.connector,databricks.sql,trino.dbapi,redshift_connector}.connect{,().{commit,rollback,
        cursor().{execute,executemany}}}"
    - "{pymysql,MySQLdb,mysql.connector,mariadb,aiomysql,asyncmy,aiopg,pg8000,pymssql,oracledb,cx_Oracle,
        snowflake.connector,redshift_connector}.connect().cursor().callproc"
    - pyodbc.connect().execute
    - snowflake.connector.connect().execute_{string,stream}
    - "{aiomysql,asyncmy,aiopg,oracledb}.create_pool{,().acquire}"
    # DuckDB without a file is in-memory work.
    - {name: duckdb.connect, if-argument: [0, database], unless-argument: [0, database], unless-text: ":memory:"}
    - duckdb.read_{csv,json,parquet}
    - clickhouse_connect.{get_client,get_async_client}{,().{query,query_df,command,insert,insert_df}}
    - clickhouse_driver.Client{,().{execute,execute_iter}}
    - databases.Database{,().{connect,execute,execute_many,fetch_all,fetch_one,fetch_val,iterate,transaction}}
    - pandas.read_sql{,_query,_table}
    - pandas.{DataFrame,Series}().to_sql
    - polars.{read_database,read_database_uri,DataFrame().write_database}

    - sqlalchemy.{create_engine,engine_from_config}
    - sqlalchemy.ext.asyncio.{create_async_engine,async_engine_from_config}
    - sqlalchemy.{Engine,ext.asyncio.AsyncEngine}().{connect,begin,raw_connection,dispose}
    - sqlalchemy.{Connection,ext.asyncio.AsyncConnection}().{execute,exec_driver_sql,scalar,scalars,begin,commit,
        rollback}
    - sqlalchemy.{orm.Session,ext.asyncio.AsyncSession}{,().{execute,scalar,scalars,get,get_one,merge,delete,refresh,
        flush,begin,commit,rollback,connection}}
    - sqlalchemy.orm.Session().{bulk_save_objects,bulk_insert_mappings,bulk_update_mappings}
    - sqlalchemy.ext.asyncio.{AsyncConnection,AsyncSession}().{stream,stream_scalars,run_sync}
    - sqlalchemy.{orm.{sessionmaker,scoped_session},ext.asyncio.{async_sessionmaker,async_scoped_session}}(){,.begin}
    - sqlalchemy.{orm.scoped_session,ext.asyncio.async_scoped_session}().{execute,scalar,scalars,get,get_one,merge,
        delete,refresh,flush,commit,rollback,connection}
    - sqlalchemy.orm.Query().{all,first,one,one_or_none,scalar,get,count,update,delete,__iter__}
    - sqlalchemy.MetaData().{create_all,drop_all,reflect}
    # SQLModel's sessions are SQLAlchemy's, with this method added.
    - sqlalchemy.{orm.Session,ext.asyncio.AsyncSession}().exec

    - django.db.models.QuerySet().{,a}{get,create,get_or_create,update_or_create,bulk_create,bulk_update,count,in_bulk,
        iterator,latest,earliest,first,last,aggregate,exists,contains,update,delete,explain}
    - django.db.models.QuerySet().__iter__
    - django.db.models.Model().{,a}{save,delete,refresh_from_db}
    - django.db.{connection,connections[]}.cursor
    - django.db.transaction.{atomic,commit,rollback}
    - django.shortcuts.{,a}get_{object,list}_or_404
    - peewee.Model.{create,get,get_or_none,get_or_create,get_by_id,delete_by_id,bulk_create,bulk_update,create_table}
    - peewee.Model().{save,delete_instance}
    - peewee.ModelSelect().{execute,get,first,count,exists,scalar,__iter__}
    - tortoise.Tortoise.{init,generate_schemas}
    - tortoise.Model.{create,get,get_or_none,get_or_create,update_or_create,bulk_create,first,exists}
    - tortoise.Model().{save,delete,refresh_from_db,fetch_related}
    - prisma.Prisma{,().**}

same:
  psycopg.{connect,Connection.connect}(): psycopg.Connection()
  psycopg.AsyncConnection.connect(): psycopg.AsyncConnection()
  psycopg.Connection().cursor(): psycopg.Cursor()
  psycopg.AsyncConnection().cursor(): psycopg.AsyncCursor()
  psycopg_pool.ConnectionPool().{connection,getconn}(): psycopg.Connection()
  psycopg_pool.AsyncConnectionPool().{connection,getconn}(): psycopg.AsyncConnection()
  psycopg2.connect(): psycopg2.extensions.connection()
  psycopg2.extensions.connection().cursor(): psycopg2.extensions.cursor()
  asyncpg.connection.Connection: asyncpg.Connection
  asyncpg.pool.Pool: asyncpg.Pool
  asyncpg.{connect,Pool().acquire}(): asyncpg.Connection()
  asyncpg.create_pool(): asyncpg.Pool()
  aiosqlite.connect(): aiosqlite.Connection()

  sqlalchemy.engine{,.create}.create_engine: sqlalchemy.create_engine
  sqlalchemy.engine{,.base}.Engine: sqlalchemy.Engine
  sqlalchemy.engine{,.base}.Connection: sqlalchemy.Connection
  sqlalchemy.orm.{session,query,scoping}: sqlalchemy.orm
  sqlalchemy.ext.asyncio.{session,engine}: sqlalchemy.ext.asyncio
  sqlalchemy.{create_engine,engine_from_config}(): sqlalchemy.Engine()
  sqlalchemy.Engine().{connect,begin}(): sqlalchemy.Connection()
  sqlalchemy.ext.asyncio.{create_async_engine,async_engine_from_config}(): sqlalchemy.ext.asyncio.AsyncEngine()
  sqlalchemy.ext.asyncio.AsyncEngine().{connect,begin}(): sqlalchemy.ext.asyncio.AsyncConnection()
  sqlalchemy.orm.{sessionmaker,scoped_session}(){,.begin}(): sqlalchemy.orm.Session()
  sqlalchemy.ext.asyncio.{async_sessionmaker,async_scoped_session}(){,.begin}(): sqlalchemy.ext.asyncio.AsyncSession()
  sqlalchemy.orm.{Session,scoped_session}().query(): sqlalchemy.orm.Query()
  ? sqlalchemy.orm.Query().{filter,filter_by,where,join,outerjoin,order_by,group_by,having,limit,offset,distinct,
      options,with_for_update,with_entities,select_from}()
  : sqlalchemy.orm.Query()
  "{sqlalchemy.orm.{DeclarativeBase,declarative_base()},sqlmodel.SQLModel}.metadata": sqlalchemy.MetaData()
  sqlmodel.create_engine: sqlalchemy.create_engine
  sqlmodel.Session: sqlalchemy.orm.Session
  sqlmodel.ext.asyncio.session.AsyncSession: sqlalchemy.ext.asyncio.AsyncSession

  django.db.models.base.Model: django.db.models.Model
  django.db.models.query.QuerySet: django.db.models.QuerySet
  django.contrib.auth.{get_user_model(),models.{User,Group,Permission,AbstractUser,AbstractBaseUser}}:
    django.db.models.Model
  django.db.models.{Model.objects,Model._default_manager,Manager()}: django.db.models.QuerySet()
  ? django.db.models.QuerySet().{all,filter,exclude,annotate,alias,order_by,reverse,distinct,values,values_list,dates,
      datetimes,union,intersection,difference,select_related,prefetch_related,extra,defer,only,using,select_for_update,
      raw,get_queryset}()
  : django.db.models.QuerySet()
  django.db.models.QuerySet(){[],.{,a}{get,create,first,last,latest,earliest}()}: django.db.models.Model()
  peewee.Model.{select,update,delete,insert,insert_many}(): peewee.ModelSelect()
  peewee.ModelSelect().{where,join,order_by,group_by,limit,offset,dicts,tuples}(): peewee.ModelSelect()
  tortoise.models.Model: tortoise.Model
