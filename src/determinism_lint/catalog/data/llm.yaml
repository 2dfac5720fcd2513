# Model providers' clients, and MCP.
#
# Agent frameworks (agents, pydantic_ai, google.adk, langgraph, strands) have no row: the SDKs' plugins turn their model
# calls into activities.
ban:
  DET202:
    - openai.{,Async}{,Azure,Bedrock}OpenAI{,().**}
    - openai.{chat,completions,responses,embeddings,images,audio,files,moderations,models,batches,vector_stores,beta,
        conversations,fine_tuning,uploads,videos,containers,evals,realtime}.**
    - openai.{ChatCompletion,Completion,Embedding}.{create,acreate}
    - anthropic.{,Async}Anthropic{,Bedrock,Vertex,Foundry,AWS,BedrockMantle,GoogleCloud}{,().**}
    - mistralai.{Mistral,azure.client.MistralAzure,gcp.client.MistralGCP}{,().**}
    - mistralai.{client.MistralClient,async_client.MistralAsyncClient}{,().*}
    - google.genai.Client{,().**}
    - google.genai.Client(){,.aio}.chats.create().{send_message,send_message_stream}
    - google.generativeai.{embed_content,upload_file,list_models}
    - "{google.generativeai,vertexai.generative_models}.GenerativeModel().{generate_content,count_tokens,
        start_chat().send_message}{,_async}"
    - cohere.{,Async}Client{,V2}{,().**}
    - groq.{Groq,AsyncGroq}{,().**}
    - together.{Together,AsyncTogether}{,().**}
    - voyageai.{Client,AsyncClient}{,().{embed,rerank}}
    - ollama.{chat,generate,embed,embeddings,pull,push,list,show}
    - ollama.{Client,AsyncClient}{,().*}
    - litellm.{,a}{completion,text_completion,embedding,responses,image_generation,transcription,rerank}
    - litellm.Router().{,a}{completion,embedding}
    - instructor.from_{openai,anthropic,litellm,provider}().{,chat.completions.,messages.}create
    - replicate.{run,async_run,stream}
    - huggingface_hub.{,Async}InferenceClient{,().**}
    - huggingface_hub.{hf_hub_download,snapshot_download,upload_file,upload_folder,HfApi().*}
    - transformers.{pipeline,*.from_pretrained}
    - sentence_transformers.{SentenceTransformer,CrossEncoder}
    - tavily.{,Async}TavilyClient{,().*}
    # A LangChain model is also handed to durable agents as a mere description, so only calling it has a row.
    - langchain_core.language_models.BaseChatModel().{,a}{invoke,stream,batch,generate}
    - langchain_core.embeddings.Embeddings().{,a}embed_{query,documents}

    - mcp.ClientSession{,().*}
    - mcp.client.sse.sse_client
    - mcp.client.streamable_http.{streamablehttp_client,streamable_http_client}
    - mcp.client.websocket.websocket_client
    - fastmcp.Client{,().*}
  DET205:
    - mcp{,.client.stdio}.stdio_client

trust:
  - openai.{,Async}{,Azure,Bedrock}OpenAI().{with_options,copy,is_closed,api_key.*,base_url.**}
  - anthropic.{,Async}Anthropic{,Bedrock,Vertex,Foundry,AWS,BedrockMantle,GoogleCloud}().{with_options,copy,is_closed,
      base_url.**}
  - anthropic.{,Async}Anthropic{,Bedrock,Foundry,AWS,BedrockMantle,GoogleCloud}().api_key.*

same:
  openai.Client: openai.OpenAI
  openai.AsyncClient: openai.AsyncOpenAI
  openai.{,Azure,Bedrock}OpenAI().{with_options,copy}(): openai.OpenAI()
  openai.Async{,Azure,Bedrock}OpenAI().{with_options,copy}(): openai.AsyncOpenAI()
  anthropic.Client: anthropic.Anthropic
  anthropic.AsyncClient: anthropic.AsyncAnthropic
  anthropic.Anthropic{,Bedrock,Vertex,Foundry,AWS,BedrockMantle,GoogleCloud}().{with_options,copy}():
    anthropic.Anthropic()
  anthropic.AsyncAnthropic{,Bedrock,Vertex,Foundry,AWS,BedrockMantle,GoogleCloud}().{with_options,copy}():
    anthropic.AsyncAnthropic()
  mistralai.{client,sdk,client.sdk}.Mistral: mistralai.Mistral
  google.genai.client.Client: google.genai.Client
  mcp.client.session.ClientSession: mcp.ClientSession
  ? "{langchain_openai.{ChatOpenAI,AzureChatOpenAI},langchain_anthropic.ChatAnthropic,langchain_mistralai.ChatMistralAI,
      langchain_google_genai.ChatGoogleGenerativeAI,langchain_aws.{ChatBedrock,ChatBedrockConverse},
      langchain_ollama.ChatOllama,langchain_groq.ChatGroq,langchain.chat_models.init_chat_model}()"
  : langchain_core.language_models.BaseChatModel()
  langchain_core.language_models.BaseChatModel().{bind,bind_tools,with_structured_output,with_config,with_retry}():
    langchain_core.language_models.BaseChatModel()
  ? "{langchain_openai.{OpenAIEmbeddings,AzureOpenAIEmbeddings},langchain_mistralai.MistralAIEmbeddings,
      langchain_ollama.OllamaEmbeddings}()"
  : langchain_core.embeddings.Embeddings()
