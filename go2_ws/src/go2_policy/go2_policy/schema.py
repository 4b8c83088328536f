"""Typed, validated records for every file format and config."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Tuple, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from typing_extensions import Annotated

from go2_policy.errors import Go2Error, known
from go2_policy.files import read_yaml, write_atomic, yaml_bytes

S = TypeVar("S", bound="Schema")


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, (int, float, str)) else value


def _as_pair(value: Any) -> Any:
    return [value, value] if isinstance(value, (int, float, str)) else value


def _ordered(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] > pair[1]:
        raise ValueError(f"the range {list(pair)} must go from low to high")
    return pair


def _twelve(values: tuple[float, ...]) -> tuple[float, ...]:
    if len(values) not in (1, 12):
        raise ValueError(f"expected one value or 12, found {len(values)}")
    return values * (12 // len(values))


Floats = Annotated[Tuple[float, ...], BeforeValidator(_as_list)]
"""A list of numbers; a lone number is a list of one."""
PerJoint = Annotated[Floats, AfterValidator(_twelve)]
"""Twelve numbers; a lone number stands for all twelve."""
Range = Annotated[Tuple[float, float], BeforeValidator(_as_pair), AfterValidator(_ordered)]
"""[low, high]; a lone number is a range of no width."""
Share = Annotated[float, Field(ge=0, le=1)]
"""A fraction, from 0 to 1."""


class Schema(BaseModel):
    """Immutable, finite, and strict about unknown keys."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, validate_default=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            newest = cls.model_fields.get("format_version")
            version = data.get("format_version")
            if newest and isinstance(version, int) and version > newest.default:
                raise ValueError(f"format version {version} is newer than this go2-stack reads: upgrade it")
            for key in data:
                known("key", key, cls.model_fields)
        return data

    @classmethod
    def parse(cls: type[S], data: Any, source: str) -> S:
        """Validate plain data. An error is one line that names `source` and the key."""
        try:
            return cls.model_validate(data)
        except ValidationError as errors:
            error = errors.errors()[0]
            if error["type"] == "value_error":
                problem = str(error["ctx"]["error"])
            elif error["type"] == "missing":
                problem = "missing"
            else:
                problem = f"{error['msg'][0].lower()}{error['msg'][1:]}, found {error['input']!r:.60}"
            key = ".".join(str(part) for part in error["loc"])
            raise Go2Error(": ".join(part for part in (source, key, problem) if part)) from None

    @classmethod
    def read(cls: type[S], path: str | Path) -> S:
        return cls.parse(read_yaml(path), str(path))

    def to_yaml(self) -> bytes:
        return yaml_bytes(self.model_dump(mode="json"))

    def write(self, path: str | Path) -> None:
        write_atomic(path, self.to_yaml())
