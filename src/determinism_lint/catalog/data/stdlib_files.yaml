# The standard library's access to files. What an opened file can do has no row: opening it is the finding.
ban:
  DET201:
    - builtins.open
    - io.{open,open_code,FileIO}
    - codecs.open
    - tokenize.open
    - os.{open,fdopen,close,closerange,dup,dup2,pipe,pipe2,read,readv,pread,preadv,write,writev,pwrite,pwritev,lseek,
        sendfile,copy_file_range,fsync,fdatasync,sync,truncate,ftruncate,lockf,memfd_create,openpty,fpathconf,
        posix_fallocate}
    - os.{access,stat,lstat,fstat,statvfs,fstatvfs,pathconf,listdir,scandir,walk,fwalk,readlink,listdrives,listmounts,
        listvolumes}
    - os.{mkdir,makedirs,mkfifo,mknod,remove,unlink,rmdir,removedirs,rename,renames,replace,link,symlink,utime,chmod,
        fchmod,chown,fchown,lchown,getxattr,setxattr,listxattr,removexattr}
    - os.path.{exists,lexists,isfile,isdir,islink,ismount,isjunction,getsize,getatime,getmtime,getctime,realpath,
        samefile,sameopenfile}
    - pathlib.Path{,()}.{open,read_text,read_bytes,write_text,write_bytes,exists,is_file,is_dir,is_symlink,is_mount,
        is_junction,is_socket,is_fifo,is_block_device,is_char_device,stat,lstat,owner,group,samefile,resolve,readlink,
        iterdir,glob,rglob,walk,mkdir,touch,unlink,rmdir,rename,replace,chmod,lchmod,symlink_to,hardlink_to,copy,
        copy_into,move,move_into}
    - pathlib.Path().info.{exists,is_dir,is_file,is_symlink}
    - shutil.{copy,copy2,copyfile,copymode,copystat,copytree,move,rmtree,chown,disk_usage,which,make_archive,
        unpack_archive}
    - glob.{glob,iglob}
    - tempfile.{TemporaryFile,NamedTemporaryFile,SpooledTemporaryFile,TemporaryDirectory,mkstemp,mkdtemp,mktemp}
    - filecmp.{cmp,cmpfiles,dircmp}
    - fileinput.{input,FileInput}
    - linecache.{getline,getlines}
    - fcntl.{fcntl,ioctl,flock,lockf}
    - "{gzip,bz2,lzma,compression.zstd,wave}.open"
    - "{bz2.BZ2File,lzma.LZMAFile,compression.zstd.ZstdFile}"
    - xml.{etree.ElementTree.{parse,iterparse},dom.{minidom,pulldom}.parse,sax.parse}
    - xml.etree.ElementTree.ElementTree().{parse,write}
    - {name: xml.etree.ElementTree.ElementTree, if-argument: [1, file]}
    - mmap.mmap
    - gettext.{translation,install,find,Catalog}
    - readline.{{read,write,append}_history_file,read_init_file}
    - {name: gzip.GzipFile, unless-argument: [3, fileobj]}
    - {name: "tarfile.{open,TarFile,TarFile.open}", unless-argument: [2, fileobj]}
    - tarfile.TarFile().{add,extract,extractall}
    - zipfile.{ZipFile,Path,is_zipfile}
    - zipfile.ZipFile().{write,extract,extractall}
    - zipapp.create_archive
    - configparser.{ConfigParser,RawConfigParser}().read
    - netrc.netrc
    - mailbox.{Maildir,mbox,MH,Babyl,MMDF}
    - mimetypes.read_mime_types
    - logging.FileHandler
    - logging.handlers.{RotatingFileHandler,TimedRotatingFileHandler,WatchedFileHandler}
    - logging.config.fileConfig
    - {name: logging.basicConfig, if-argument: [filename]}
    - ssl.SSLContext().{load_cert_chain,load_dh_params}
    - runpy.run_path
    - py_compile.compile
    - compileall.compile_{dir,file,path}
    - venv.create
    - pkgutil.get_data
    - importlib.resources.{read_text,read_binary,open_text,open_binary,path,as_file,contents,is_resource}
    - importlib.resources.abc.Traversable().{open,read_text,read_bytes,iterdir,is_file,is_dir}
  DET203:
    - sqlite3.{connect,Connection}
    - sqlite3.Connection().{execute,executemany,executescript,commit,rollback,backup,blobopen,iterdump}
    - sqlite3.Cursor().{execute,executemany,executescript}
    - shelve.{open,DbfilenameShelf}
    - dbm.{open,whichdb}
    - dbm.{dumb,gnu,ndbm,sqlite3}.open

trust:
  - {name: "sqlite3.{connect,Connection}", if-argument: [0, database], if-text: ":memory:"}

same:
  compression.gzip: gzip
  compression.bz2: bz2
  compression.lzma: lzma
  xml.etree.ElementTree.parse(): xml.etree.ElementTree.ElementTree()
  "{posixpath,ntpath}": os.path
  pathlib.{PosixPath,WindowsPath}: pathlib.Path
  pathlib.Path.{cwd,home,from_uri}(): pathlib.Path()
  pathlib.Path().{parent,parents[]}: pathlib.Path()
  ? pathlib.Path().{__truediv__,__rtruediv__,joinpath,with_name,with_stem,with_suffix,with_segments,relative_to,
      absolute,expanduser,resolve,readlink,rename,replace}()
  : pathlib.Path()
  pathlib.Path().{iterdir,glob,rglob}()[]: pathlib.Path()
  importlib.resources.files(): importlib.resources.abc.Traversable()
  importlib.resources.abc.Traversable().{joinpath,__truediv__}(): importlib.resources.abc.Traversable()
  sqlite3.dbapi2: sqlite3
  sqlite3.connect(): sqlite3.Connection()
  sqlite3.Connection().cursor(): sqlite3.Cursor()
