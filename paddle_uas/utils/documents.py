"""Checks a YAML document against a schema. Importing pydantic takes a tenth of a second, so do it on first use."""

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from paddle_uas.errors import UserError, unknown
from paddle_uas.utils.yaml_files import write_yaml

_UNKNOWN_KEY = ("extra_forbidden", "unexpected_keyword_argument")  # of a pydantic model, and of a dataclass


def _fields(schema: Any) -> dict[str, Any]:
    """Each field's type."""
    if hasattr(schema, "model_fields"):
        return {name: field.annotation for name, field in schema.model_fields.items()}
    return {name: field.type for name, field in getattr(schema, "__dataclass_fields__", {}).items()}


def validate[Schema](schema: type[Schema], content: Any, source: object) -> Schema:
    """`content` as a `Document` or a dataclass. A fault is a `UserError` that names `source`."""
    try:
        return TypeAdapter(schema).validate_python(content)
    except ValidationError as error:
        fault = min(error.errors(), key=lambda fault: fault["type"] not in _UNKNOWN_KEY)
        key = ".".join(map(str, fault["loc"]))
        if fault["type"] in _UNKNOWN_KEY:
            owner: Any = schema
            for part in fault["loc"][:-1]:
                owner = _fields(owner).get(str(part))
            raise UserError(f"{source}: {key}: {unknown('key', fault['loc'][-1], _fields(owner))}") from None
        raise UserError(f"{source}: {key + ': ' if key else ''}{fault['msg']}.") from None


class Document(BaseModel):
    """A schema that rejects unknown keys and reports a fault as a `UserError`."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, protected_namespaces=(), defer_build=True)

    @classmethod
    def parse(cls, content: Any, source: object) -> Self:
        return validate(cls, content, source)

    def write(self, path: Path) -> None:
        write_yaml(path, self.model_dump(mode="json", exclude_none=True))
