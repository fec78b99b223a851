"""PyMongo against the router in OSTRACA_URI, which has --max-connections 8."""

import unittest
from concurrent.futures import ThreadPoolExecutor

from pymongo import MongoClient

from server import URI, Document


class LimitTest(unittest.TestCase):
    def test_connections_past_the_limit_leave_the_pool_as_it_is(self) -> None:
        client: MongoClient[Document] = self.enterContext(MongoClient(URI))
        version = client.admin.command("hello")["topologyVersion"]
        wait = {"hello": 1, "topologyVersion": version, "maxAwaitTimeMS": 1000}
        with (
            self.assertLogs("pymongo.connection", "DEBUG") as logs,
            ThreadPoolExecutor(20) as threads,
        ):
            failures = [call.exception() for call in [threads.submit(client.admin.command, wait) for _ in range(20)]]
        self.assertIn("limit of 8 connections", str(failures))
        self.assertNotIn("Connection pool cleared", str(logs.output))
