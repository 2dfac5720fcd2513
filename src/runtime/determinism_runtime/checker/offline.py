"""The Mistral SDK has remote defaults. These settings, made before it is imported, switch them off."""

MISTRAL_OFFLINE = {
    "OTEL_ENABLED": "false",
    "OTEL_SDK_DISABLED": "true",
    "MISTRAL_WORKFLOWS_OTEL_TRACES_EXPORT": "false",
    "MISTRAL_WORKFLOWS_OTEL_METRICS_EXPORT": "false",
    "MISTRAL_WORKFLOWS_OTEL_LOGS_EXPORT": "false",
    "ENABLE_CONFIG_DISCOVERY": "false",
    "UPLOAD_GRAPH": "false",
    "GRAPH_SUMMARISE_ENABLED": "false",
    "SERVER_URL": "http://127.0.0.1:9",
    "OTEL_ENDPOINT": "http://127.0.0.1:9",
    "TEMPORAL_SERVER_URL": "127.0.0.1:9",
}
