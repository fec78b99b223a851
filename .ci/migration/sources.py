"""Migrates from each shape of MongoDB, with TLS and logins on both sides, and compares definitions and documents."""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from bson import Decimal128, MaxKey, MinKey, ObjectId, Timestamp
from migrate import Client, clear, run_until
from pymongo import MongoClient
from pymongo.database import Database

SHAPES = ("standalone", "replica-set", "sharded")
Shop = Database[dict[str, Any]]


@dataclass
class Source:
    """Starts MongoDB's processes on the ports from `port` on."""

    programs: Path
    secrets: Path
    port: int
    folder: Path
    running: ExitStack

    def connect(self, port: int) -> Client:
        return MongoClient(
            "localhost",
            port,
            directConnection=True,
            tlsCAFile=str(self.secrets / "tls.crt"),
        )

    def start(self, program: str, port: int, *options: str) -> None:
        if program == "mongod":
            (self.folder / str(port)).mkdir()
            options += ("--dbpath", str(self.folder / str(port)))
            options += ("--wiredTigerCacheSizeGB", "0.25")
        arguments: list[str | Path] = [self.programs / program, *options]
        for name, value in {
            "bind_ip": "localhost",
            "port": port,
            "logpath": self.folder / f"{port}.log",
            "keyFile": self.folder / "key",
            "tlsMode": "allowTLS",
            "tlsCertificateKeyFile": self.folder / "identity.pem",
            "tlsCAFile": self.secrets / "tls.crt",
        }.items():
            arguments += [f"--{name}", str(value)]
        arguments += ["--nounixsocket", "--tlsAllowConnectionsWithoutCertificates"]
        process = self.running.enter_context(subprocess.Popen(arguments))
        self.running.callback(process.kill)

    def replica_set(self, port: int, *role: str) -> str:
        self.start("mongod", port, "--replSet", f"set{port}", *role)
        with self.connect(port) as member:
            member.admin.command("replSetInitiate")
            while not member.admin.command("hello")["isWritablePrimary"]:
                time.sleep(0.1)
        return f"set{port}/localhost:{port}"

    def deploy(self, shape: str) -> None:
        (self.folder / "key").touch(0o600)
        (self.folder / "key").write_text("aKeyThatTheMembersShare")
        (self.folder / "identity.pem").write_text(
            "".join((self.secrets / f"tls.{end}").read_text() for end in ("crt", "key"))
        )
        shards: list[str] = []
        if shape == "standalone":
            self.start("mongod", self.port)
        elif shape == "replica-set":
            self.replica_set(self.port)
        else:
            catalog = self.replica_set(self.port + 1, "--configsvr")
            self.start("mongos", self.port, "--configdb", catalog)
            shards = [self.replica_set(self.port + n, "--shardsvr") for n in (2, 3)]
        with self.connect(self.port) as first:
            first.admin.command("createUser", "root", pwd="root", roles=["root"])
        with MongoClient[dict[str, Any]](self.uri("root", "root")) as root:
            for shard in shards:
                root.admin.command("addShard", shard)
            root.admin.command(
                "createUser",
                "reader",
                pwd="hush-hush",
                roles=["readAnyDatabase", "clusterMonitor", "backup"],
            )

    def uri(self, user: str, password: str) -> str:
        return f"mongodb://{user}:{password}@localhost:{self.port}/?tlsCAFile={self.secrets / 'tls.crt'}"


@contextmanager
def deployed(options: argparse.Namespace, shape: str) -> Iterator[Source]:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        source = Source(
            options.programs, options.secrets, options.port, Path(folder), running
        )
        source.deploy(shape)
        yield source


def reading(n: int) -> dict[str, Any]:
    return {"_id": n, "at": datetime.fromtimestamp(n, UTC), "till": n % 3, "sum": n / 4}


def fill(shop: Shop, sharded: bool) -> None:
    shop.create_collection("tills", timeseries={"timeField": "at", "metaField": "till"})
    shop.tills.insert_many(map(reading, range(500)))
    if sharded:
        admin = shop.client.admin
        admin.command("shardCollection", "shop.orders", key={"customer": "hashed"})
        admin.command("shardCollection", "shop.events", key={"day": 1, "n": 1})
    # More than one part of the copy.
    orders = ({"_id": n, "customer": n % 97} for n in range(110_000))
    shop.orders.insert_many(orders, ordered=False)
    shop.events.insert_many({"day": n % 9, "n": n} for n in range(200))
    ids = [MinKey(), None, 1.5, "a", {"a": 1}, ObjectId(), True, MaxKey()]
    shop.kinds.insert_many(
        {"_id": each, "price": Decimal128("1.10"), "in": {"t": Timestamp(0, 0)}}
        for each in ids
    )
    shop.create_collection("names", collation={"locale": "de", "strength": 2})
    shop.names.insert_many({"_id": name} for name in ("b", "Ä", "Z", "a"))
    shop.create_collection("log", capped=True, size=4096, max=3)
    shop.log.insert_many([{"_id": 9}, {"_id": 2}])
    shop.create_collection("packed", clusteredIndex={"key": {"_id": 1}, "unique": True})
    shop.packed.insert_many({"_id": n} for n in range(5))
    shop.create_collection("people", validator={"mail": {"$type": "string"}})
    shop.people.insert_many({"_id": n, "mail": str(n)} for n in range(5))
    shop.people.create_index("mail", unique=True)
    shop.people.create_index("seen", expireAfterSeconds=3600)
    shop.people.create_index({"bio": "text"}, weights={"bio": 2})
    shop.people.create_index({"at": "2dsphere"})
    shop.people.create_index({"tags.$**": 1})
    shop.people.create_index("age", partialFilterExpression={"age": {"$gt": 1}})
    shop.create_collection("few", viewOn="people", pipeline=[{"$match": {"_id": 1}}])
    shop.command("createRole", "till", privileges=[], roles=["read"])
    shop.command("createUser", "clerk", pwd="clerk", roles=["till"])


def change(shop: Shop, sharded: bool) -> None:
    admin = shop.client.admin
    with shop.client.start_session() as session, session.start_transaction():
        for who, mail in ((0, "x"), (1, "0"), (0, "1")):
            update = {"$set": {"mail": mail}}
            shop.people.update_one({"_id": who}, update, session=session)
        moved = {"$set": {"customer": 50}}
        shop.orders.update_one({"_id": 1, "customer": 1}, moved, session=session)
    shop.orders.delete_many({"_id": {"$gt": 109_900}})
    shop.orders.create_index("placed")
    shop.log.insert_many([{"_id": 7}, {"_id": 1}])
    shop.names.update_one({"_id": "B"}, {"$set": {"seen": True}})
    shop.tills.insert_many(map(reading, range(500, 510)))
    shop.tills.delete_many({"till": 1})
    shop.kinds.rename("sorts")
    shop.packed.aggregate([{"$out": "copied"}])
    shop.people.drop_index("age_1")
    shop.command("collMod", "people", validationAction="warn")
    shop.command("collMod", "few", viewOn="people", pipeline=[{"$match": {"_id": 2}}])
    if sharded:
        admin.command("split", "shop.events", middle={"day": 4, "n": 0})
        home = shop.client.config.databases.find_one({"_id": "shop"}) or {}
        other = shop.client.config.shards.find_one({"_id": {"$ne": home["primary"]}})
        admin.command(
            "moveChunk",
            "shop.events",
            find={"day": 5, "n": 0},
            to=(other or {})["_id"],
        )
        admin.command("shardCollection", "shop.copied", key={"_id": 1})
    shop.events.update_many({}, {"$set": {"late": True}})


def unversioned(options: Mapping[str, Any]) -> dict[str, Any]:
    """A collation's version is that of each server's own ICU."""
    return {**options, "collation": {**options.get("collation", {}), "version": None}}


def describe(shop: Shop) -> dict[str, Any]:
    described: dict[str, Any] = {}
    for entry in shop.list_collections(filter={"name": {"$regex": r"^(?!system\.)"}}):
        name = entry["name"]
        order = "$natural" if entry["options"].get("capped") else "_id"
        indexes = [] if entry["type"] == "view" else list(shop[name].list_indexes())
        described[name] = {
            "options": unversioned(entry["options"]),
            "documents": list(shop[name].find().sort(order)),
            "indexes": {index["name"]: unversioned(index) for index in indexes},
        }
    return described


def shard_keys(client: Client) -> dict[str, Any]:
    entries = client.config.collections.find(
        {"_id": {"$regex": r"^shop\."}, "unsplittable": {"$ne": True}}
    )
    return {entry["_id"]: entry["key"] for entry in entries}


def check(options: argparse.Namespace, shape: str, target: Client) -> None:
    with (
        deployed(options, shape) as deployment,
        MongoClient[dict[str, Any]](deployment.uri("root", "root")) as source,
    ):
        reader = deployment.uri("reader", "hush-hush")
        command = [*options.tool, "migrate", "--from", reader, "--to", options.target]
        fill(source.shop, shape == "sharded")
        said = subprocess.check_output([*command, "--assess"], text=True)
        if shape != "standalone":
            run_until(command, lambda lines: "changes follow" in lines)
            change(source.shop, shape == "sharded")
        finish = subprocess.run(
            [*command, "--finish"], text=True, capture_output=True, check=False
        )
        said += finish.stdout + finish.stderr
        if finish.returncode or "hush" in said:
            raise SystemExit(said)
        if ("no change streams" in said) != (shape == "standalone"):
            raise SystemExit(said)
        wanted, copied = describe(source.shop), describe(target.shop)
        for name in wanted.keys() | copied.keys():
            for part in ("options", "indexes", "documents"):
                both = [side.get(name, {}).get(part) for side in (wanted, copied)]
                if both[0] != both[1]:
                    raise SystemExit(f"The {part} of {name} differ: {both!s:.2000}")
        if shard_keys(source) != shard_keys(target):
            raise SystemExit(f"The shard keys differ: {shard_keys(target)}")
    with MongoClient[dict[str, Any]](
        options.target, username="clerk", password="clerk", authSource="shop"
    ) as clerk:
        clerk.shop.people.find_one()
    print(f"{shape}: {finish.stdout.splitlines()[-1]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="MongoDB's folder bin")
    parser.add_argument("secrets", type=Path, help="what `ostraca secrets` wrote")
    parser.add_argument("port", type=int, help="the first of four for MongoDB")
    parser.add_argument("target")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--tool", type=str.split, default="scripts/ostraca")
    options = parser.parse_args()
    target: Client = MongoClient(options.target)
    for shape in options.shapes:
        clear(target)
        target.shop.command("dropAllUsersFromDatabase")
        target.shop.command("dropAllRolesFromDatabase")
        check(options, shape, target)


if __name__ == "__main__":
    main()
