from datetime import date


def invoice_number(account: str) -> str:
    return f"{date.today():%Y%m%d}-{account}"
