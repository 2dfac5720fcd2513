"""The Mistral SDK has remote defaults. These settings, made before it is imported, switch them off."""

import os
import sys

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


class _BeforeImport:
    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name in ("mistralai.workflows", "mistralai_workflows"):
            os.environ.update(MISTRAL_OFFLINE)


def keep_offline() -> None:
    """Only code that imports the SDK gets the settings: other code may have a `SERVER_URL` of its own."""
    sys.meta_path.insert(0, _BeforeImport())
