"""Random documents, and paths into them. Names and values are few, so that filters and updates often meet them."""

from random import Random
from typing import Any

from bson import Int64

type Document = dict[str, Any]

NAMES = ["a", "b", "c"]
ODD_NAMES = ["0", "1", "2", "10", "00", "01", "9a", "-1", "A"]
SCALARS: list[Any] = [0, 1, 2, 3, "x", "y", None]
ODD_SCALARS: list[Any] = [1.0, 2.5, -1, Int64(2), float("nan"), True, "", "xy", "a text that outweighs its own path"]


class Values:
    def __init__(self, random: Random) -> None:
        self.random = random

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def some(self, least: int, most: int) -> range:
        return range(self.random.randint(least, most))

    def name(self) -> str:
        return self.random.choice(ODD_NAMES if self.chance(0.15) else NAMES)

    def scalar(self) -> object:
        return self.random.choice(ODD_SCALARS if self.chance(0.2) else SCALARS)

    def value(self, depth: int) -> object:
        if depth == 0 or self.chance(0.5 / depth):
            return self.scalar()
        if self.chance(0.35):
            return self.fields(depth - 1)
        if self.chance(0.5):
            return [self.fields(max(0, depth - 2)) for _ in self.some(1, 3)]
        return [self.value(depth - 1) for _ in self.some(0, 4)]

    def fields(self, depth: int) -> Document:
        return {self.name(): self.value(depth) for _ in self.some(0 if self.chance(0.2) else 2, 3)}

    def document(self, number: int) -> Document:
        return {"_id": number} | self.fields(3)

    def walk(self, start: object, steps_into_arrays: list[str]) -> tuple[str, object]:
        """A path that mostly exists, and what it leads to. An array is entered by one of the given steps, where
        "" leaves the step out and "#" is the element's position."""
        parts: list[str] = []
        value = start
        while not parts or (self.chance(0.7 if isinstance(value, dict | list) else 0.07) and len(parts) < 5):
            names = [name for name in value if name != "_id"] if isinstance(value, dict) else []
            if isinstance(value, dict) and names and self.chance(0.9):
                parts.append(self.random.choice(names))
                value = value[parts[-1]]
            elif isinstance(value, list) and value and self.chance(0.9):
                position = self.random.randrange(len(value))
                step = self.random.choice(steps_into_arrays)
                if step:
                    parts.append(step.replace("#", str(position)))
                value = value[position]
            else:
                parts.append(self.random.choice(ODD_NAMES) if isinstance(value, list) else self.name())
                value = self.scalar()
        return ".".join(parts), value

    def path(self, start: object) -> str:
        return self.walk(start, ["", "", "", "", "#", "#", "0#"])[0]
