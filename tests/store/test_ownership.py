"""Nothing of the user's is overwritten, or opened to anyone new."""

import os
import stat
import subprocess
from pathlib import Path

import pytest
from conftest import command

from bootjack.errors import InputError
from bootjack.store.local import output_file
from bootjack.store.store import Store

QUICK = ["penguins.csv", "--target", "sex", "--model", "linear", "--resamples", 4, "--json"]


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def write(path, text="new"):
    with output_file(Path(path)) as stream:
        stream.write(text.encode())


@pytest.fixture(params=[0o000, 0o077])
def umask(request):
    before = os.umask(request.param)
    yield request.param
    os.umask(before)


@pytest.mark.parametrize(
    ("made", "folders", "files"), [(None, 0o700, 0o600), (0o2770, 0o2770, 0o660), (0o755, 0o755, 0o644)]
)
def test_a_store_is_private_unless_its_folder_says_otherwise(cli, penguins, umask, made, folders, files):
    root = Path(".bootjack")
    if made:
        root.mkdir()
        root.chmod(made)
    cli("evaluate", *QUICK)
    assert {(path.is_dir(), mode(path)) for path in [root, *root.rglob("*")]} == {(True, folders), (False, files)}


@pytest.mark.parametrize("text", ['{"shop": "High Street"}', '{"format": "csv"}', "[1]", "", "shop = 1"])
def test_anothers_store_json_is_refused(cli, penguins, text):
    Path("store.json").write_text(text)
    refused = cli("evaluate", *QUICK, "--store", ".")
    assert (refused.status, "store.json is not bootjack's" in refused.stderr) == (2, True)
    assert (Path("store.json").read_text(), Path("snapshots").exists()) == (text, False)


@pytest.mark.parametrize(("name", "ignored"), [(".gitignore", "mine"), (".env", None), (None, "*\n")])
def test_only_an_empty_folder_gets_a_gitignore(name, ignored):
    Path("s").mkdir()
    if name:
        Path("s", name).write_text("mine")
    Store("s").write_text("pins/a", "b")
    assert (Path("s/.gitignore").read_text() if Path("s/.gitignore").exists() else None) == ignored


@pytest.mark.parametrize("old", [0o600, 0o640, 0o400, 0o666])
def test_a_replaced_file_keeps_its_mode_from_its_first_byte(umask, old):
    Path("p.csv").touch()
    Path("p.csv").chmod(old)
    with output_file(Path("p.csv")):
        assert [mode(path) for path in Path().iterdir()] == [old, old]
    assert [mode(path) for path in Path().iterdir()] == [old]


def test_a_new_file_follows_the_umask(umask):
    write("out/p.csv")
    assert mode("out/p.csv") == 0o666 & ~umask


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_replaced_file_keeps_its_owner():
    write("p.csv")
    os.chown("p.csv", 1234, 5678)
    write("p.csv")
    assert (Path("p.csv").stat().st_uid, Path("p.csv").stat().st_gid) == (1234, 5678)


def test_outputs_are_written_through_links(cli, penguins):
    for name in ("p.csv", "r.html"):
        Path(f"real-{name}").touch(0o600)
        Path(name).symlink_to(f"real-{name}")
    cli("predict", *QUICK, "--holdout", 0.2, "--variance", "j", "--out", "p.csv", "--report", "r.html")
    for path in (Path("p.csv"), Path("r.html")):
        assert (path.is_symlink(), mode(path), path.stat().st_size > 0) == (True, 0o600, True)


def test_what_is_not_a_file_is_not_replaced():
    os.mkfifo("p.csv")
    with pytest.raises(InputError, match="not a regular file"):
        write("p.csv")


def test_a_failed_write_leaves_the_old_file_alone():
    write("p.csv", "old")
    with pytest.raises(KeyboardInterrupt), output_file(Path("p.csv")):
        raise KeyboardInterrupt
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("closed", "arguments"),
    [
        (".", ["runs"]),
        ("runs", ["runs"]),
        ("runs/*", ["show", "latest"]),
        ("runs/*/run.json", ["prune"]),
        ("snapshots/*", ["evaluate", *QUICK, "--level", 0.9]),
    ],
)
def test_a_permission_error_is_named_and_not_taken_for_damage(cli, penguins, closed, arguments):
    cli("evaluate", *QUICK)
    next(Path().glob(f".bootjack/{closed}")).chmod(0)
    # Permissions bind root only once it gives up these rights.
    rights = "-dac_override,-dac_read_search"
    bound = ["setpriv", f"--bounding-set={rights}", f"--inh-caps={rights}"] if os.geteuid() == 0 else []
    done = subprocess.run([*bound, *command(*arguments)], capture_output=True, text=True)
    assert (done.returncode, done.stderr[:11], "Permission denied" in done.stderr) == (2, "Cannot read", True)
