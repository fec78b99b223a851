"""Migrates a MongoDB replica set while it is written to, and kills the tool three times. Then it times a plain copy."""

import argparse
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from itertools import batched
from random import Random
from typing import Any

from pymongo import MongoClient
from pymongo.client_session import ClientSession

Client = MongoClient[dict[str, Any]]
ACCOUNTS = 100
KILLS = 3


def load(source: Client, documents: int) -> None:
    random = Random(1)
    orders = (
        {
            "_id": number,
            "customer": random.randrange(50_000),
            "at": datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=number),
            "lines": [
                {"item": random.randrange(999), "price": random.random()}
                for _ in range(3)
            ],
            "note": random.randbytes(40).hex(),
        }
        for number in range(documents)
    )
    for batch in batched(orders, 10_000):
        source.shop.orders.insert_many(batch)
    source.shop.orders.create_index("customer")
    source.shop.accounts.insert_many(
        {"_id": number, "owner": number, "balance": 100} for number in range(ACCOUNTS)
    )
    source.shop.accounts.create_index("owner", unique=True)


def write(
    source: Client, documents: int, stop: threading.Event, rounds: list[int]
) -> None:
    random = Random(2)

    def transfer(session: ClientSession) -> None:
        for account, amount in zip(
            random.sample(range(ACCOUNTS), 2), (7, -7), strict=True
        ):
            source.shop.accounts.update_one(
                {"_id": account}, {"$inc": {"balance": amount}}, session=session
            )
        source.shop.ledger.insert_one({"round": rounds[0]}, session=session)

    with source.start_session() as session:
        while not stop.wait(0.01):
            session.with_transaction(transfer)
            source.shop.orders.update_one(
                {"_id": random.randrange(documents)}, {"$set": {"customer": rounds[0]}}
            )
            source.shop.orders.delete_one({"_id": random.randrange(documents)})
            source.shop.orders.insert_one({"customer": rounds[0]})
            rounds[0] += 1


def run_until(command: list[str], condition: Callable[[str], bool]) -> None:
    with (
        tempfile.NamedTemporaryFile("w+") as output,
        subprocess.Popen(command, stdout=output) as tool,
    ):
        try:
            with open(output.name) as reader:
                said = ""
                while not condition(said := said + reader.read()):
                    if tool.poll() is not None:
                        raise SystemExit(f"The tool ended by itself: {said}")
                    time.sleep(0.1)
        finally:
            tool.kill()


def holds(target: Client, orders: int) -> Callable[[str], bool]:
    return lambda _: target.shop.orders.estimated_document_count() > orders


def clear(target: Client) -> None:
    target.drop_database("shop")
    target.drop_database("ostraca_migration")


def migrate_under_writes(
    source: Client, target: Client, command: list[str], documents: int
) -> None:
    stop, rounds = threading.Event(), [0]
    writer = threading.Thread(
        target=write, args=(source, documents, stop, rounds), daemon=True
    )
    writer.start()
    first = [*command, "--shard", "shop.orders={customer: 'hashed'}"]
    for kill in range(1, KILLS):
        run_until(first, holds(target, documents * kill // KILLS))
    run_until(first, lambda said: "changes follow" in said)
    if not writer.is_alive():
        raise SystemExit("The writer failed")
    stop.set()
    writer.join()
    subprocess.run([*command, "--finish"], check=True)
    total = sum(account["balance"] for account in target.shop.accounts.find())
    if total != 100 * ACCOUNTS or target.shop.ledger.count_documents({}) != rounds[0]:
        raise SystemExit("The accounts or the ledger are wrong")
    print(
        f"Migrated under {rounds[0]} transactions and three times as many other writes"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("target")
    parser.add_argument("--documents", type=int, default=1_000_000)
    parser.add_argument("--tool", default="scripts/ostraca")
    options = parser.parse_args()
    source: Client = MongoClient(options.source)
    target: Client = MongoClient(options.target)
    command = [
        options.tool,
        "migrate",
        "--from",
        options.source,
        "--to",
        options.target,
    ]

    load(source, options.documents)
    migrate_under_writes(source, target, command, options.documents)

    clear(target)
    began = time.monotonic()
    with subprocess.Popen(
        ["mongodump", "--quiet", "--archive", options.source], stdout=subprocess.PIPE
    ) as dump:
        subprocess.run(
            ["mongorestore", "--quiet", "--archive", options.target],
            stdin=dump.stdout,
            check=True,
        )
    print(f"mongodump | mongorestore: {time.monotonic() - began:.1f} s")
    clear(target)
    began = time.monotonic()
    run_until(command, lambda said: "changes follow" in said)
    print(f"migrate: {time.monotonic() - began:.1f} s")


if __name__ == "__main__":
    main()
