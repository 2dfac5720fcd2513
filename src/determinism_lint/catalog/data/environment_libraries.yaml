# Libraries that read settings or the state of the host.
ban:
  DET204:
    - dotenv.{load_dotenv,dotenv_values,find_dotenv,get_key,set_key,unset_key}
    - decouple.{config,AutoConfig(),Config(),RepositoryEnv,RepositoryIni}
    - environs.{env,Env()}{,.{read_env,str,bool,int,float,decimal,list,dict,json,datetime,date,timedelta,url,uuid,path,
        enum,log_level}}
    - environ.Env{.read_env,(),().{read_env,str,bool,int,float,list,dict,json,url,db,cache,path}}
    - pydantic_settings.BaseSettings
    - pydantic{,.v1}.BaseSettings
    - starlette.config.Config()
    - dynaconf.Dynaconf{,().get}
    - keyring.{get_password,get_credential,set_password,delete_password}
    - platformdirs.{user,site}_*
    - psutil.{cpu_count,cpu_percent,cpu_times,cpu_freq,getloadavg,virtual_memory,swap_memory,disk_usage,disk_partitions,
        disk_io_counters,net_connections,net_if_addrs,net_io_counters,boot_time,users,pids,pid_exists,process_iter,
        Process}
    - kubernetes{,_asyncio}.config.{load_kube_config,load_incluster_config}
    - temporalio.envconfig.{ClientConfig.{load,load_client_connect_config},ClientConfigProfile.load}
    - click.{prompt,confirm}
    - rich.prompt.{Prompt,IntPrompt,Confirm}.ask

same:
  dotenv.main: dotenv
  pydantic_settings.main.BaseSettings: pydantic_settings.BaseSettings
