import subprocess
import sys

import pytest

import gdl
from gdl import memory


def lay_out(root, texts):
    for name, text in texts.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return list(memory.cgroup_rooms(root))


def test_a_parents_cgroup_limits_its_children(tmp_path):
    texts = {
        "proc/self/cgroup": "0::/job/step\n",
        "sys/fs/cgroup/job/step/memory.max": "max\n",
        "sys/fs/cgroup/job/step/memory.current": "100\n",
        "sys/fs/cgroup/job/memory.max": "1000\n",
        "sys/fs/cgroup/job/memory.current": "700\n",
        "sys/fs/cgroup/job/memory.stat": "anon 500\ninactive_file 150\n",
    }
    assert lay_out(tmp_path, texts) == [450]


def test_a_container_sees_its_first_version_cgroup_at_the_top(tmp_path):
    assert lay_out(tmp_path, {}) == []
    texts = {
        "proc/self/cgroup": "5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n",
        "sys/fs/cgroup/memory/memory.limit_in_bytes": "900\n",
        "sys/fs/cgroup/memory/memory.usage_in_bytes": "200\n",
    }
    assert lay_out(tmp_path, texts) == [700]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these limits")
@pytest.mark.parametrize(("limit", "used"), [("RLIMIT_AS", "vms"), ("RLIMIT_DATA", "data")])
def test_a_resource_limit_counts(limit, used):
    program = f"""
import psutil, resource
from gdl import memory
resource.setrlimit(resource.{limit}, (psutil.Process().memory_info().{used} + 50_000_000,) * 2)
print(memory.free_bytes())
"""
    assert 40_000_000 < int(subprocess.check_output([sys.executable, "-c", program])) <= 50_000_000


def test_a_failed_allocation_is_a_refusal():
    with pytest.raises(gdl.LimitError, match="the table needs more memory"), memory.refusing("the table"):
        bytearray(2**60)
