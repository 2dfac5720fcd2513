# HTTP, WebSocket, gRPC and other protocol clients. What a response can do has no row: the request is the finding.
ban:
  DET202:
    - requests.{get,post,put,patch,delete,head,options,request,session}
    - requests.Session{,().{get,post,put,patch,delete,head,options,request,send}}
    - httpx.{get,post,put,patch,delete,head,options,request,stream}
    - httpx.{Client,AsyncClient}{,().{get,post,put,patch,delete,head,options,request,stream,send}}
    - httpx_sse.{connect_sse,aconnect_sse}
    - aiohttp.{request,TCPConnector,UnixConnector}
    - aiohttp.ClientSession{,().{get,post,put,patch,delete,head,options,request,ws_connect}}
    - aiohttp.web.{run_app,TCPSite}
    - urllib3.{request,connection_from_url}
    - urllib3.{PoolManager,ProxyManager,HTTPConnectionPool,HTTPSConnectionPool}{,().{request,urlopen}}
    - httplib2.Http{,().request}
    - curl_cffi{,.requests}.{get,post,put,patch,delete,head,request}
    - curl_cffi{,.requests}.{Session,AsyncSession}{,().{get,post,put,patch,delete,head,request}}
    - pycurl.Curl{,().perform}
    - tornado.httpclient.{HTTPClient,AsyncHTTPClient}{,().fetch}
    - websockets{,.client,.asyncio.client,.sync.client}.{connect,unix_connect}
    - websockets{,.server,.asyncio.server,.sync.server}.serve
    - websocket.{create_connection,WebSocketApp,WebSocketApp().run_forever}
    - grpc{,.aio}.{insecure_channel,secure_channel,server}
    - grpclib.client.Channel
    - gql.Client{,().{execute,execute_async,subscribe}}
    - zeep.{Client,AsyncClient}{,().service.*}
    - paramiko.SSHClient{,().{connect,exec_command,invoke_shell,open_sftp}}
    - paramiko.Transport
    - asyncssh.connect
    - dns.{resolver,asyncresolver}{,.Resolver()}.{resolve,resolve_address}
    - ldap3.Connection{,().{bind,search,add,modify,delete}}
    - anyio.{connect_tcp,connect_unix,create_tcp_listener,create_udp_socket,getaddrinfo}
    - trio.{open_tcp_stream,open_ssl_over_tcp_stream,open_unix_socket,serve_tcp}
    - playwright.{sync_api.sync_playwright,async_api.async_playwright}
    - selenium.webdriver.{Chrome,Firefox,Edge,Safari,Remote}
    - uvicorn.run

same:
  httpx2: httpx
  urllib3{,.connectionpool}.connection_from_url(): urllib3.HTTPConnectionPool()
  urllib3.PoolManager().connection_from_{url,host}(): urllib3.HTTPConnectionPool()
  requests.api: requests
  requests.sessions.Session: requests.Session
  requests.session(): requests.Session()
  aiohttp.client.ClientSession: aiohttp.ClientSession
  urllib3.poolmanager.PoolManager: urllib3.PoolManager
  paramiko.client.SSHClient: paramiko.SSHClient
