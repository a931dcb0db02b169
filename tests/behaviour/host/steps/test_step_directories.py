"""What an agent with a shell is given on its machine, and what leaves it."""

import pytest

from tests.fakes.chat import Sent
from tests.machine import AGENT, git
from threadcrew.domain.files.file import MAX_FILE_BYTES
from threadcrew_host import worktrees
from threadcrew_host.steps import requests
from threadcrew_host.trash import Trash

NOTES = Sent("notes.txt", b"THE-NOTES")


@pytest.fixture
def do(crew, slack, program):
    """Returns the answer."""

    def do(command, **details):
        said = crew.tell(slack, f"@coder do {command}", **details)
        program.run()
        return "\n".join(slack.texts(said))

    return do


def shared(slack):
    return {name: content for _, name, content in slack.files}


def test_any_file_is_at_its_path_for_the_step_and_what_the_agent_makes_comes_back(slack, program, do):
    files = [NOTES, Sent("notes.txt", b"%PDF", "application/pdf"), Sent("song.mp3", b"\0\xff", "audio/mpeg")]
    assert do('mkdir "$OUT/deep"; cat "$FILE1" "$FILE2" "$FILE3" > "$OUT/deep/报告.bin"', files=files) == "finished"
    assert (shared(slack), list(program.work.iterdir())) == ({"报告.bin": b"THE-NOTES%PDF\0\xff"}, [])


def test_a_users_name_for_a_file_stays_a_name(program, do):
    names = ["../../../../escaped", str(program.work / "absolute"), "..", "a\0\nb", "长" * 300 + ".txt", ".gitignore"]
    answer = do("find . -type f | cut -d/ -f3,4 | sort", files=[Sent(name, b"x") for name in names])
    assert answer.split() == [".gitignore", *(f"in/{n}" for n in range(1, 7)), "finished"]
    assert list(program.work.iterdir()) == []


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ('ln -s ~/private/key "$OUT/link"', "link"),
        ('ln -s ~/private "$OUT/link"', "link"),
        ('ln -s link "$OUT/link"', "link"),
        ('rmdir "$OUT"; ln -s ~/private "$OUT"', "out"),
        ('cd "$OUT/../.."; rm -r "${OUT%/*}"; ln -s ~/private "${OUT%/*}"', "out"),
        ('mkfifo "$OUT/pipe"', "pipe"),
        ('touch "$OUT/empty"', "empty"),
        (f'dd if=/dev/null of="$OUT/huge" bs=1 seek={MAX_FILE_BYTES + 1}', "huge"),
    ],
)
def test_only_plain_files_within_the_limit_leave_and_the_others_are_named(slack, program, do, tmp_path, command, named):
    (tmp_path / "private/out").mkdir(parents=True)
    private = [tmp_path / "private/key", tmp_path / "private/out/key"]
    for path in private:
        path.write_text("PRIVATE")
    answer = do(command)
    assert (f"{named} was not sent" in answer, "100 MB" in answer, "key" in answer) == (True, True, False)
    assert (slack.files, list(program.work.iterdir()), all(path.exists() for path in private)) == ([], [], True)


def test_the_eleventh_file_is_named(slack, do):
    answer = do('for n in $(seq 10 20); do echo $n > "$OUT/$n.txt"; done')
    assert (len(slack.files), "20.txt was not sent" in answer) == (10, True)


def test_only_what_was_made_and_not_sent_is_a_reason_to_fill_the_trash(program, do):
    do('echo SENT > "$OUT/a.txt"')
    assert Trash(program.home).entries() == []
    do('echo FAILED > "$OUT/a.txt"\ndie')
    do('for n in $(seq 10 20); do echo $n > "$OUT/$n.txt"; done')
    kept = {path.read_text() for entry in Trash(program.home).entries() for path in entry.iterdir()}
    assert (kept >= {"FAILED\n", "20\n"}, list(program.work.iterdir())) == (True, [])


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16", "utf-32"])
def test_a_text_file_leaves_without_its_secrets_and_is_otherwise_the_same(slack, do, tmp_path, monkeypatch, encoding):
    monkeypatch.setenv("SHOP_PASSWORD", own := "c0rrect-h0rse")
    text = "密钥 = {}\r\npassword = {}\r\n"
    (tmp_path / "made").write_bytes(text.format("ghp_" + "a1" * 18, own).encode(encoding))
    do('cp ~/made "$OUT/$SHOP_PASSWORD.env"')
    ((name, content),) = shared(slack).items()
    assert (content, own in name) == (text.format("[redacted]", "[redacted]").encode(encoding), False)


def test_a_file_that_is_no_text_leaves_as_it_is(slack, do, tmp_path):
    (tmp_path / "made").write_bytes(content := b"\0\xff ghp_" + b"a1" * 18)
    do('cp ~/made "$OUT/data.bin"')
    assert shared(slack) == {"data.bin": content}


def test_a_file_that_is_damaged_on_its_way_travels_again(slack, program, do):
    program.damage = [lambda content: content[:-1], bytes, bytes.lower]
    do('cp "$FILE1" "$OUT"', files=[NOTES])
    assert shared(slack) == {NOTES.name: NOTES.content}


def test_a_file_that_stays_damaged_is_named_and_nobody_sees_it(slack, program, do, monkeypatch):
    monkeypatch.setattr(requests, "_TRIES", 1)
    program.damage = [bytes.lower] * 2
    answer = do('grep -ril the-notes . | wc -l; echo MADE > "$OUT/made.txt"', files=[NOTES])
    assert (answer.split()[0], slack.files) == ("0", [])
    assert ("notes.txt could not be fetched" in answer, "made.txt was not sent" in answer) == (True, True)


def test_step_directories_are_in_no_commit_and_no_diff_and_keep_no_worktree(slack, program, do):
    git(program.work, "init")
    git(program.work, "commit", "--allow-empty", "-m", "Start")
    program.bot = {"runtime": "acp", "command": AGENT, "repo": str(program.work)}
    commit = "echo code > code.txt; git add -A; git -c user.name=A -c user.email=a@example.invalid commit -qm Work"
    answer = do(f'mkdir "$OUT/a"; cp "$FILE1" "$OUT/a"; chmod 500 "$OUT/a"; {commit}', files=[NOTES])
    assert ("+code" in answer, "notes.txt" in answer, list(shared(slack))) == (True, False, ["notes.txt"])
    assert git(program.work, "log", "--all", "--name-only", "--format=").split() == ["code.txt"]
    (worktree,) = program.home.folder("worktrees").iterdir()
    worktrees.remove_if_saved(worktree, Trash(program.home))
    assert not worktree.exists()
