"""Where Windows differs, with its refusals made here."""

import errno
import sys
from pathlib import Path

import pytest

import crapsim


@pytest.fixture
def open_elsewhere(monkeypatch):
    replace = Path.replace

    def refusing(scratch, target):
        if target.exists():
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(scratch, target)

    monkeypatch.setattr(Path, "replace", refusing)


def test_a_result_is_kept_beside_a_file_that_is_open(open_elsewhere, command, write, tmp_path):
    path = write("old", "out.csv")
    ran = command("-n", 30, "--seed", 1, "--csv", path)
    (kept,) = set(tmp_path.iterdir()) - {path}
    assert ran.status == 2 and kept.name in ran.err and path.read_text() == "old"
    assert kept.suffix == ".csv" and len(kept.read_text().splitlines()) == 31


def test_so_is_the_last_save_of_a_checkpoint(open_elsewhere, tmp_path):
    path = tmp_path / "run.json"
    with pytest.warns(RuntimeWarning, match="cannot save") as told:
        result = crapsim.simulate_rounds(30, seed=1, checkpoint=path)
    (kept,) = set(tmp_path.iterdir()) - {path}
    assert kept.name in str(told[-1].message) and crapsim.load(kept) == result


@pytest.mark.parametrize("arguments", [["strategies"], ["double", 5, "--seed", 1]])
def test_a_closed_pipe_is_an_invalid_argument(command, monkeypatch, arguments):
    def closed(_):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(sys.stdout, "write", closed)
    assert command(*arguments) == (0, "", "")


def test_a_lock_that_cannot_be_removed_while_it_is_open_does_no_harm(monkeypatch, tmp_path):
    def removing(path, **options):
        if path.suffix == ".lock":
            raise PermissionError(errno.EACCES, "It is being used by another process")
        unlink(path, **options)

    unlink = Path.unlink
    monkeypatch.setattr(Path, "unlink", removing)
    for n in 5, 9:
        assert crapsim.simulate_rounds(n, seed=1, checkpoint=tmp_path / "run.json").n == n
