import errno
import importlib
import shutil
import subprocess
import sys

import pytest
from numba.core import caching, config

from gdl import GameWarning, jit


def test_a_kernel_runs_where_no_cache_can_be_written(monkeypatch):
    def refuse(_):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    with pytest.warns(GameWarning, match="NUMBA_CACHE_DIR"):
        assert jit.kernel(lambda x: x + 1)(1) == 2


@pytest.fixture
def load(tmp_path, monkeypatch):
    """A function that writes some files of a package, and imports its kernel as a new process would."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "cache"))

    def forget():
        for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
            del sys.modules[name]
        for remembered in vars(jit).values():
            getattr(remembered, "cache_clear", lambda: None)()
        importlib.invalidate_caches()

    def imported(files):
        for name, text in files.items():
            (tmp_path / "toy" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "toy" / name).write_text(text)
        forget()
        return importlib.import_module("toy.main").add

    yield imported
    forget()


def package(statement="from toy.parts.sizes import STEP", step="STEP"):
    return {
        "__init__.py": "import lazy_loader\n__getattr__, _, _ = lazy_loader.attach_stub(__name__, __file__)",
        "__init__.pyi": "from .parts import STEP as STEP",
        "parts/__init__.py": "from .sizes import STEP",
        "parts/sizes.py": "STEP = 1",
        "unrelated.py": "",
        "main.py": f"from gdl.jit import kernel\n{statement}\n@kernel\ndef add(x):\n    return x + {step}",
    }


@pytest.mark.parametrize(
    ("statement", "step"),
    [
        ("from toy.parts.sizes import STEP", "STEP"),
        ("from toy.parts import STEP", "STEP"),
        ("from toy import STEP as step", "step"),
        ("from .parts import (\n    sizes,  # and no others\n)", "sizes.STEP"),
        ("import toy.parts.sizes as sizes", "sizes.STEP"),
    ],
)
def test_a_kernel_is_compiled_again_only_when_something_that_it_imports_changes(load, statement, step):
    assert load(package(statement, step))(10) == 11
    add = load({"unrelated.py": "STEP = 3"})
    assert add(10) == 11 and add.stats.cache_hits
    assert load({"parts/sizes.py": "STEP = 2"})(10) == 12


def test_a_name_from_a_lazy_package_draws_on_its_own_module_alone(load):
    files = package("from toy import STEP") | {
        "__init__.pyi": "from .sizes import STEP as STEP\nfrom .colours import RED as RED",
        "sizes.py": "STEP = 1",
        "colours.py": "RED = 1",
    }
    assert load(files)(10) == 11
    add = load({"colours.py": "RED = 2"})
    assert add(10) == 11 and add.stats.cache_hits
    add = load({"sizes.py": "STEP = 2"})
    assert add(10) == 12 and not add.stats.cache_hits


@pytest.mark.parametrize("size", [0, 30, -30])
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_truncated_cache_is_made_again(load, tmp_path, suffix, size):
    load(package())(10)
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[:size])
    assert load({})(10) == 11
    add = load({})
    assert add(10) == 11 and add.stats.cache_hits


def test_a_kernel_runs_when_the_disk_is_full(load, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(caching.IndexDataCacheFile, "_open_for_write", full)
    with pytest.warns(GameWarning, match=r"cache.toy_\w+ cannot be written to \(No space left"):
        assert load(package())(10) == 11


def test_a_kernel_runs_when_a_file_takes_the_place_of_its_cache(load, tmp_path):
    add = load(package())
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "cache").write_text("mine")
    with pytest.warns(GameWarning, match="NUMBA_CACHE_DIR"):
        assert add(10) == 11
    assert (tmp_path / "cache").read_text() == "mine"


def test_a_new_process_runs_a_cached_kernel_without_loading_the_compiler(tmp_path):
    (tmp_path / "toy.py").write_text(
        "import sys, numpy, gdl.jit\n"
        "same = gdl.jit.kernel(lambda text: numpy.ones(2) * (hash(text) == hash('a')))\n"
        "print(same('a').sum(), 'numba.np.linalg' in sys.modules)"
    )
    printed = [subprocess.check_output([sys.executable, tmp_path / "toy.py"], text=True) for _ in range(2)]
    assert printed == ["2.0 True\n", "2.0 False\n"]
