"""Which of a bag's topics holds the clouds, and which go with it."""

from fspc_ros.errors import InputError
from fspc_ros.io.bag import TF_MESSAGE, Bag
from fspc_ros.io.depth import DEPTH_ENCODINGS, camera_info_topic, encoding_of

CLOUD = "sensor_msgs/msg/PointCloud2"
IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"


def choose_topic(bag: Bag, wanted: str | None = None) -> str:
    """The wanted topic, or the only one of clouds, or else the only one of depth images."""
    if wanted is not None:
        for name in bag.topics_of(CLOUD, *IMAGES):
            if name.lstrip("/") == wanted.lstrip("/"):
                return name
        raise InputError(f"{bag.path} has no clouds or depth images on {wanted}.{_contents(bag)}")
    found = bag.topics_of(CLOUD) or [t for t in bag.topics_of(*IMAGES) if _holds_depth(bag, t)]
    if not found:
        packets = any("packet" in (name + t.type).lower() for name, t in bag.topics.items())
        hint = " Raw LiDAR packets need their driver to become clouds." * packets
        raise InputError(f"{bag.path} has no PointCloud2 or depth topic.{hint}{_contents(bag)}")
    if len(found) > 1:
        raise InputError(
            f"{bag.path} has several cloud topics: choose one of {', '.join(found)} "
            f"with --topic.{_contents(bag)}"
        )
    return found[0]


def calibration_topic(bag: Bag, topic: str) -> str | None:
    """The CameraInfo topic that a depth topic needs; None for a cloud topic."""
    if bag.topics[topic].type == CLOUD:
        return None
    name = camera_info_topic(topic)
    if name not in bag.topics_of(CAMERA_INFO):
        raise InputError(f"{bag.path} has no CameraInfo on {name} for {topic}.{_contents(bag)}")
    return name


def tf_topics(bag: Bag, topic: str) -> list[str]:
    """Those in the namespaces above `topic`, if any: other robots use the same frame names."""
    found = bag.topics_of(TF_MESSAGE)
    namespace = {name: name.rpartition("/")[0] for name in found}
    return [name for name in found if topic.startswith(f"{namespace[name]}/")] or found


def imu_topic(bag: Bag, topic: str) -> str | None:
    """The one whose name is most like `topic`: a sensor's own is surest to have TF to it."""
    found = bag.topics_of("sensor_msgs/msg/Imu")
    parts = set(topic.split("/"))
    return max(found, key=lambda name: len(parts.intersection(name.split("/"))), default=None)


def _holds_depth(bag: Bag, topic: str) -> bool:
    encoding = encoding_of(bag.message(bag.first(topic)))
    # Infrared and thermal cameras send mono16 too.
    return encoding in DEPTH_ENCODINGS and (encoding != "mono16" or "depth" in topic.lower())


def _contents(bag: Bag) -> str:
    lines = (f"\n  {name}  {t.type}  {t.count} messages" for name, t in sorted(bag.topics.items()))
    return " It has:" + ("".join(lines) or " no topics")
