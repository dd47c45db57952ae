"""How many workers this machine, or this container, has room for."""

from contextlib import suppress
from pathlib import Path

import psutil
from joblib import cpu_count

# A worker holds its libraries, a copy of the data, a resample of it, and the model's own form of that.
_LIBRARY_BYTES, _COPIES = 250 << 20, 4
# The limit and the statistics of a control group, in versions 2 and 1.
_CONTROLLERS = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}


def worker_count(jobs: int, data_bytes: int = 0) -> int:
    """A positive `jobs` is obeyed. As in scikit-learn, -1 is every usable core and -2 all but one."""
    if jobs > 0:
        return jobs
    return max(1, min(cpu_count() + 1 + jobs, free_memory() // (_LIBRARY_BYTES + _COPIES * data_bytes)))


def free_memory(root: Path = Path("/")) -> int:
    """In bytes. Inside a container, psutil reports the host's memory, so the control groups are read too."""
    free = [psutil.virtual_memory().available]
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controller, own = line.split(":", 2)
            for group in [Path(own), *Path(own).parents] if controller in _CONTROLLERS else []:
                limit, used = _CONTROLLERS[controller]
                folder = root / "sys/fs/cgroup" / controller / group.relative_to("/")
                with suppress(OSError, ValueError, KeyError):  # no limit is set here
                    statistics = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                    free.append(int((folder / limit).read_text()) - int(statistics[used]))
    return min(free)
