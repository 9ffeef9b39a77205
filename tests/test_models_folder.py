"""The folder that models are kept in. Nothing here downloads."""

from deftool import hub


def test_the_folder_may_be_named_from_the_home_folder(tmp_path, monkeypatch):
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.setenv("DEFTOOL_MODELS", "~/models")
    assert hub.models_folder() == tmp_path / "models"


def test_a_build_keeps_nothing_of_one_that_was_killed(tmp_path, monkeypatch):
    def build(folder):
        folder.mkdir()
        (folder / "whole").touch()

    monkeypatch.setenv("DEFTOOL_MODELS", str(tmp_path))
    (left := tmp_path / "voice.partial" / "voice").mkdir(parents=True)
    (left / "half").touch()
    assert [file.name for file in hub.prepared("voice", build).iterdir()] == ["whole"]
