"""Renews a subscription, and tries the card again for a few days."""

import os
import random
import time
from datetime import datetime, timedelta

import mistralai.workflows as workflows

from billing import charge, send_receipt
from invoices import invoice_number
from references import new_reference


@workflows.workflow.define(name="renewal", enforce_determinism=False)
class Renewal:
    @workflows.workflow.entrypoint
    async def run(self, account: str, cents: int) -> str:
        grace_days = int(os.getenv("GRACE_DAYS", "3"))
        self.give_up_at = datetime.now() + timedelta(days=grace_days)
        while not await charge(account, cents, new_reference()):
            if datetime.now() > self.give_up_at:
                return "lapsed"
            await workflows.workflow.sleep(86_400 + random.randint(0, 3600))
        time.sleep(1)  # lets the ledger catch up
        await send_receipt(account, invoice_number(account), datetime.utcnow().isoformat())
        return "renewed"
