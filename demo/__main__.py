"""`make demo`: the real node, fed a bag over DDS and taught through its service."""

import os
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Annotated, Any

import typer
from diagnostic_msgs.msg import DiagnosticArray
from fspc_ros.srv import AddExemplar, FindObjects
from geometry_msgs.msg import Point, PointStamped
from std_srvs.srv import SetBool

from demo.client import Client, NodeProcess, diagnostic_values, loopback_environment
from demo.picture import MapPicture, box_of
from demo.scene import Thing, write_walk
from fspc_ros.cli.console import print_table
from fspc_ros.cli.options import Preset, Topic
from fspc_ros.errors import FspcError
from fspc_ros.ros.runtime.dds import profile_environment

_TAUGHT = ("chair", "table", "trash_can", "plant", "carton")
_FATES = ("processed", "dropped", "skipped")
_PICTURE = Path("out/demo.png")
_SAME_OBJECT = 0.15  # Metres from a box to the middle of what the simulator put there.


def main(
    bag: Annotated[
        Path | None, typer.Option(exists=True, help="Play this, with your bank.")
    ] = None,
    topic: Topic = None,
    preset: Preset = "room",
    viewer: Annotated[bool, typer.Option(help="Keep playing, and serve the viewer.")] = False,
) -> None:
    # Never in the user's own domain, where the bag's TF would reach a robot.
    os.environ.update(loopback_environment(68 if os.environ.get("ROS_DOMAIN_ID") == "69" else 69))
    os.environ.update(profile_environment())
    with TemporaryDirectory() as folder, closing(Client("demo")) as client:
        bank = "" if bag else Path(folder, "bank.db")
        with NodeProcess("classify", {"bank": bank, "preset": preset, "viewer": viewer}) as node:
            client.watched.append(node)
            recording, picture = bag or Path(folder, "walk"), MapPicture(client)
            if bag:
                _list(_play(client, bag, topic))
            else:
                _teach_and_test(client, recording)
            _PICTURE.parent.mkdir(exist_ok=True)
            picture.save(_PICTURE, _find(client))
            print(f"\nSaved {_PICTURE}")
            if viewer:
                print("Open the viewer at the address logged above. Ctrl-C ends the demo.")
                with suppress(KeyboardInterrupt):
                    _play(client, recording, topic, loop=True, speed=1.0 if bag else 0.15)
            else:
                print("Add VIEWER=1 to teach by clicking in a browser.")


def _teach_and_test(client: Client, bag: Path) -> None:
    print("Simulating a depth camera that looks around a room")
    things = write_walk(bag)
    objects = _play(client, bag)
    print(
        f"\nThe node has boxed {len(objects)} objects, and knows none. Teaching one of each kind:"
    )
    taught = []
    for kind in _TAUGHT:
        if thing := next((t for t in things if t.kind == kind and _at(t, objects)), None):
            x, y, z = thing.middle.tolist()
            point = PointStamped(point=Point(x=x, y=y, z=z))
            print(
                " ", client.ask("fspc/add_exemplar", AddExemplar, label=kind, point=point).message
            )
            taught.append(thing)
    print("\nOnce more around the room, with a new map")
    objects = _play(client, bag)
    rows = [
        (thing.kind, "taught" if thing in taught else "", *_verdict(_at(thing, objects)))
        for thing in sorted(things, key=lambda thing: thing.kind)
    ]
    print_table("\nThe simulated room", ("is a", "", "named", "confidence"), rows)
    others = [
        kind == named for kind, was_taught, named, _ in rows if kind in _TAUGHT and not was_taught
    ]
    print(
        f"{sum(others)} of the {len(others)} other objects of the taught kinds have the right name."
    )


def _play(client: Client, bag: Path, topic: str | None = None, **options: Any) -> list[Any]:
    """Play the bag to its end, and return the map's objects."""
    parameters = {"bag": bag, "topic": topic or "", "listener": "fspc", **options}
    client.ask("fspc/pause", SetBool, data=False)
    with NodeProcess("replay", parameters) as player:
        client.wait_for(lambda: player.poll() is not None, "the bag to end", float("inf"))
        if player.returncode:
            raise FspcError(f"{bag} could not be played")
    _await_last_frame(client)
    client.ask("fspc/pause", SetBool, data=True)  # Or it would warn of the silence.
    return _find(client)


def _await_last_frame(client: Client) -> None:
    done = Event()

    def hear(report: DiagnosticArray) -> None:
        values = diagnostic_values(report)
        if sum(int(values[key]) for key in _FATES) == int(values["received"]):
            done.set()

    subscription = client.create_subscription(DiagnosticArray, "/diagnostics", hear, 1)
    client.wait_for(done.is_set, "the last cloud")
    client.destroy_subscription(subscription)


def _find(client: Client) -> list[Any]:
    return client.ask("fspc/find_objects", FindObjects).objects


def _at(thing: Thing, objects: list[Any]) -> Any:
    near = [found for found in objects if box_of(found).distance(thing.middle) < _SAME_OBJECT]
    return min(near, key=lambda o: sum((box_of(o).center - thing.middle) ** 2), default=None)


def _verdict(found: Any) -> tuple[str, str]:
    return (found.label, f"{found.score:.0%}") if found else ("not found", "")


def _list(objects: list[Any]) -> None:
    counts = Counter(found.label for found in objects)
    print_table(
        f"\nThe map holds {len(objects)} objects", ("label", "objects"), counts.most_common()
    )


if __name__ == "__main__":
    try:
        typer.run(main)
    except FspcError as error:
        raise SystemExit(f"Error: {error}") from None
