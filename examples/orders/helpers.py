import uuid
from datetime import datetime, timezone


def is_after_cutoff() -> bool:
    return datetime.now(timezone.utc).hour >= 16


def new_payment_id() -> str:
    return str(uuid.uuid4())
