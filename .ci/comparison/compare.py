"""Gives the same random cases to MongoDB and Ostraca, and prints a small reproducer for each difference.

MongoDB must be a replica set, for its change stream. Each server gets a database of its own, which is dropped at the end.
"""

import argparse
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from random import Random

from cases import Cases
from server import Server, text
from values import Document

BAD_VALUE = 2
PARALLEL_ARRAYS = 171


def smaller(value: object) -> Iterator[object]:
    """The value with one member left out, at any depth."""
    if isinstance(value, dict):
        for name in value:
            if name != "_id":
                yield {other: member for other, member in value.items() if other != name}
        for name, member in value.items():
            yield from (value | {name: less} for less in smaller(member))
    elif isinstance(value, list):
        yield from (value[:i] + value[i + 1 :] for i in range(len(value)))
        for i, member in enumerate(value):
            yield from ([*value[:i], less, *value[i + 1 :]] for less in smaller(member))


def is_parallel_by_position(case: Document, wanted: Document) -> bool:
    """Whether MongoDB refused a key over two arrays, of which a position enters one. Ostraca accepts that."""
    command = case["command"]
    sorts = [command.get("sort", {}), *(stage.get("$sort", {}) for stage in command.get("pipeline", []))]
    codes = [wanted.get("error"), *(code for _, code in wanted.get("refused", []))]
    keys = (sorts if BAD_VALUE in codes else []) + [
        index["key"] for index in case["indexes"] if PARALLEL_ARRAYS in codes
    ]
    return any(len(key) > 1 and re.search(r"\.\d+\b", " ".join(key)) for key in keys)


class Comparison:
    def __init__(self, mongodb: Server, ostraca: Server) -> None:
        self.mongodb = mongodb
        self.ostraca = ostraca

    def difference(self, case: Document) -> tuple[Document, Document] | None:
        wanted, got = self.mongodb.answer(case), self.ostraca.answer(case)
        if text(wanted) == text(got) or is_parallel_by_position(case, wanted):
            return None
        # Where an index changes MongoDB's own answer, the one without it is right.
        if case["indexes"] and wanted.get("refused") == got.get("refused"):
            refused = [number for number, _ in got.get("refused", [])]
            kept = [document for number, document in enumerate(case["documents"]) if number not in refused]
            plain = kept and self.mongodb.answer(case | {"indexes": [], "documents": kept})
            if text(plain) == text({name: part for name, part in got.items() if name != "refused"}):
                return None
        return wanted, got

    def symptom(self, case: Document) -> list[object] | None:
        """Both errors, and the names of the answer's parts that differ."""
        answers = self.difference(case)
        if answers is None:
            return None
        wanted, got = answers
        parts = {name for name in wanted | got if text(wanted.get(name)) != text(got.get(name))}
        return [wanted.get("error"), got.get("error"), parts]

    def shrink(self, case: Document) -> Document:
        """A case from which nothing more can be left out, and that differs in the same way."""
        symptom = self.symptom(case)
        for part in ("indexes", "documents", "command", "documents"):
            tried = 0
            while tried < len(candidates := list(smaller(case[part]))):
                less = case | {part: candidates[tried]}
                if is_whole(less) and self.symptom(less) == symptom:
                    case = less
                else:
                    tried += 1
        return case


def is_whole(case: Document) -> bool:
    command = case["command"]
    named = next(iter(command), "") in ("find", "aggregate", "distinct", "update", "findAndModify")
    return bool(named and case["documents"] and all(index.get("key") for index in case["indexes"]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mongodb", help="its URI")
    parser.add_argument("ostraca", help="its URI")
    parser.add_argument("--seed", type=int, default=1, help="of the first round; each further round takes the next")
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--family", action="append", choices=Cases(Random()).families(), help="default: all")
    parser.add_argument("--differences", type=int, default=5, help="stop after so many")
    options = parser.parse_args()

    counts: Counter[str] = Counter()
    differing = set()
    with closing(Server(options.mongodb)) as mongodb, closing(Server(options.ostraca)) as ostraca:
        comparison = Comparison(mongodb, ostraca)
        cases = (
            (seed, family, case)
            for seed in range(options.seed, options.seed + options.rounds)
            for family in options.family or Cases(Random()).families()
            for case in Cases(Random(f"{family} {seed}")).families()[family]()
        )
        for seed, family, case in cases:
            # The rest of a round would often show the same difference again.
            if (seed, family) in differing:
                continue
            counts[family] += 1
            if comparison.difference(case):
                small = comparison.shrink(case)
                print(f"\n--family {family} --seed {seed} --rounds 1")
                for name, part in small.items():
                    print(f"  {name + ':':11}{text(part)}")
                print(
                    f"  MongoDB:   {text(mongodb.answer(small))}\n  Ostraca:   {text(ostraca.answer(small))}",
                    flush=True,
                )
                differing.add((seed, family))
                if len(differing) == options.differences:
                    break
    print(f"{len(differing)} of {counts.total()} cases differ: {dict(counts)}")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
