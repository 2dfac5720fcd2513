# The names whose use raises in Temporal's default sandbox, which is Mistral's too. A name alone cannot tell:
#
# - Where the code is. Only builtin `open`, and what goes through it, is refused in a passed-through module of the
#   project. Passing a standard module through changes nothing. The loop's refusals hold with the sandbox off too.
# - When it runs. At import the builtins, `os`, `time`, `uuid`, `platform`, `socket`, `select*`, `signal`, `threading`,
#   `multiprocessing`, `concurrent.futures` and `mmap` are allowed.
# - Where an object came from. `Path("f").read_text()` raises, but not `(Path(".") / "f").read_text()`, and not
#   `workflow.now().now()`: only what is reached straight from the module is watched. An object that was built at
#   import or in a passed-through module is not.
# - The spelling, where `same` joins two. `secrets.SystemRandom` raises and `random.SystemRandom` does not, so it is
#   left out. `anyio.Path` and `posixpath` are not watched.
# - What a library imports on first use. `numpy.random.rand()` raises for that reason, even with a seed, and after
#   `from numpy.random import rand` it does not, so it is left out.
# - The versions. From Python 3.13.12 on, `os.path` is allowed. temporalio 1.38 refuses `time.clock_gettime` and 1.29
#   does not, so it is left out.
# - Whether the error is seen: `except Exception` swallows it.
roles:
  sandbox-refuses:
    - builtins.{open,input,breakpoint}
    - "{curses,dbm,filecmp,fileinput,ftplib,getopt,getpass,gettext,glob,imaplib,locale,mmap,multiprocessing,platform,
        poplib,readline,sched,select,selectors,shelve,shutil,signal,smtplib,socket,socketserver,subprocess,tempfile,
        threading,webbrowser,xmlrpc,concurrent.futures,http.{client,server},urllib.request}.**"
    - "{bz2,gzip,lzma,tarfile}.open"
    - "{tarfile.TarFile,zipfile.ZipFile}().{extract,extractall}"
    - marshal.{dump,load}
    - datetime.{date.today,datetime.{now,today,utcnow}}
    - zoneinfo.ZoneInfo.{clear_cache,from_file}
    - time.{localtime,sleep,tzset,get_clock_info,pthread_getcpuclockid}
    - time.{time,monotonic,perf_counter,process_time,thread_time}{,_ns}
    - uuid.{uuid1,uuid4,uuid7}
    - random.{random,uniform,triangular,randint,randrange,randbytes,getrandbits,choice,choices,sample,shuffle,gauss,
        seed,getstate,setstate,*variate}
    - secrets.{choice,randbelow,randbits,token_*}
    - pathlib.Path{,()}.{chmod,cwd,exists,expanduser,glob,group,hardlink_to,home,is_block_device,is_char_device,is_dir,
        is_fifo,is_file,is_mount,is_socket,is_symlink,iterdir,lchmod,lstat,mkdir,open,owner,read_bytes,read_text,rename,
        replace,resolve,rglob,rmdir,samefile,stat,symlink_to,touch,unlink,write_bytes,write_text}
    # All of `os` but `os.stat`. A pattern cannot leave one name out.
    - os.{_exit,a*,c*,d*,e*,f*,g*,i*,k*,l*,m*,n*,o*,p*,r*,sc*,se*,sp*,startfile,statvfs,strerror,sy*,t*,u*,w*}
    - os.{path,environ,environb}.*

    # These are not on the sandbox's list, but go through something that is.
    - codecs.open
    - "{requests,httpx}.{get,post,put,patch,delete,head,options,request}"
    - httpx.{stream,Client,AsyncClient}
    - requests.Session().{get,post,put,patch,delete,head,options,request}
    - httpx.{Client,AsyncClient}().{get,post,put,patch,delete,head,options,request,stream,send}
  refused-when-passed-through: [builtins.open]
  loop-refuses:
    - asyncio.{to_thread,create_subprocess_exec,create_subprocess_shell,open_connection,open_unix_connection}
    - asyncio.get_event_loop().{run_in_executor,subprocess_exec,subprocess_shell,create_connection,getaddrinfo}
