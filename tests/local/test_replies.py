"""What is said is what was done, whatever the model makes of it."""

from typing import Annotated

import pytest
from pydantic import Field
from support.scripted_engine import Engine, converse

from deftool import Toolbox


def test_a_list_of_text_is_read_out_as_it_is():
    assert converse(("read the list", "get_list()"))[1] == "Eggs, brown rice."


@pytest.mark.parametrize(
    ("talk", "verdict"),
    [
        ("The door is secure.", "claim"),
        ("I locked the door.", "talk"),
        ("Switching to the heartbeat sound.", "talk"),
        ("I'll keep that in mind.", "talk"),
        ("The heating is now off.", "talk"),
    ],
)
def test_talk_that_claims_a_deed_is_not_said(talk, verdict):
    options = {"verdicts": ("remark", verdict, "English"), "talk": [talk, " Bye."]}
    assert converse(("hello", "chat()"), **options)[1] == "I see."
    options["verdicts"] = ("question", "chat", verdict, "English")
    assert converse(("is it at 25?", "set_heating(degrees=25)"), **options)[1].startswith("I have not done")


def test_the_state_of_things_is_not_made_up():
    assert converse(("is it raining?", "chat()"), verdicts=("question", "live", "English"))[1].endswith(
        "no tool for that."
    )


def test_every_failure_is_told():
    line = 'send_text(to="Max", text="hello"); restart_server(name="redis", site="staging"); set_heating(degrees=19)'
    _, reply = converse(("text Max hello, restart redis on staging and set the heating to 19", line))
    assert reply == "That did not work. No signal. It is locked. The heating is at 19."


def test_a_refused_call_is_told_beside_another_of_the_same_tool():
    def set_level(room: str, level: Annotated[int, Field(le=100)]):
        """Set a light's level."""
        return f"The {room} is at {level}."

    line = 'set_level(room="kitchen", level=150); set_level(room="hall", level=50)'
    _, reply = converse(("set the kitchen to 150 and the hall to 50", line), box=Toolbox([set_level]))
    assert reply.startswith("That did not work.") and reply.endswith("The hall is at 50.")


@pytest.mark.parametrize(
    ("name", "returned", "wording", "reply"),
    [
        ("send_it", {"to": "Jo"}, "I sent it to Dr. Jo. Bye.", "I sent it to Dr. Jo."),
        ("add_it", ["soap", "milk"], "I added the milk. I ordered it too.", "I added the milk."),
        ("send_it", False, "I sent it.", "That did not work."),
        ("send_it", {"sent": False}, "I sent it.", "Sent: false."),
        ("send_it", {"result": {"error": "busy"}}, "I sent it.", "Result: error: busy."),
        ("send_it", {"error": None, "ok": False, "message": "no signal"}, "", "That did not work. No signal."),
        ("send_it", "OSError: no signal", "I sent it.", "That did not work. OSError: no signal."),
        ("send_it", "Saved a draft.\nSending failed.", "I saved it.", "Saved a draft. Sending failed."),
        ("send_it", None, "", "Done."),
        ("get_it", None, "", "I found nothing."),
        ("get_it", {"job": "backup", "status": "failed"}, "The backup failed.", "The backup failed."),
        ("get_it", {"front_door": "open"}, "I locked the door.", "Front door: open."),
        ("get_it", {"celsius": -5}, "It is 5 degrees.", "Celsius: -5."),
        ("get_it", {"celsius": -5}, "It is minus 5 degrees.", "It is minus 5 degrees."),
        ("get_it", {"eggs": 12}, '{"eggs": 12}', "Eggs: 12."),
        ("get_it", [{"job": "hem"}, {"job": "zip"}], "One is a hem. One is a zip.", "One is a hem. One is a zip."),
        ("get_it", [{"job": "hem"}, {"job": "zip"}], "The jobs are:", "Job: hem, job: zip."),
        ("get_it", {"eggs": 12}, "There are twenty.", "Eggs: 12."),
        ("get_it", "xk9Qp2Lm is the code", "", "xk9Qp2Lm is the code."),
    ],
)
def test_a_result_is_told_as_it_is_whatever_the_model_makes_of_it(name, returned, wording, reply, monkeypatch):
    def tool():
        """Do it."""
        return returned

    tool.__name__ = name
    monkeypatch.setattr(Engine, "wording", wording)
    assert converse((name.replace("_", " "), f"{name}()"), box=Toolbox([tool]))[1] == reply
