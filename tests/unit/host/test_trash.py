import errno
import os
import shutil
from pathlib import Path

import pytest

from threadcrew_host.home import Home
from threadcrew_host.trash import Trash


@pytest.fixture
def trash(tmp_path):
    return Trash(Home(tmp_path))


@pytest.fixture
def on_another_disk(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    monkeypatch.setattr(Path, "replace", refuse)
    (folder := tmp_path / "work").mkdir()
    (folder / "own.txt").write_text("mine")
    (folder / "link").symlink_to(tmp_path)
    os.mkfifo(folder / "pipe")
    return folder


def test_work_on_another_disk_is_copied_without_following_links(trash, on_another_disk):
    trash.put(on_another_disk, "scout")
    (entry,) = trash.entries()
    assert ((entry / "own.txt").read_text(), (entry / "link").is_symlink()) == ("mine", True)
    assert not on_another_disk.exists()


def test_work_that_cannot_be_copied_stays_where_it_is(trash, on_another_disk, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copy2", full)
    with pytest.raises(OSError, match="No space"):
        trash.put(on_another_disk, "scout")
    assert ((on_another_disk / "own.txt").read_text(), trash.entries()) == ("mine", [])


def test_only_the_hosts_own_entries_expire(trash, tmp_path):
    for name in ("2001-01-01T000000Z_scout_x", "2001 holiday"):
        (tmp_path / "trash" / name).mkdir(parents=True)
    trash.delete_expired()
    assert [entry.name for entry in trash.entries()] == ["2001 holiday"]
