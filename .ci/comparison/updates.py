"""Random updates, aimed at a document."""

import re

from filters import Filters
from values import Document

ON_ARRAYS = ["$push", "$push", "$addToSet", "$pop", "$pull", "$pullAll"]
ON_ANYTHING = ["$set", "$set", "$set", "$unset", "$min", "$max", "$rename", "$setOnInsert"]
ON_NUMBERS = ["$inc", "$inc", "$mul", "$bit"]


class Updates(Filters):
    def update(self, target: Document) -> Document:
        """The fields of an update statement that say what to change."""
        if self.chance(0.15):
            return {"u": [self.stage(target) for _ in self.some(1, 2)]}
        if self.chance(0.04):
            return {"u": {name: value for name, value in self.changed(target).items() if self.chance(0.9)}}
        steps = self.random.choice([["#"], ["#"], ["#", "$[]", "$[i]", "$[j]"], ["$[]", "$[i]"], ["$", "$", "#"]])
        operators: dict[str, Document] = {}
        alone = self.chance(0.4)
        for _ in self.some(1, 1 if alone else 3):
            path, value = self.walk(target, [*steps, "0#"] if alone else steps)
            if not alone:
                # MongoDB aborts on an update that spells one position in two ways.
                path = re.sub(r"\.0(\d)", r".\1", path)
            suited = ON_ARRAYS if isinstance(value, list) else ON_NUMBERS if isinstance(value, int | float) else []
            operator = self.random.choice(ON_ARRAYS + ON_NUMBERS if self.chance(0.1) else ON_ANYTHING + suited * 2)
            operators.setdefault(operator, {})[path] = self.argument(operator, value, target)
        identifiers = sorted(set(re.findall(r"\$\[(\w)]", str(operators))))
        return {"u": operators, "arrayFilters": [self.array_filter(name) for name in identifiers]}

    def array_filter(self, identifier: str) -> Document:
        path = identifier if self.chance(0.6) else f"{identifier}.{self.name()}"
        return {path: {"$ne": self.scalar()} if self.chance(0.4) else self.operators(self.value(1), 1)}

    def argument(self, operator: str, value: object, target: Document) -> object:
        match operator:
            case "$inc" | "$mul":
                return self.random.choice([0, 1, 2, 1.0])
            case "$bit":
                return {self.random.choice(["and", "or", "xor"]): self.random.randint(0, 3)}
            case "$pop":
                return self.random.choice([1, -1])
            case "$rename":
                return self.name() if self.chance(0.5) else self.walk(target, ["#"])[0]
            case "$pull":
                return self.operand(value) if self.chance(0.5) else self.on_element(value, 1)
            case "$pullAll":
                return [self.operand(value) for _ in self.some(0, 2)]
            case "$push" | "$addToSet":
                return self.additions(operator, value) if self.chance(0.6) else self.value(1)
        return self.changed_value(value) if self.chance(0.5) else self.value(1)

    def additions(self, operator: str, value: object) -> Document:
        each: Document = {
            "$each": [self.operand(value) if self.chance(0.4) else self.value(1) for _ in self.some(0, 2)]
        }
        options: Document = {
            "$position": self.random.randint(-2, 4),
            "$slice": self.random.randint(-5, 5),
            "$sort": self.random.choice([1, -1, {self.name(): 1}, {f"{self.name()}.{self.name()}": -1}]),
        }
        return each | {name: option for name, option in options.items() if operator == "$push" and self.chance(0.3)}

    def stage(self, target: Document) -> Document:
        path, value = self.walk(target, [""])
        stages: list[Document] = [
            {"$set": {path: {"$literal": self.changed_value(value)}}},
            {"$set": {path: "$" + self.path(target)}},
            {"$unset": path if self.chance(0.9) else "_id"},
            {"$project": {path: 1}},
            {"$replaceWith": {"$literal": self.changed(target)}},
            {"$replaceWith": {"$literal": self.changed(target)}},
        ]
        return self.random.choice(stages)

    def changed(self, document: Document) -> Document:
        """Nearly the same document."""
        fields = [
            (name, value if name == "_id" or self.chance(0.5) else self.changed_value(value))
            for name, value in document.items()
            if name == "_id" or self.chance(0.92)
        ]
        if self.chance(0.1):
            fields[1:] = self.random.sample(fields[1:], len(fields[1:]))
        return dict(fields) | ({self.name(): self.scalar()} if self.chance(0.15) else {})

    def changed_value(self, value: object) -> object:
        if isinstance(value, dict):
            return self.changed(value)
        if isinstance(value, list):
            kept = [self.changed_value(element) if self.chance(0.3) else element for element in value]
            return kept[:-1] if self.chance(0.3) else kept + [self.scalar() for _ in self.some(0, 1)]
        return self.scalar() if self.chance(0.6) else value
