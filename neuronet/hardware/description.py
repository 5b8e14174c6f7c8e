"""What all machine descriptions share: checked fields that carry their unit and their source."""

import json
import reprlib
import textwrap
from typing import Any, ClassVar, Literal, Self, cast

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from neuronet import checks
from neuronet.errors import InputError

Source = Literal["published", "assumed", "calibrated"]
MEASURED = "measured"


def spec(default: Any, unit: str, help: str, source: Source = "assumed", **limits: Any) -> Any:
    """A machine's field. `source` says where the default comes from; `limits` are pydantic's (ge, gt, le)."""
    return Field(default, description=help, json_schema_extra={"unit": unit, "source": source}, **limits)


def _toml(value: Any) -> str:
    # JSON's numbers, strings, booleans and arrays are also TOML's.
    return json.dumps(
        value,
        ensure_ascii=False,
        default=lambda array: (array.toarray() if hasattr(array, "tocsr") else array).tolist(),
    )


class Description(BaseModel):
    """A machine's fields. A validator of a subclass raises ValueError("must be ...")."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", strict=True, allow_inf_nan=False, arbitrary_types_allowed=True
    )

    kind: ClassVar[str]
    # The fields that take a measured array, or in a file the name of one, in place of a number.
    measurable: ClassVar[tuple[str, ...]] = ()

    def __init__(self, /, **fields: Any) -> None:
        checks.known_keys(f"the {self.kind} machine", fields, type(self).model_fields)
        plain = {
            key: value.item() if isinstance(value, np.generic) else value for key, value in fields.items()
        }
        try:
            super().__init__(**plain)
        except ValidationError as error:
            raise InputError(self._explain(error)) from None

    @classmethod
    def _explain(cls, error: ValidationError) -> str:
        first = error.errors()[0]
        rule = first["msg"].removeprefix("Value error, ").replace("Input should be", "must be")
        if not first["loc"]:
            return rule
        return f"{first['loc'][0]} {rule}, not {' '.join(reprlib.repr(first['input']).split())}"

    def replace(self, /, **fields: Any) -> Self:
        """A copy with some fields changed, and checked again."""
        return type(self)(**(dict(self) | fields))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Description) and self.to_toml() == other.to_toml()

    def __hash__(self) -> int:
        return hash(str(self.settings()))

    def settings(self) -> dict[str, Any]:
        """The fields as plain values, with "measured" in place of an array."""
        return {"kind": self.kind} | {
            key: MEASURED if hasattr(value, "shape") else value for key, value in self
        }

    def to_toml(self) -> str:
        """A complete machine file, with each field's meaning, unit and source."""
        lines = [f"kind = {_toml(self.kind)}"]
        for key, field in type(self).model_fields.items():
            notes, value = cast(dict[str, str], field.json_schema_extra), getattr(self, key)
            source = notes["source"]
            if _toml(value) != _toml(field.default):
                source = f"changed from the {source} {_toml(field.default)}"
            lines += ["", *(f"# {line}" for line in textwrap.wrap(field.description or "", 98))]
            # TOML has no null: a field that is off stays a comment.
            setting = f"# {key} = (not set)" if value is None else f"{key} = {_toml(value)}"
            lines.append(f"{setting}  # {'; '.join(filter(None, [notes['unit'], source]))}")
        return "\n".join(lines) + "\n"
