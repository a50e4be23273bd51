"""What every group of settings has in common."""

from pydantic import BaseModel, ConfigDict, ValidationError

from fspc_ros.errors import InputError


class Settings(BaseModel):
    """An immutable group of described, bounded values. A mistake raises `InputError`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, **values: object) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InputError("; ".join(self._faults(error))) from None

    @classmethod
    def _faults(cls, error: ValidationError) -> list[str]:
        fields = cls.model_json_schema().get("properties", {})
        faults = []
        for fault in error.errors():
            name = ".".join(map(str, fault["loc"]))
            message = fault["msg"].removeprefix("Value error, ")
            field = fields.get(name, {})
            if "minimum" in field and "maximum" in field:
                message += f" (valid: {field['minimum']} to {field['maximum']})"
            if fault["type"] == "string_pattern_mismatch":
                message = f"not a valid name. {field['description']}"
            faults.append(f"{name}={fault['input']!r}: {message}" if name else message)
        return faults
