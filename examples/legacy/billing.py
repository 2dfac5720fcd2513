import mistralai.workflows as workflows


@workflows.activity()
async def charge(account: str, cents: int, reference: str) -> bool:
    print(f"charging {account} {cents} cents as {reference}")
    return True


@workflows.activity()
async def send_receipt(account: str, invoice: str, paid_at: str) -> None:
    print(f"receipt {invoice} to {account}, paid at {paid_at}")
