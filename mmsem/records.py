"""Records: values in the form that JSON holds, for artifacts' attributes and for what commands print."""

import dataclasses
from typing import Any

Record = dict[str, Any]


def from_record[T](kind: type[T], record: Record) -> T:
    """An instance of a dataclass, from those of the record's keys that are its fields."""
    assert dataclasses.is_dataclass(kind)
    names = {field.name for field in dataclasses.fields(kind)}
    return kind(**{name: value for name, value in record.items() if name in names})
