import asyncio
import os
import stat
import subprocess
import zipfile

import pytest

from threadcrew.domain.files.file import MB
from threadcrew_host.builds import archives, contents
from threadcrew_host.builds.trees import Tree

TOKEN = "ghp_" + "a1B2c3D4e5" * 4
PRIVATE_KEY = "-----BEGIN RSA " + "PRIVATE KEY-----\n" + "MIIEpAIBAAKCAQEA7" * 4
HOSTS_OWN = "s3cret-of-the-host-1234"


@pytest.fixture
def project(tmp_path):
    return write(tmp_path / "project", {"main.py": "print('hello')\n"})


def write(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(content)
    return directory


def pack(project, name="source.zip"):
    archive = project.parent / name
    return asyncio.run(archives.pack_source(project, archive, [HOSTS_OWN, "anything"])), archive


def refusal(project):
    finding, archive = pack(project)
    assert (finding.about, finding.passed, archive.exists()) == ("archive", False, False)
    return finding.evidence


def names(archive):
    with zipfile.ZipFile(archive) as zipped:
        return [name for name in zipped.namelist() if not name.endswith("/")]


def crafted(path, *members):
    with zipfile.ZipFile(path, "w") as zipped:
        for name, kind, content in members:
            info = zipfile.ZipInfo(name)
            info.external_attr = (kind | 0o755) << 16
            zipped.writestr(info, content, zipfile.ZIP_DEFLATED)
    return path


def test_the_same_files_give_the_same_bytes_whenever_they_were_written(project):
    first = pack(project, "first.zip")[1].read_bytes()
    os.utime(project / "main.py", (1e9, 1e9))
    assert pack(project, "second.zip")[1].read_bytes() == first


def test_modes_inner_links_empty_folders_and_any_language_survive(project, tmp_path):
    write(project, {"bin/run": "#!/bin/sh\n", "文档/说明.md": "你好"})
    (project / "bin/run").chmod(0o4750)
    (project / "bin/main").symlink_to("../main.py")
    (project / "uploads").mkdir()
    asyncio.run(archives.unpack(pack(project)[1], copy := tmp_path / "copy"))
    assert stat.S_IMODE((copy / "bin/run").stat().st_mode) == 0o750
    assert str((copy / "bin/main").readlink()) == "../main.py"
    assert (copy / "uploads").is_dir()
    assert (copy / "文档/说明.md").read_text() == "你好"


def test_the_source_leaves_out_what_is_not_source_and_reads_no_special_file(project):
    litter = [".git/config", ".threadcrew-1/in/a", "a/__pycache__/a.pyc", "a/node_modules/b.js", "env/pyvenv.cfg"]
    litter += ["deps/six-1.dist-info/RECORD", "target/CACHEDIR.TAG", "go/vendor/modules.txt"]
    write(project, dict.fromkeys(litter, TOKEN) | {"vendor/chart.js": "", ".gitignore": ""})
    (project / "env/python").symlink_to("/usr/bin/python3")
    os.mkfifo(project / "pipe")
    finding, archive = pack(project)
    assert names(archive) == [".gitignore", "main.py", "vendor/chart.js"]
    assert finding.evidence == "Left out: a/node_modules/, deps/, env/, go/vendor/, pipe, target/"


@pytest.mark.parametrize(
    ("name", "content", "secret"),
    [
        (".env", "DATABASE=hunter2", "hunter2"),
        ("api/.env.production", "DATABASE=hunter2", "hunter2"),
        ("keys/id_ed25519", "hunter2", "hunter2"),
        ("tls.pem", PRIVATE_KEY, "MIIE"),
        (".env.example", f"GITHUB={TOKEN}", TOKEN),
        (".npmrc", "//registry.test/:_authToken=0123456789abcdef0123", "0123456789"),
        ("data.bin", f"\0\0{HOSTS_OWN}\0", HOSTS_OWN),
    ],
)
def test_a_secret_is_refused_by_its_files_name_and_never_shown(project, name, content, secret):
    pack(project)
    evidence = refusal(write(project, {name: content}))
    assert name in evidence
    assert secret not in evidence


def test_a_secret_is_found_across_two_chunks_and_in_a_name(project):
    evidence = refusal(write(project, {"big.txt": "\n" * (MB - 9) + TOKEN, f"{HOSTS_OWN}.txt": ""}))
    assert f"big.txt has a secret, or what looks like one, in line {MB - 8}." in evidence
    assert "[redacted].txt has a secret in its name" in evidence


def test_placeholders_are_no_secrets(project):
    template = f"SLACK=xoxb-your-token-here\nAWS=AKIAIOSFODNN7EXAMPLE\nOPENAI=sk-{'x' * 40}\nLOCAL=anything\n"
    files = {".env.example": template, ".npmrc": "//registry.test/:_authToken=${NPM_TOKEN}", "env.js": ""}
    assert pack(write(project, files))[0].passed


def test_a_packages_dependencies_may_have_their_own_test_keys_but_not_the_hosts(project, tmp_path):
    def package():
        asyncio.run(archives.pack(Tree(project), tmp_path / "package.zip", contents.PACKAGE, [HOSTS_OWN]))
        return names(tmp_path / "package.zip")

    write(project, {"node_modules/tls/test/key.pem": PRIVATE_KEY, "node_modules/tls/.env": "A=b"})
    assert "node_modules/tls/test/key.pem" in package()
    write(project, {"node_modules/tls/cache.json": HOSTS_OWN})
    with pytest.raises(archives.Unfit, match=r"cache\.json has a secret"):
        package()


@pytest.mark.parametrize("target", ["../outside.txt", "{project}/main.py", "here/..", "../project/main.py", "link"])
def test_a_link_that_leaves_is_refused(project, target):
    (project / "here").symlink_to(".")
    (project / "link").symlink_to(target.format(project=project))
    assert "\nlink is a link that leaves" in refusal(project)


def test_a_folder_that_has_become_a_link_is_not_read_through(project, tmp_path):
    tree = Tree(write(project, {"notes/a.txt": "ours"}))
    entry = tree.listing(contents.SOURCE).entries[-1]
    (project / "notes").rename(tmp_path / "outside")
    (project / "notes").symlink_to(tmp_path / "outside")
    with pytest.raises(archives.Unfit, match=r"notes/a\.txt cannot be read\. It is a link"):
        list(tree.read(entry))


def test_a_file_that_grows_is_not_read_past_its_size(project):
    entry = Tree(project).listing(contents.SOURCE).entries[0]
    os.truncate(project / "main.py", 1000 * MB)
    with pytest.raises(archives.Unfit, match="changed while"):
        next(Tree(project).read(entry))


def test_past_a_limit_it_is_refused_with_that_limit(project, monkeypatch):
    os.truncate(project / "main.py", 100_000 * MB)
    assert "limit of 500 MB. The largest file so far is 'main.py'" in refusal(project)
    (project / "main.py").write_bytes(os.urandom(MB + 1000))
    monkeypatch.setattr(archives, "MAX_FILE_BYTES", MB)
    assert "Packed, it is over the limit of 1 MB" in refusal(project)
    monkeypatch.setattr(contents, "MOST_ENTRIES", 2)
    assert "limit of 2 files" in refusal(write(project, {"a": "", "b": ""}))


@pytest.mark.parametrize("name", ["two\nlines", "back\\slash", "a/" * 70 + "deep"])
def test_a_path_that_would_not_unpack_everywhere_is_refused(project, name):
    assert "no path that an archive may hold" in refusal(write(project, {name: ""}))


def test_an_empty_directory_is_no_source(project):
    (project / "main.py").unlink()
    assert "There is no file in it" in refusal(project)


@pytest.mark.parametrize(
    "members",
    [
        [("../escaped", stat.S_IFREG, "")],
        [("{outside}/escaped", stat.S_IFREG, "")],
        [("out", stat.S_IFLNK, ".."), ("out/escaped", stat.S_IFREG, "")],
        [("here", stat.S_IFLNK, "."), ("here/out", stat.S_IFLNK, "..")],
        [("here", stat.S_IFLNK, "."), ("out", stat.S_IFLNK, "here/..")],
        [("a", stat.S_IFREG, ""), ("a/b", stat.S_IFREG, "")],
        [("pipe", stat.S_IFIFO, "")],
    ],
)
def test_unpacking_refuses_what_could_lead_out_and_leaves_nothing(tmp_path, members):
    archive = crafted(tmp_path / "bad.zip", *((name.format(outside=tmp_path), *rest) for name, *rest in members))
    with pytest.raises(archives.Unfit):
        asyncio.run(archives.unpack(archive, tmp_path / "copy"))
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["bad.zip", "copy"]


@pytest.mark.parametrize(("declared", "reason"), [(501 * MB, "limit of 500 MB"), (10, "cannot be unpacked")])
def test_a_bomb_is_refused_whether_or_not_it_declares_its_size(tmp_path, declared, reason):
    with zipfile.ZipFile(archive := tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("zeros", bytes(MB))
        zipped.getinfo("zeros").file_size = declared
    with pytest.raises(archives.Unfit, match=reason):
        asyncio.run(archives.unpack(archive, tmp_path / "copy"))


def test_unpacking_overwrites_nobodys_work(project):
    with pytest.raises(archives.Unfit, match="not empty"):
        asyncio.run(archives.unpack(pack(project)[1], project))
    assert (project / "main.py").exists()


def test_cancelled_packing_stops_and_leaves_no_archive(project, tmp_path):
    os.truncate(project / "main.py", 499 * MB)

    async def cancel():
        packing = asyncio.create_task(archives.pack_source(project, tmp_path / "source.zip"))
        while not (tmp_path / "source.zip").exists():
            await asyncio.sleep(0)
        packing.cancel()
        assert (await asyncio.wait([packing], timeout=10))[0]

    asyncio.run(cancel())
    assert not (tmp_path / "source.zip").exists()


def test_the_sums_are_those_of_both_archives_and_of_each_file_in_them(project, tmp_path):
    both = [pack(project, "app-v1-source.zip")[1], pack(write(project, {"a b/c": "d"}), "app-v1.zip")[1]]
    for archive in both:
        asyncio.run(archives.unpack(archive, tmp_path / archive.stem))
    sums = asyncio.run(archives.sums(*both))
    checked = subprocess.run(["sha256sum", "-c"], input=sums, cwd=tmp_path, capture_output=True, text=True, check=True)
    files = ["app-v1-source.zip", "app-v1-source/main.py", "app-v1.zip", "app-v1/a b/c", "app-v1/main.py"]
    assert checked.stdout.splitlines() == [f"{name}: OK" for name in files]
