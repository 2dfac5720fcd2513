import os

PRICES = {"kettle": 3900, "teapot": 2400}


def total_cents(items: list[str]) -> int:
    net = sum(PRICES[item] for item in items)
    return net + net * vat_percent() // 100


def vat_percent() -> int:
    return int(os.getenv("VAT_PERCENT", "20"))
