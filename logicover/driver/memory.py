"""How much memory this process could still take."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_GROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# For cgroups 2 and 1: the folder, the limit, the usage, and the statistic of what can be reclaimed.
_LAYOUTS = {
    "": ("", "memory.max", "memory.current", "inactive_file"),
    "memory": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def free_memory() -> float:
    """In a container or a batch job the machine's free memory says little: passing the job's own limit is fatal."""
    import psutil

    return float(min([psutil.virtual_memory().available, *left_in_groups(_GROUPS, _MEMBERSHIP)]))


def left_in_groups(root: Path, membership: Path) -> Iterator[int]:
    """Under the limit of this process's control group, and of each above it."""
    try:
        lines = [line.split(":", 2) for line in membership.read_text().splitlines()]
    except OSError:
        return
    for _, controller, group in (line for line in lines if len(line) == 3 and line[1] in _LAYOUTS):
        top, limit, usage, reclaimable = _LAYOUTS[controller]
        own = Path(group.lstrip("/"))
        for folder in (root / top / each for each in (own, *own.parents)):
            with suppress(OSError, ValueError):  # no such group in this namespace, or the limit is `max`
                left = int((folder / limit).read_text()) - int((folder / usage).read_text())
                statistics = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
                yield max(1, left + int(statistics.get(reclaimable, 0)))
