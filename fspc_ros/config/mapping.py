"""Settings of the object map."""

from pydantic import Field

from fspc_ros.config.base import Settings


class MappingSettings(Settings):
    """How objects are followed from frame to frame, and how long they are remembered."""

    confirm_frames: int = Field(
        default=3,
        ge=1,
        le=30,
        description="Frames that must show an object before it is remembered.",
    )
    forget_after: float = Field(
        default=1.0,
        ge=0.0,
        le=3600.0,
        description="Seconds for which an object that has gone can come back with its id.",
    )
    max_objects: int = Field(
        default=1000,
        ge=1,
        le=10_000,
        description="Objects remembered at most. Unknown ones go first, then the longest unseen.",
    )
    views_per_object: int = Field(
        default=6,
        ge=1,
        le=20,
        description="Distinct views kept of each object; teaching stores them all.",
    )
    accumulate_sweeps: int = Field(
        default=1,
        ge=1,
        le=50,
        description="Latest clouds that are segmented together, for a sparse LiDAR. "
        "Without TF, the sensor must stand still.",
    )
