# /// script
# dependencies = ["deftool", "python-mpd2>=3.1"]
# ///
"""Music from your own library, through the Music Player Daemon (mpd).

Run it with `deftool chat examples/music.py`. Like mpc, it reads MPD_HOST ([password@]host or socket) and MPD_PORT.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import mpd

from deftool import ToolError, tool
from deftool.assistant.language.words import counted, key_words, limited, listed, words

MOST_SONGS = 500
# In the order in which a name is tried.
TAGS = ("artist", "album", "title", "genre")
FILLER = key_words("some something anything music song track album")


@tool(read_only=False, destructive=True, open_world=False)
def play_music(what: str) -> str:
    """Play a song, album, artist or genre.

    Args:
        what: What to play, in the user's words.
    """
    what = limited(what, 200, "A name")
    with _player() as player:
        if not (songs := _search(player, what)[:MOST_SONGS]):
            raise ToolError(f'I can\'t find "{what}" in your music.')
        player.command_list_ok_begin()
        player.clear()
        for song in songs:
            player.add(song["file"])
        player.play(0)
        player.command_list_end()
        return _status(player) + (f" I queued {counted(len(songs) - 1, 'more song')}." if songs[1:] else "")


@tool(read_only=False, destructive=False, open_world=False)
def control_music(action: Literal["pause", "resume", "stop", "next", "previous"]) -> str:
    """Pause, resume or stop the music, or skip to the next or previous song.

    Args:
        action: What to do.
    """
    with _player() as player:
        status = player.status()
        if action == "resume" and status["playlistlength"] == "0":
            raise ToolError("Nothing is queued. What should I play?")
        if action != "resume" and status["state"] == "stop":
            raise ToolError("Nothing is playing.")
        if action == "pause":
            player.pause(1)
        else:
            {"resume": player.play, "stop": player.stop, "next": player.next, "previous": player.previous}[action]()
        return _status(player)


@tool(read_only=True, open_world=False)
def now_playing() -> str:
    """Tell which song is playing."""
    with _player() as player:
        return _status(player)


def _search(player: Any, what: str) -> list[dict[str, Any]]:
    """The songs with just that artist, album, title or genre or, failing that, with all of the words among those."""
    if not (wanted := key_words(what) - FILLER or _words(what)):
        raise ToolError("What should I play?")
    # mpd knows nothing of accents or punctuation, so it only lists the names, and they are compared here.
    names = {tag: [(row[tag], _words(row[tag])) for row in player.list(tag)] for tag in TAGS}
    for tag in TAGS:
        if exact := [name for name, known in names[tag] if wanted in (known, known - FILLER)]:
            return [song for name in exact for song in player.find(tag, name)]
    if wanted <= FILLER:
        raise ToolError("What should I play?")
    holders = {word: [(tag, name) for tag in TAGS for name, known in names[tag] if word in known] for word in wanted}
    rarest = min(holders.values(), key=len)[:MOST_SONGS]
    songs = {song["file"]: song for tag, name in rarest for song in player.find(tag, name)}
    return [song for song in songs.values() if wanted <= key_words(" , ".join(_tag(song, tag) for tag in TAGS))]


def _words(name: str) -> set[str]:
    """Some names, such as "The Who", have only common words."""
    return key_words(name) or set(words(name))


def _status(player: Any) -> str:
    status, song = player.status(), player.currentsong()
    if "error" in status:
        raise ToolError(f"mpd can't play: {status['error'].rstrip('.')}.")
    if status["state"] == "stop":
        return "The music is stopped."
    title = _tag(song, "title") or re.sub(r".*/|\.\w+$", "", song["file"])
    name = " by ".join(filter(None, [title, _tag(song, "artist")]))
    return f"{name} is {'playing' if status['state'] == 'play' else 'paused'}."


def _tag(song: dict[str, Any], tag: str) -> str:
    """A song can have several artists or genres."""
    value = song.get(tag, "")
    return listed(value) if isinstance(value, list) else str(value)


@contextmanager
def _player() -> Iterator[Any]:
    password, _, host = (os.environ.get("MPD_HOST") or "localhost").rpartition("@")
    player = mpd.MPDClient()
    player.timeout = 10
    try:
        player.connect(host, int(os.environ.get("MPD_PORT") or 6600))
        if password:
            player.password(password)
        yield player
    except (OSError, mpd.ConnectionError) as error:
        raise ToolError(f"I can't reach mpd at {host} ({error}).") from None
    except mpd.CommandError as error:
        raise ToolError(f"mpd refused: {error.msg}.") from None
    finally:
        player.disconnect()
