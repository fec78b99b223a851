"""A dump that MongoDB wrote restores, works, and dumps back equal."""

from pathlib import Path

import bson
import gridfs
from bson import json_util
from bson.raw_bson import DEFAULT_RAW_BSON_OPTIONS
from pymongo import MongoClient
from pymongo.errors import DuplicateKeyError, OperationFailure, WriteError

from make_dump import DAY, DUMP, PASSWORD, SCAN
from server import URI, Document, ServerTest, run_tool


def documents(file: Path) -> list[bytes]:
    """Each one's bytes. Only a capped collection promises an order."""
    found = [bytes(each.raw) for each in bson.decode_all(file.read_bytes(), DEFAULT_RAW_BSON_OPTIONS)]
    return found if file.stem == "visits" else sorted(found)


def definition(file: Path) -> Document:
    """A collection's options and indexes. mongorestore gives it a new UUID, and creates the indexes in any order."""
    metadata: Document = json_util.loads(file.read_text())
    metadata.pop("uuid", None)
    metadata["indexes"] = {index["name"]: (list(index["key"]), index) for index in metadata["indexes"]}
    return metadata


class DumpTest(ServerTest):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.addClassCleanup(cls.client.drop_database, "museum")
        cls.addClassCleanup(cls.client.museum.command, "dropAllUsersFromDatabase")
        cls.addClassCleanup(cls.client.museum.command, "dropAllRolesFromDatabase")
        run_tool("mongorestore", "--stopOnError", DUMP)

    def assert_dumps_back_equal(self, database: str) -> None:
        run_tool("mongodump", f"--db={database}", f"--out={self.folder}")
        theirs, ours = DUMP / "museum", self.folder / database
        names = {file.name for file in theirs.iterdir()}
        self.assertIn("types.bson", names)
        self.assertEqual({file.name for file in ours.iterdir()} - {"prelude.json"}, names)
        for name in names:
            with self.subTest(name):
                read = documents if name.endswith(".bson") else definition
                self.assertEqual(read(ours / name), read(theirs / name))

    def test_it_dumps_back_equal(self) -> None:
        self.assert_dumps_back_equal("museum")

    def test_a_compressed_archive_of_the_whole_cluster_restores_under_another_name(self) -> None:
        archive = f"--archive={self.folder / 'archive'}"
        run_tool("mongodump", archive, "--gzip")
        renaming = ["--nsInclude=museum.*", "--nsFrom=museum.*", f"--nsTo={self.db.name}.*"]
        self.db.sherds.insert_one({"dropped": True})
        run_tool("mongorestore", archive, "--gzip", "--drop", "--stopOnError", *renaming)
        self.assert_dumps_back_equal(self.db.name)

    def test_a_time_series_travels_in_buckets(self) -> None:
        meters = self.db.create_collection("meters", timeseries={"timeField": "at", "metaField": "meter"})
        meters.create_index("watts")
        meters.insert_many({"_id": n % 7, "at": DAY, "meter": {"id": n % 2}, "watts": n} for n in range(2500))
        before = list(meters.find().sort("watts")), meters.options(), meters.index_information()
        run_tool("mongodump", f"--db={self.db.name}", f"--out={self.folder}")
        self.assertEqual(len(documents(self.folder / self.db.name / "system.buckets.meters.bson")), 4)
        run_tool("mongorestore", "--drop", "--stopOnError", self.folder)
        self.assertEqual((list(meters.find().sort("watts")), meters.options(), meters.index_information()), before)

    def test_its_indexes_and_options_are_in_force(self) -> None:
        museum = self.client.museum
        self.assertRaises(DuplicateKeyError, museum.sherds.insert_one, {"number": "S-1"})
        self.assertRaisesRegex(WriteError, "'code': 121", museum.loans.insert_one, {"days": 0})
        self.assertEqual(museum.sherds.count_documents({"$text": {"$search": "vote"}}), 6)
        near = {"place": {"$near": {"$geometry": {"type": "Point", "coordinates": [26.2, 38]}}}}
        self.assertEqual([sherd["_id"] for sherd in museum.sherds.find(near).limit(3)], [3, 4, 2])
        self.assertEqual(museum.heavy.distinct("_id"), [10, 11])
        self.assertEqual(museum.spellings.find_one({"n": "ecole"}), {"_id": "côte", "n": "École"})
        self.assertEqual(gridfs.GridFSBucket(museum).open_download_stream_by_name("scan.bin").read(), SCAN)

    def test_its_user_logs_in_with_the_same_password_and_role(self) -> None:
        for mechanism in ("SCRAM-SHA-1", "SCRAM-SHA-256"):
            curator = MongoClient[Document](
                URI, username="curator", password=PASSWORD, authSource="museum", authMechanism=mechanism
            )
            with self.subTest(mechanism), curator:
                self.assertEqual(curator.museum.sherds.count_documents({}), 12)
                self.assertRaises(DuplicateKeyError, curator.museum.loans.insert_one, {"_id": 1, "days": 1})
                self.assertRaisesRegex(OperationFailure, "Unauthorized", curator.museum.sherds.drop)
