import pytest

from bootjack.workers.capacity import free_memory, worker_count


@pytest.mark.parametrize(
    ("line", "folder", "limit", "used"),
    [("0::/pod/box", "pod", "memory.max", "anon"), ("4:memory:/box", "memory", "memory.limit_in_bytes", "total_rss")],
)
def test_a_containers_memory_limit_is_read(tmp_path, line, folder, limit, used):
    group = tmp_path / "sys/fs/cgroup" / folder
    for made in (group, tmp_path / "proc/self"):
        made.mkdir(parents=True)
    (tmp_path / "proc/self/cgroup").write_text(f"2:cpu:/other\n{line}\n")
    (group / limit).write_text("5000\n")
    (group / "memory.stat").write_text(f"file 2500\n{used} 1000\n")
    assert free_memory(tmp_path) == 4000


def test_data_that_fill_the_memory_get_one_worker_unless_more_are_asked_for():
    assert (worker_count(-1, free_memory()), worker_count(3, free_memory())) == (1, 3)
