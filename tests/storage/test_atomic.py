import stat

import pytest

from ducklink.storage.atomic import atomic_folder, atomic_output


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    def write_half():
        with atomic_output(tmp_path / "a.txt") as scratch:
            scratch.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.txt", "old")]


def test_writing_goes_through_a_symbolic_link(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    with atomic_output(tmp_path / "link") as scratch:
        scratch.write_text("new")
    assert (tmp_path / "real").read_text() == "new"


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o400, 0o666])
def test_a_replaced_file_keeps_its_mode_and_is_never_more_open_meanwhile(tmp_path, mode):
    (tmp_path / "a.txt").touch()
    (tmp_path / "a.txt").chmod(mode)
    with atomic_output(tmp_path / "a.txt") as scratch:
        assert mode_of(scratch) == mode | 0o600
        scratch.write_text("new")
    assert ((tmp_path / "a.txt").read_text(), mode_of(tmp_path / "a.txt")) == ("new", mode)


def test_a_new_file_gets_the_usual_mode(tmp_path):
    (tmp_path / "usual").touch()
    with atomic_output(tmp_path / "new"):
        pass
    assert mode_of(tmp_path / "new") == mode_of(tmp_path / "usual")


def test_a_folder_appears_whole_with_the_mode_of_the_empty_one(tmp_path):
    (tmp_path / "out").mkdir(0o700)
    with atomic_folder(tmp_path / "out") as scratch:
        (scratch / "a").touch()
        assert not any((tmp_path / "out").iterdir())
    assert sorted(tmp_path.rglob("*")) == [tmp_path / "out", tmp_path / "out" / "a"]
    assert mode_of(tmp_path / "out") == 0o700
