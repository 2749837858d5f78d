"""Documents of an imagined shop."""

CART = """class Cart:
    def add_item(self, item):
        return [item, *self.items, self.owner, self.created]

    def total(self):
        return 0


def apply_discount(cart, rate, floor, ceiling):
    return max(floor, min(ceiling, cart.total() * rate))
"""

GUIDE = """# Shopping guide

How a customer buys.

## Filling the basket

Call `Cart.add_item` for each article, and see [prices](prices.md#rounding).

## Vouchers

A voucher goes through `apply_discount()`, which is in [the cart](../shop/cart.py). Its `total` is kept.
"""

PRICES = "# Prices\n\n## Rounding\n\nHalves are rounded to the even cent.\n"

GLOSSARY = """# 基本概念

## 1 订单（Order）

顾客一次购买的全部商品。

## 2 库存单位（SKU）

可以单独计数的一种商品。
"""


def nygard(number, title, status, decision, context="It has to be settled."):
    return (
        f"# {number}. {title}\n\nDate: 2024-03-01\n\n## Status\n\n{status}\n\n## Context\n\n{context}\n\n"
        f"## Decision\n\n{decision}\n\n## Consequences\n\nSome follow.\n"
    )


def madr(status="accepted", outcome='Chosen option: "PostgreSQL", because it has transactions.'):
    return f"""---
status: {status}
title: Storage: the first choice
---
# Where orders are stored

## Context and Problem Statement

Orders must outlast a restart.

## Considered Options

* PostgreSQL
* MongoDB
* Flat files

## Decision Outcome

{outcome}

## Pros and Cons of the Options

### PostgreSQL

* Bad, because it needs a server

### MongoDB

* Good, because it needs no schema
* Bad, because an order and its stock cannot change together
"""
