"""The real node, with a stage that is slow or faulty for clouds whose frame asks for it."""

import time

from fspc_ros.mapping.perception import Perception
from fspc_ros.ros.runtime.entry import run

real_process = Perception.process


def process(self, scan):
    if scan.frame_id == "slow":
        time.sleep(0.2)
    if scan.frame_id == "faulty":
        raise ZeroDivisionError("a bug in a stage")
    return real_process(self, scan)


if __name__ == "__main__":
    Perception.process = process
    run("fspc", "fspc_ros.ros.node:Recogniser")
