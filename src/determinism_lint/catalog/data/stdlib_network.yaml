# The standard library's network clients and servers.
ban:
  DET202:
    - socket.{socket,socketpair,create_connection,create_server,fromfd,getaddrinfo,getnameinfo,gethostbyname,
        gethostbyname_ex,gethostbyaddr,send_fds,recv_fds}
    - socket.socket().{connect,connect_ex,bind,listen,accept,send,sendall,sendto,sendmsg,sendfile,recv,recv_into,
        recvfrom,recvfrom_into,recvmsg}
    - select.{select,poll,epoll,kqueue}
    - selectors.{Default,Select,Poll,Epoll}Selector().select
    - ssl.get_server_certificate
    - ssl.SSLContext().wrap_socket
    - urllib.request.{urlopen,urlretrieve}
    - urllib.request.OpenerDirector().open
    - urllib.robotparser.RobotFileParser().read
    - http.client.{HTTPConnection,HTTPSConnection}{,().connect,().request,().send,().endheaders,().getresponse}
    - http.server.{HTTPServer,ThreadingHTTPServer}
    - socketserver.{,Threading,Forking}{TCP,UDP}Server
    - socketserver.{,Threading}Unix{Stream,Datagram}Server
    - wsgiref.simple_server.make_server
    - xmlrpc.client.ServerProxy{,().**}
    - xmlrpc.server.SimpleXMLRPCServer
    - smtplib.{SMTP,SMTP_SSL,LMTP}{,().{connect,ehlo,helo,starttls,login,sendmail,send_message,verify,noop,quit}}
    - ftplib.{FTP,FTP_TLS}{,().{connect,login,cwd,pwd,dir,nlst,mlsd,mkd,rmd,delete,rename,size,sendcmd,retrbinary,
        retrlines,storbinary,storlines,quit}}
    - imaplib.{IMAP4,IMAP4_SSL,IMAP4_stream}{,().{login,authenticate,select,search,fetch,store,copy,append,expunge,list,
        uid,logout}}
    - poplib.{POP3,POP3_SSL}{,().{user,pass_,stat,list,retr,dele,top,uidl,quit}}
    - telnetlib.Telnet
    - nntplib.{NNTP,NNTP_SSL}
    - logging.handlers.{SocketHandler,DatagramHandler,SysLogHandler,SMTPHandler,HTTPHandler}
    - multiprocessing.connection.{Client,Listener}
    - asyncio.{open_connection,open_unix_connection,start_server,start_unix_server}
    - asyncio.get_event_loop().{create_connection,create_unix_connection,create_server,create_unix_server,
        create_datagram_endpoint,connect_accepted_socket,connect_read_pipe,connect_write_pipe,getaddrinfo,getnameinfo,
        start_tls,sendfile,sock_*,add_reader,add_writer}

same:
  socket.{create_connection,create_server}(): socket.socket()
  ssl.create_default_context(): ssl.SSLContext()
  urllib.request.build_opener(): urllib.request.OpenerDirector()
