"""Cases: documents, indexes on them, and one command. A round of cases shares its indexes, which are slow to make."""

import math
import re
from collections.abc import Callable, Iterator

from updates import Updates
from values import Document

COLLECTION = "cases"


class Cases(Updates):
    def families(self) -> dict[str, Callable[[], Iterator[Document]]]:
        return {"reads": self.reads, "positions": self.positions, "updates": self.updates, "shapes": self.shapes}

    def indexes(self, documents: list[Document]) -> list[Document]:
        return [self.index(self.random.choice(documents)) for _ in self.some(1, 3)] if self.chance(0.5) else []

    def index(self, target: Document) -> Document:
        if self.chance(0.15):
            return {"key": {self.random.choice(["$**", "a.$**"]): 1}}
        key = {self.path(target): self.random.choice([1, 1, -1]) for _ in self.some(1, 2)}
        return {"key": key | ({"_id": 1} if self.chance(0.3) else {})} | ({"sparse": True} if self.chance(0.15) else {})

    def reads(self) -> Iterator[Document]:
        documents = [self.document(number) for number in range(4)]
        documents += [self.changed(document) | {"_id": 4 + document["_id"]} for document in documents]
        indexes = self.indexes(documents)
        for _ in range(100):
            target = self.random.choice(documents)
            query = self.filter(target) if self.chance(0.8) else {}
            if indexes and self.chance(0.6):
                path = self.random.choice(list(self.random.choice(indexes)["key"])).replace("$**", "a")
                query = {path: self.operators(self.value(1), 1)} | (query if self.chance(0.3) else {})
            yield {"documents": documents, "indexes": indexes, "command": self.read(target, query, indexes)}

    def read(self, target: Document, query: Document, indexes: list[Document]) -> Document:
        if self.chance(0.15):
            return {"distinct": COLLECTION, "key": self.path(target), "query": query if self.chance(0.3) else {}}
        if self.chance(0.12):
            return {"aggregate": COLLECTION, "pipeline": [{"$match": query}, *self.stages(target)], "cursor": {}}
        command: Document = {"find": COLLECTION, "filter": query}
        if not query or self.chance(0.2):
            command["projection"] = self.projection(target)
        if self.chance(0.1 if query else 0.4):
            command["sort"] = self.sort(target)
        elif indexes and "_id" in indexes[0]["key"] and "sparse" not in indexes[0] and self.chance(0.3):
            command["sort"] = indexes[0]["key"]
        return command

    def stages(self, target: Document) -> list[Document]:
        """Stages that follow paths by rules of their own."""
        one, other = self.path(target), self.path(target)
        join = {"from": COLLECTION, "as": "joined"}
        graph = join | {"startWith": "$_id", "connectFromField": one, "connectToField": "_id"}
        ids = {"$project": {"ids": {"$sortArray": {"input": "$joined._id", "sortBy": 1}}}}
        choices: list[list[Document]] = [
            # MongoDB fails on a localField that starts with a number.
            [
                {"$lookup": join | {"localField": "a" if one.split(".")[0].isdigit() else one, "foreignField": other}},
                ids,
            ],
            [{"$graphLookup": graph}, ids],
            [{"$unwind": {"path": "$" + one, "preserveNullAndEmptyArrays": self.chance(0.5)}}],
            [{"$set": {one: "$" + other}}],
            [{"$sort": self.sort(target)}, {"$limit": 2}],
        ]
        return self.random.choice(choices)

    def positions(self) -> Iterator[Document]:
        """Shows the position that a filter matched at, by an array that holds its own positions."""
        document = self.document(0) | {"at": list(range(5))}
        indexes = self.indexes([document])
        target = {name: value for name, value in document.items() if name != "at"}
        for _ in range(60):
            path = "at" if self.chance(0.7) else self.path(target)
            projection = {f"{path}.$": 1} | (self.projection(target) if self.chance(0.1) else {})
            command = {"find": COLLECTION, "filter": self.filter(target), "projection": projection}
            yield {"documents": [document], "indexes": indexes, "command": command}

    def updates(self) -> Iterator[Document]:
        indexes = self.indexes([self.document(0)])
        for _ in range(40):
            document = self.document(0)
            update = self.update(document)
            upsert = self.chance(0.2)
            filtered = upsert or ".$" in str(update).replace(".$[", "") or self.chance(0.1)
            query = self.filter(self.document(0) if upsert else document) if filtered else {}
            # MongoDB's upsert takes no field from a filter that can match nothing.
            upsert = upsert and not re.search(r"\$(in|all)': \[]", str(query))
            if self.chance(0.15):
                command = {"findAndModify": COLLECTION, "query": query, "update": update.pop("u"), **update}
                command |= {"upsert": upsert, "new": self.chance(0.5), "fields": self.projection(document)}
            else:
                statement = {"q": query, **update, "upsert": upsert, "multi": self.chance(0.2)}
                command = {"update": COLLECTION, "updates": [statement]}
            yield {"documents": [document], "indexes": indexes, "command": command}

    def shapes(self) -> Iterator[Document]:
        """Points on a grid of tenths, which doubles cannot hold exactly, and shapes whose edges run through them."""
        # MongoDB can miss a polygon's corner that lies on the equator or the prime meridian.
        left, bottom = (self.random.choice([-1, 1]) * self.random.randint(7, 300) for _ in range(2))
        points = [[(left + x) / 10, (bottom + y) / 10] for x in range(7) for y in range(7)]
        documents = [{"_id": number, "at": point} for number, point in enumerate(points)]
        kind = self.random.choice([None, "2d", "2dsphere"])
        for _ in range(25):
            center, other, *corners = self.random.sample(points, self.random.randint(5, 7))
            radius = self.random.randint(0, 5) / 10
            ring = [*corners[:3], corners[0]]
            conditions: list[Document] = [
                {"$geoWithin": {"$center": [center, radius]}},
                {"$geoWithin": {"$box": [center, other]}},
                {"$geoWithin": {"$polygon": corners}},
                {"$geoWithin": {"$centerSphere": [center, math.radians(radius)]}},
                {"$geoWithin": {"$geometry": {"type": "Polygon", "coordinates": [ring]}}},
                {"$geoIntersects": {"$geometry": {"type": "Polygon", "coordinates": [ring]}}},
                {"$geoIntersects": {"$geometry": {"type": "LineString", "coordinates": [center, other]}}},
            ]
            if kind == "2d":
                conditions += [{"$near": center, limit: radius} for limit in ("$minDistance", "$maxDistance")]
            command = {"find": COLLECTION, "filter": {"at": self.random.choice(conditions)}, "projection": {"_id": 1}}
            yield {"documents": documents, "indexes": [{"key": {"at": kind}}] if kind else [], "command": command}
