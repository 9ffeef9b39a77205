"""The example plugins, with a real mpd and a real PulseAudio that each test starts on a private socket."""

import os
import runpy
import shutil
import socket
import struct
import subprocess
import tempfile
import wave
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.docs import ROOT
from support.plugins import until

from deftool import Toolbox, load

SONGS = [
    ("Dreams", "Fleetwood Mac", "Rumours", "Rock"),
    ("The Chain", "Fleetwood Mac", "Rumours", "Rock"),
    ("Dreams", "The Cranberries", "Stars", "Rock"),
    ("Jóga", "Björk", "Homogenic", "Electronic"),
]


def example(name):
    """Its tools in this process, with the packages that the tests have installed."""
    defined = runpy.run_path(str(ROOT / "examples" / name), run_name="example").values()
    return Toolbox([each for each in defined if hasattr(each, "__deftool__")])


def asking(box):
    """A failure's text comes after an exclamation mark."""

    def ask(name, /, **arguments):
        result = box.call(name, arguments, approve=lambda call: True)
        return result.text if result.ok else f"! {result.text}"

    return ask


@pytest.fixture
def folder():
    """A socket's path must be short."""
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


@contextmanager
def serving(command, folder):
    def listens():
        assert server.poll() is None, f"{command[0]} did not start"
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(folder / "socket")) == 0

    home = {"PATH": os.environ["PATH"], "HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)}
    with subprocess.Popen(command, env=home, stderr=subprocess.DEVNULL) as server:
        try:
            until(listens)
            yield
        finally:
            server.kill()


def test_lists():
    with load(ROOT / "examples" / "lists.py") as box:
        ask = asking(box)
        assert ask("read_list") == "Your lists are empty."
        assert ask("add_to_list", items=["eggs", "two tins of tomatoes", "oat milk", "goat milk"]).startswith("I added")
        assert ask("add_to_list", items=["butter", "Eggs"], list_name="my grocery list") == (
            "I added butter to the shopping list. The shopping list already has Eggs."
        )
        assert (
            ask("add_to_list", items=["fix the bike"], list_name="To Do") == "I added fix the bike to the to-do list."
        )
        assert ask("remove_from_list", items=["butter", "milk"]).startswith("! Do you mean oat milk on the shopping")
        assert ask("remove_from_list", items=["bananas"]) == "! I can't find bananas on any list."
        assert ask("remove_from_list", items=["the tomatoes"]) == "I took two tins of tomatoes off the shopping list."
        assert box.call("clear_list", {"list_name": "todo"}).error == "denied"
        assert ask("clear_list", list_name="todo") == "I cleared the to-do list."
    assert asking(example("lists.py"))("read_list") == "The shopping list has eggs, oat milk, goat milk and butter."


def test_lists_lose_nothing_to_calls_that_overlap():
    ask = asking(example("lists.py"))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: ask("add_to_list", items=[f"thing {number}"]), range(24)))
    assert ask("read_list", list_name="shopping").count("thing") == 24


def write_song(path, *tags):
    """A minute of silence, with an ID3 tag in a chunk of its own."""
    with wave.open(str(path), "wb") as song:
        song.setparams((1, 2, 8000, 0, "NONE", ""))
        song.writeframes(bytes(960_000))
    texts = zip((b"TIT2", b"TPE1", b"TALB", b"TCON"), (b"\3" + tag.encode() for tag in tags), strict=True)
    frames = b"".join(name + struct.pack(">IH", len(text), 0) + text for name, text in texts)
    tag = b"ID3\4\0\0" + struct.pack(">I", len(frames)) + frames
    body = path.read_bytes()[8:] + b"id3 " + struct.pack("<I", len(tag)) + tag + bytes(len(tag) % 2)
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)


@pytest.mark.skipif(not shutil.which("mpd"), reason="mpd is not installed.")
def test_music(folder, monkeypatch):
    for number, tags in enumerate(SONGS):
        write_song(folder / f"{number}.wav", *tags)
    (folder / "mpd.conf").write_text(
        f'music_directory "{folder}"\ndb_file "{folder}/db"\nbind_to_address "{folder}/socket"\n'
        'zeroconf_enabled "no"\npassword "secret@read,add,control"\n'
        'audio_output {\ntype "null"\nname "silence"\n}\n'
    )
    monkeypatch.setenv("MPD_HOST", f"secret@{folder}/socket")
    ask = asking(example("music.py"))
    with serving(["mpd", "--no-daemon", folder / "mpd.conf"], folder):
        assert ask("control_music", action="pause") == "! Nothing is playing."
        until(lambda: "2 more songs" in ask("play_music", what="rock") and "Björk" in ask("play_music", what="bjork"))
        assert ask("play_music", what="Dreams by the Cranberries") == "Dreams by The Cranberries is playing."
        assert ask("play_music", what="some fleetwood mac").endswith("Mac is playing. I queued 1 more song.")
        assert ask("play_music", what='Abba" x') == '! I can\'t find "Abba" x" in your music.'
        assert ask("play_music", what="some music") == "! What should I play?"
        assert ask("control_music", action="next") == "The Chain by Fleetwood Mac is playing."
        assert ask("control_music", action="pause") == ask("now_playing") == "The Chain by Fleetwood Mac is paused."
        assert ask("control_music", action="resume") == "The Chain by Fleetwood Mac is playing."
        assert ask("control_music", action="stop") == "The music is stopped."
        monkeypatch.setenv("MPD_HOST", f"wrong@{folder}/socket")
        assert ask("now_playing") == "! mpd refused: incorrect password."
    assert ask("now_playing").startswith("! I can't reach mpd")


@pytest.mark.skipif(not shutil.which("pulseaudio"), reason="PulseAudio is not installed.")
def test_volume(folder, monkeypatch):
    monkeypatch.setenv("PULSE_SERVER", f"unix:{folder}/socket")
    monkeypatch.setenv("PULSE_COOKIE", f"{folder}/cookie")
    ask = asking(example("volume.py"))
    modules = ["-L", "module-null-sink", "-L", f"module-native-protocol-unix socket={folder}/socket auth-anonymous=1"]
    with serving(["pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--disable-shm", *modules], folder):
        for level, percent in [(30, 30), ("a bit louder", 40), ("down to 20", 20), ("down 50", 0), ("max", 100)]:
            assert ask("set_volume", level=level) == f"The volume is {percent} percent."
        assert ask("set_volume", level="mute") == ask("get_volume") == "The sound is muted."
        assert ask("set_volume", level="louder") == "The volume is 100 percent."
        assert ask("set_volume", level="150").startswith("! The volume goes from")
        assert ask("set_volume", level="by 10") == "! Up or down, or to what level?"
    assert ask("get_volume").startswith("! I can't reach PulseAudio")
