"""Random filters, projections and sorts, aimed at a document."""

from bson import MaxKey, MinKey, Regex

from values import Document, Values

COMPARISONS = ["$eq", "$ne", "$gt", "$gte", "$gte", "$lt", "$lte", "$lte"]
OTHER_OPERATORS = ["$in", "$in", "$nin", "$all", "$exists", "$exists", "$type", "$size", "$not", "$other"]


class Filters(Values):
    def filter(self, target: object, depth: int = 2) -> Document:
        clauses: Document = {}
        for _ in self.some(1, 1 if self.chance(0.4) else 3):
            if depth > 0 and self.chance(0.12):
                operator = self.random.choice(["$and", "$or", "$or", "$nor"])
                clauses[operator] = [self.filter(target, depth - 1) for _ in self.some(1, 2)]
            else:
                path, value = self.walk(target, ["", "", "", "", "", "", "#", "#", "#", "0#"])
                clauses[path] = self.operand(value) if self.chance(0.35) else self.operators(value, depth)
        return clauses

    def operand(self, value: object) -> object:
        if self.chance(0.15):
            return self.scalar()
        return self.random.choice(value) if isinstance(value, list) and value and self.chance(0.7) else value

    def operators(self, value: object, depth: int) -> Document:
        return dict(self.operator(value, depth) for _ in self.some(1, 1 if self.chance(0.7) else 2))

    def operator(self, value: object, depth: int) -> tuple[str, object]:
        if isinstance(value, list) and depth > 0 and self.chance(0.35):
            if self.chance(0.15):
                return "$all", [{"$elemMatch": self.on_element(value, depth - 1)} for _ in self.some(1, 2)]
            return "$elemMatch", self.on_element(value, depth - 1)
        name = self.random.choice(COMPARISONS + OTHER_OPERATORS)
        match name:
            case "$in" | "$nin" | "$all":
                return name, [self.operand(value) for _ in self.some(0 if self.chance(0.1) else 1, 3)]
            case "$exists":
                return name, self.chance(0.8)
            case "$type":
                return name, self.random.choice(["number", "int", "string", "null", "array", "object"])
            case "$size":
                return name, len(value) if isinstance(value, list) else self.random.randint(0, 2)
            case "$not":
                return name, self.operators(value, depth - 1)
            case "$other":
                others: list[tuple[str, object]] = [
                    ("$regex", "^x"),
                    ("$in", [Regex("y")]),
                    ("$in", [Regex("y"), 1]),
                    ("$mod", [2, 1]),
                    ("$bitsAnySet", 1),
                    ("$bitsAllClear", 4),
                    ("$gt", MinKey()),
                    ("$lte", MaxKey()),
                ]
                return self.random.choice(others)
        return name, self.operand(value)

    def on_element(self, array: object, depth: int) -> Document:
        element = self.random.choice(array) if isinstance(array, list) and array else self.scalar()
        on_fields = self.chance(0.9 if isinstance(element, dict) else 0.2)
        return self.filter(element, depth) if on_fields else self.operators(element, depth)

    def projection(self, target: Document) -> Document:
        include = int(self.chance(0.7))
        projection: Document = {"_id": 0} if self.chance(0.1) else {}
        for _ in self.some(1, 2):
            path = self.path(target)
            top = path.split(".")[0]
            if self.chance(0.2):
                count = self.random.randint(-2, 2)
                projection[path] = {"$slice": count if self.chance(0.5) else [count, self.random.randint(1, 2)]}
            elif self.chance(0.2):
                projection[top] = {"$elemMatch": self.on_element(target.get(top), 1)}
            else:
                projection[path] = "$" + self.path(target) if include and self.chance(0.15) else include
        return projection

    def sort(self, target: Document) -> Document:
        return {self.path(target): self.random.choice([1, -1]) for _ in self.some(1, 2)} | {"_id": 1}
