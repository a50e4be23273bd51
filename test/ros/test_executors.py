from contextlib import closing
from queue import Queue
from threading import Event, get_ident

from std_srvs.srv import Trigger

from demo.client import Client
from fspc_ros.ros.runtime.executors import GroupExecutor, steady_timer


def test_a_group_keeps_to_its_own_thread_while_another_is_blocked():
    blocked, release, ticks, tasks = Queue(), Event(), Queue(), Queue()

    def answer(_, response):
        blocked.put(get_ident())
        response.success = release.wait(60)
        return response

    with closing(Client("executors")) as node:
        slow, quick = GroupExecutor(node), GroupExecutor(node)
        node.create_service(Trigger, "~/slow", answer, callback_group=slow.group)
        steady_timer(node, 0.01, lambda: ticks.put(get_ident()), quick.group)
        slow.start()
        with closing(slow):
            client = node.create_client(Trigger, "~/slow")
            node.wait_for(client.service_is_ready, "the service")
            future = client.call_async(Trigger.Request())
            slow_thread = blocked.get(timeout=60)
            assert ticks.empty()
            quick.start()
            with closing(quick):
                quick.create_task(lambda: tasks.put(get_ident()))
                quick_thread = tasks.get(timeout=60)
                assert {ticks.get(timeout=60) for _ in range(5)} == {quick_thread} != {slow_thread}
            release.set()
            assert node.wait_for(future.result, "the answer").success
            slow.create_task(lambda: tasks.put(get_ident()))  # It has to wake an idle executor.
            assert tasks.get(timeout=60) == slow_thread
