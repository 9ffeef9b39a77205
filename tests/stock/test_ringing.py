"""A ring is not lost, whatever happens to whoever was to hear it."""

import asyncio
import time

from deftool import Toolbox
from deftool.assistant.alerts import Alerts
from deftool.assistant.events import Ring
from deftool.assistant.stock import due_timers
from deftool.assistant.store import Store, Timer

LISTENER = """
import asyncio
from deftool import Toolbox
from deftool.assistant.alerts import Alerts
from deftool.assistant.stock import due_timers
async def main():
    async for alert in Alerts(Toolbox(), due_timers()).listen():
        input("about to ring\\n")
asyncio.run(main())
"""


def add(label):
    Store().add_timer(Timer(kind="reminder", label=label, due=time.time()))


def test_a_timer_survives_a_kill_as_it_rings(start, rings):
    add("tea")
    assistant = start(LISTENER)
    assert assistant.stdout.readline() == "about to ring\n"
    assert rings() == [], "it is the first assistant's to ring"
    assistant.kill()
    assistant.wait()
    assert rings() == ["Reminder: tea."]
    assert Store().timers() == []


def test_a_ring_that_nobody_heard_before_closing_is_kept(rings):
    async def main():
        alerts = Alerts(Toolbox(), due_timers())
        add("first")
        listener = alerts.listen()
        assert await anext(listener) == Ring(text="Reminder: first.")
        await listener.aclose()
        add("second")
        while Store().last_ring().label != "second":
            await asyncio.sleep(0.01)
        await alerts.close()

    asyncio.run(main())
    assert rings() == ["Reminder: second."]


def test_every_listener_hears_a_ring_and_it_is_then_gone():
    async def main():
        alerts = Alerts(Toolbox(), due_timers())
        listeners = [alerts.listen(), alerts.listen()]
        add("tea")
        assert await asyncio.gather(*map(anext, listeners)) == [Ring(text="Reminder: tea.")] * 2
        for listener in listeners:
            await listener.aclose()
        await alerts.close()

    asyncio.run(main())
    assert Store().timers() == []
