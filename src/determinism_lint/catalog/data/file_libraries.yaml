# Libraries that read and write files, data frames among them.
ban:
  DET201:
    - aiofiles.open
    - aiofiles.os.{stat,access,listdir,scandir,mkdir,makedirs,rmdir,removedirs,remove,unlink,rename,renames,replace,
        link,symlink,readlink,sendfile}
    - aiofiles.{os.path,ospath}.{exists,isfile,isdir,islink,ismount,getsize,getatime,getmtime,getctime,samefile}
    - aiofiles.tempfile.{TemporaryFile,NamedTemporaryFile,SpooledTemporaryFile,TemporaryDirectory}
    - aiofile.{async_open,AIOFile}
    - anyio.{open_file,TemporaryFile,NamedTemporaryFile,TemporaryDirectory,mkstemp,mkdtemp}
    - trio.open_file
    - fsspec.{open,open_files,open_local}
    - fsspec.filesystem().{open,cat,cat_file,pipe,get,put,ls,glob,find,walk,exists,isfile,isdir,info,mkdir,makedirs,rm,
        cp,mv}
    - smart_open.open
    - filelock.{FileLock,SoftFileLock}{,().acquire}
    - joblib.{dump,load}
    - numpy.{load,loadtxt,genfromtxt,fromfile,memmap,save,savez,savez_compressed,savetxt}
    - numpy.ndarray().tofile
    - scipy.io.{loadmat,savemat}
    - torch.{load,save}
    - h5py.File
    - pandas.read_{csv,table,fwf,json,html,xml,excel,parquet,feather,orc,hdf,pickle,sas,spss,stata}
    - pandas.{ExcelFile,ExcelWriter,HDFStore}
    - pandas.DataFrame().to_{excel,feather,hdf,pickle,stata}
    - pandas.Series().to_{excel,hdf,pickle}
    # Without a target, these return the text or the bytes.
    - {name: "pandas.{DataFrame,Series}().to_{csv,json}", if-argument: [0, path_or_buf]}
    - {name: "pandas.DataFrame().to_{parquet,orc}", if-argument: [0, path]}
    - {name: "pandas.DataFrame().to_{html,markdown,latex,string}", if-argument: [0, buf]}
    - {name: pandas.DataFrame().to_xml, if-argument: [0, path_or_buffer]}
    - polars.{read,scan}_{csv,parquet,ipc,ndjson,delta}
    - polars.read_{json,excel,avro,ods}
    - polars.DataFrame().write_{parquet,avro,excel,delta}
    - {name: "polars.DataFrame().write_{csv,json,ndjson,ipc}", if-argument: [0, file]}
    - polars.LazyFrame().sink_{csv,parquet,ipc,ndjson}
    - pyarrow.parquet.{read_table,read_metadata,read_schema,write_table,write_to_dataset,ParquetFile,ParquetWriter,
        ParquetDataset}
    - pyarrow.{csv.{read_csv,open_csv,write_csv},json.read_json,feather.{read_table,read_feather,write_feather}}
    - pyarrow.dataset.write_dataset
    - dask.dataframe.read_{csv,json,parquet}
    - daft.read_{csv,json,parquet}
    - openpyxl.{load_workbook,Workbook().save}
    - cv2.{imread,imwrite}
    - matplotlib.pyplot.{imread,imsave}
    - jinja2.FileSystemLoader
    - pydantic{,.types}.{File,Directory,New,Socket}Path

same:
  lxml.etree: xml.etree.ElementTree
  # These have the methods of pathlib's class, as coroutines.
  anyio.Path: pathlib.Path
  trio.Path: pathlib.Path
  ? pandas.{concat,merge,merge_asof,json_normalize,pivot_table,melt,get_dummies,DataFrame.{from_dict,from_records},
      read_{csv,table,fwf,json,xml,excel,parquet,feather,orc,sql,sql_query,sql_table}}()
  : pandas.DataFrame()
  # A column and a grouping have the methods that matter here, so they count as frames.
  pandas.{DataFrame,Series}(){,.loc,.iloc}[]: pandas.DataFrame()
  ? pandas.{DataFrame,Series}().{agg,apply,assign,astype,copy,drop,drop_duplicates,dropna,explode,fillna,groupby,head,
      map,nlargest,nsmallest,reindex,rename,replace,reset_index,round,sample,sort_index,sort_values,tail,
      value_counts,where}()
  : pandas.DataFrame()
  ? pandas.DataFrame().{count,describe,filter,get_group,join,max,mean,melt,merge,min,pivot,pivot_table,query,
      select_dtypes,set_index,sum,transpose}()
  : pandas.DataFrame()
  pandas.Series().to_frame(): pandas.DataFrame()
  polars.{read_csv,read_json,read_parquet,read_excel,from_dicts,from_pandas,concat,LazyFrame().collect}():
    polars.DataFrame()
  polars.DataFrame(){[],.{filter,select,with_columns,sort,join,head,tail,unique,drop,drop_nulls,rename}()}:
    polars.DataFrame()
  pydantic{,.types}.{File,Directory,New}Path(): pathlib.Path()
  polars.scan_{csv,parquet,ipc,ndjson}(): polars.LazyFrame()
  numpy.{array,asarray,zeros,ones}(): numpy.ndarray()
  openpyxl.load_workbook(): openpyxl.Workbook()
