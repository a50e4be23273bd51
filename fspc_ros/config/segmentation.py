"""Settings and presets of the segmenter."""

from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, model_validator

from fspc_ros.config.base import Settings
from fspc_ros.errors import InputError

Preset = Literal["room", "tabletop", "lidar"]

PRESETS: dict[str, dict[str, float]] = {
    "room": {"voxel_size": 0.03, "min_range": 0.2, "max_range": 10.0, "min_voxels": 20},
    "tabletop": {"voxel_size": 0.008, "min_range": 0.05, "max_range": 2.0, "min_voxels": 30},
    "lidar": {"voxel_size": 0.05, "min_range": 0.5, "max_range": 30.0, "min_voxels": 15},
}


class SegmentationSettings(Settings):
    """How a cloud is cut into objects. The preset supplies whatever is not given."""

    preset: Preset = Field(default="room", description="Kind of scene: room, tabletop or lidar.")
    voxel_size: float = Field(ge=0.002, le=0.5, description="Edge of the finest voxel, in metres.")
    min_range: float = Field(
        ge=0.0, le=100.0, description="Points nearer to the sensor are dropped, in metres."
    )
    max_range: float = Field(
        ge=0.1, le=500.0, description="Points farther from the sensor are dropped, in metres."
    )
    min_voxels: int = Field(ge=1, le=100_000, description="Voxels that an object needs at least.")
    self_filter: tuple[float, float, float, float, float, float] = Field(
        default=(0.0, 0.0, 0.0, 0.0, 0.0, 0.0),
        description="The robot's body, dropped from the cloud: min x, y, z, then max x, y, z, "
        "in metres in the cloud's frame.",
    )

    if TYPE_CHECKING:  # Fields without a default are not required: the preset has them.

        def __init__(self, **values: object) -> None: ...

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, values: dict[str, Any]) -> dict[str, Any]:
        # An unknown preset borrows the room's values, so that it alone is reported.
        return PRESETS.get(str(values.get("preset")), PRESETS["room"]) | values

    @model_validator(mode="after")
    def _check_order(self) -> "SegmentationSettings":
        if self.min_range >= self.max_range:
            raise InputError(f"min_range {self.min_range} must be below max_range {self.max_range}")
        if any(self.self_filter[axis] > self.self_filter[axis + 3] for axis in range(3)):
            raise InputError(
                "self_filter lists min x, y, z, then max x, y, z: a min is above its max"
            )
        return self
