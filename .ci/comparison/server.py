"""Runs a case on one server, and gives its answer in a form that compares as text."""

import re
import time
from uuid import uuid4

from bson import json_util
from pymongo import MongoClient, WriteConcern
from pymongo.errors import BulkWriteError, OperationFailure

from cases import COLLECTION
from values import Document

EVENT_SECONDS = 60
EXACT = json_util.CANONICAL_JSON_OPTIONS


def text(value: object) -> str:
    """Keeps types and the order of fields, and hides generated ids."""
    written = json_util.dumps(value, json_options=EXACT)
    written = re.sub(r'\{"\$number(?:Int|Double)": "([^"]*)"}', r"\1", written)
    return re.sub(r'\{"\$oid": "\w*"}', "ObjectId()", written)


def by_name(document: Document) -> Document:
    in_order: Document = json_util.loads(json_util.dumps(document, json_options=EXACT, sort_keys=True))
    return in_order


def summary(event: Document) -> Document:
    if "updateDescription" not in event:
        return {event["operationType"]: event["fullDocument"]}
    # MongoDB says that a pipeline removed _id when it leaves it out, though the document keeps it.
    description: Document = event["updateDescription"]
    return description | {"removedFields": [name for name in description["removedFields"] if name != "_id"]}


class Server:
    def __init__(self, uri: str) -> None:
        self.client: MongoClient[Document] = MongoClient(uri, retryWrites=False)
        self.database = self.client[f"comparison_{uuid4().hex}"]
        self.collection = self.database.create_collection(COLLECTION, write_concern=WriteConcern(w=1))
        self.events = self.collection.watch([{"$match": {"operationType": {"$ne": "insert"}}}])
        self.indexes: list[Document] = []
        self.documents = ""
        self.refused: list[list[int]] = []

    def close(self) -> None:
        self.events.close()
        self.client.drop_database(self.database)
        self.client.close()

    def answer(self, case: Document) -> Document:
        self.load(case["documents"], case["indexes"])
        answer: Document = {"refused": self.refused} if self.refused else {}
        command = case["command"]
        try:
            reply = self.database.command(command)
        except OperationFailure as failure:
            return answer | {"error": failure.code}
        if "cursor" in reply:
            found = reply["cursor"]["firstBatch"]
            return answer | {"found": found if command.get("sort") else sorted(found, key=text)}
        if "distinct" in command:
            # Of numbers that are equal, either server may keep any.
            values = [re.sub(r'\{"\$numberLong": "(\d+)"}|(\d)\.0', r"\1\2", text(value)) for value in reply["values"]]
            return answer | {"values": sorted(values)}
        if "writeErrors" in reply:
            answer["error"] = reply["writeErrors"][0]["code"]
        answer |= {name: reply[name] for name in ("n", "nModified", "value") if name in reply}
        stored = sorted(self.collection.find(), key=text)
        if "upserted" in reply or "upserted" in reply.get("lastErrorObject", {}):
            # The order in which MongoDB takes fields from the filter changes each time that it starts.
            return by_name(answer | {"stored": stored}) | {"events": self.empty()}
        return answer | {"stored": stored, "events": self.empty()}

    def load(self, documents: list[Document], indexes: list[Document]) -> None:
        if text(indexes) != text(self.indexes):
            self.empty()
            self.collection.drop_indexes()
            self.indexes = indexes
            for number, index in enumerate(indexes):
                command = {"createIndexes": COLLECTION, "indexes": [index | {"name": str(number)}]}
                self.database.command(command, check=False)
        if text(documents) != self.documents:
            self.empty()
            self.documents = text(documents)
            self.refused = []
            try:
                self.collection.insert_many(documents, ordered=False)
            except BulkWriteError as failure:
                self.refused = sorted([error["index"], error["code"]] for error in failure.details["writeErrors"])

    def empty(self) -> list[Document]:
        """Deletes all documents, and returns the change events that came before the deletions."""
        if not self.documents:
            return []
        self.documents = ""
        durable = self.collection.with_options(write_concern=WriteConcern(w="majority"))
        deletions = durable.delete_many({}).deleted_count
        events = []
        deadline = time.monotonic() + EVENT_SECONDS
        while deletions > 0:
            event = self.events.try_next()
            if event is None:
                if time.monotonic() > deadline:
                    raise TimeoutError("The change stream left out a deletion")
            elif event["operationType"] == "delete":
                deletions -= 1
            else:
                events.append(summary(event))
        return events
