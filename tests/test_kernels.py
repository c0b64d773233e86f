"""Kernels are compiled once: when the wheel is built, or else all in one wait."""

import os
import shutil
import subprocess
import sys
import threading
import time
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

import rulewood
from rulewood.kernels import in_parallel

ROOT = Path(__file__).parent.parent
EVERY_KERNEL = """
import importlib, pkgutil, numpy as np, pandas as pd, polars as pl, rulewood as rw
from rulewood import kernels, precompile
for module in pkgutil.walk_packages(rw.__path__, "rulewood."):
    if module.name != "rulewood.__main__":
        importlib.import_module(module.name)
every = [it for it in kernels._OPTIONS if it not in kernels._INTRINSICS]
called = {callee for it in every for callee in kernels._callees(it).values()}
def loaded():
    return {(it, types) for it in every for types in kernels.compiled(it).signatures}

precompile.compile_all()
shipped = loaded()
print("left out:", [it.__name__ for it in {*every} - called - {it for it, _ in shipped}])

random = np.random.default_rng(1)
a, b = random.normal(size=(2, 2000))
frame = pd.DataFrame({
    "a": np.where(random.random(2000) < 0.1, np.nan, a).astype("f4"),
    "b": (10 * b).astype("i2"),
    "c": random.integers(300, size=2000).astype(str),
    "d": random.choice(list("uvw"), 2000),
    "w": random.integers(1, 4, 2000),
})
rare, number = frame.assign(y=a + b > 2), frame.assign(y=a * b)
three = frame.assign(y=np.digitize(a, [0, 1]).astype(str))
for data, options in [
    (rare, {}),
    (rare, {"weight": "w", "max_leaves": 6, "rises": "a"}),
    (rare, {"budget": "5%", "positive": True, "count": "w"}),
    (rare, {"class_weight": "balanced", "features": ["a"]}),
    (three, {"algorithm": "c45", "min_samples_leaf": 5, "weight": "w"}),
    (three, {"algorithm": "id3", "features": ["c", "d"]}),
    (pl.from_pandas(number), {}),
    (number, {"algorithm": "cart", "max_depth": 3, "min_gain": 0, "missing": "spread"}),
]:
    tree = rw.learn(data, "y", **options)
    for missing in "rules", "blend":
        rw.predict(tree, data, missing), rw.predict(tree, data[:1], missing)
rw.update(tree, number[::-1]), rw.gains(three, "y"), rw.prune(tree, "cost-complexity", alpha=1)
rw.predict(rw.parse("let z = a / b + 1\\nif z > 1 and d == u then yes else no"), frame)
print("other types:", [it.__name__ for it, _ in loaded() - shipped if it not in called])
"""
# The package with two kernels in place of its own, which take a minute to compile.
TWO_KERNELS = """
from pathlib import Path
from rulewood.kernels import borrowing, compiled, claim_compiling, kernel
@borrowing
def double(x): return 2 * x
@kernel
def triple(x): return 3 * x
def compile_all():
    claim_compiling()
    compiled(double)(1), compiled(triple)(1)
    Path(__file__).with_name("text").mkdir(exist_ok=True)
    Path(__file__).with_name("text").joinpath("parser.cache").touch()
"""
USE = """
from rulewood.precompile import *
from rulewood.kernels import is_compiled
print(is_compiled({0}), compiled({0})(7))
"""
NOTHING_WRITABLE = """
import numba, tempfile
def refuse(*arguments, **options): raise PermissionError
tempfile.TemporaryFile = refuse  # Numba's test of a folder; permissions do not stop root
"""


def python(program, **settings):
    command, environment = [sys.executable, "-c", program], os.environ | settings
    ran = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return ran


def test_every_kernel_is_precompiled_with_the_types_that_jobs_give_it():
    assert python(EVERY_KERNEL).stdout.splitlines() == ["left out: []", "other types: []"]


def test_the_build_has_what_precompiling_imports_with_the_same_bounds():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    declared = set(map(Requirement, project["dependencies"]))
    given = set(map(Requirement, WheelBuilder(str(ROOT)).config.dependencies))
    assert given <= declared
    absent = {it.name for it in declared - given}
    modules = [name for name, homes in packages_distributions().items() if absent & {*homes}]
    assert "polars" in modules
    hide = f"import sys; sys.modules.update(dict.fromkeys({modules}))\n"
    python(hide + "from rulewood.precompile import compile_all; compile_all()")


def installed(folder, precompile, version="standard"):
    """Build a wheel, and unpack it somewhere else with other file times."""
    package = folder / "project" / "src" / "rulewood"
    package.mkdir(parents=True)
    (folder / "project" / "grammar").mkdir()
    for name in "pyproject.toml", "hatch_build.py", "README.md", ".gitignore":
        shutil.copy(ROOT / name, folder / "project")
    source = Path(rulewood.__file__).parent
    for file in *source.glob("__init__.py*"), *source.glob("kernel*.py"):
        shutil.copy(file, package)
    (package / "precompile.py").write_text(precompile)
    (wheel,) = WheelBuilder(str(folder / "project")).build(versions=[version])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    return folder / "site"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return installed(tmp_path_factory.mktemp("wheel"), TWO_KERNELS)


def use(site, cache, name="double", before="", **settings):
    ran = python(
        before + USE.format(name), PYTHONPATH=str(site), NUMBA_CACHE_DIR=str(cache), **settings
    )
    return ran.stdout.strip(), ran.stderr.count("compiling")


@pytest.mark.parametrize("before", ["", NOTHING_WRITABLE], ids=["writable", "read-only"])
def test_an_installed_wheel_compiles_nothing(site, tmp_path, before):
    assert use(site, tmp_path, before=before) == ("True 14", 0)
    assert not list(tmp_path.rglob("*.nb[ic]"))


def test_the_table_of_the_parser_still_serves_when_the_package_has_moved(tmp_path):
    built, moved = tmp_path / "built", tmp_path / "moved"
    unwanted = shutil.ignore_patterns("*.nb[ic]", "*.cache")
    shutil.copytree(Path(rulewood.__file__).parent, built / "rulewood", ignore=unwanted)
    shutil.copytree(ROOT / "grammar", built / "rulewood" / "grammar", dirs_exist_ok=True)
    program = "import rulewood; print(rulewood.parse('if x > 1 then a else b'))"
    first = python(program, PYTHONPATH=str(built)).stdout
    os.utime(table := built.rename(moved) / "rulewood" / "text" / "parser.cache", (0, 0))
    assert python(program, PYTHONPATH=str(moved)).stdout == first
    assert table.stat().st_mtime == 0


def test_a_wheel_brings_the_table_of_the_parser(site):
    assert (site / "rulewood" / "text" / "parser.cache").exists()


@pytest.mark.parametrize(
    "machine",
    [{"NUMBA_CPU_NAME": "generic"}, {"before": "import numba; numba.__version__ = '0.68.99'"}],
    ids=["processor", "version"],
)
def test_another_machine_waits_once_for_all_kernels(site, tmp_path, machine):
    assert use(site, tmp_path, "double", **machine) == ("False 14", 1)
    assert use(site, tmp_path, "triple", **machine) == ("True 21", 0)


def test_a_crash_of_the_compiler_does_not_fail_the_build(tmp_path):
    site = installed(tmp_path, "import os; os._exit(139)")
    assert (site / "rulewood" / "kernels.py").exists()
    assert not list(site.rglob("*.nb[ic]"))


def test_an_editable_install_compiles_nothing(tmp_path):
    installed(tmp_path, f"open({str(tmp_path / 'ran')!r}, 'w')", "editable")
    assert not (tmp_path / "ran").exists()


def test_a_kernel_is_compiled_again_when_a_constant_of_another_file_changes(tmp_path):
    (tmp_path / "scaled.py").write_text(
        "from rulewood.kernels import borrowing, compiled\nfrom factor import FACTOR\n"
        "@borrowing\ndef scaled(x): return FACTOR * x\nprint(compiled(scaled)(7))\n"
    )
    for factor in 2, 30:
        (tmp_path / "factor.py").write_text(f"FACTOR = {factor}")
        assert python("import scaled", PYTHONPATH=str(tmp_path)).stdout == f"{7 * factor}\n"


def test_parallel_work_fails_as_its_first_item_does():
    second_failed = threading.Event()

    def fail(number):
        second_failed.set() if number else (second_failed.wait(5), time.sleep(0.05))
        raise ValueError(number)

    with pytest.raises(ValueError, match="0"):
        in_parallel(fail, range(2), threads=2)
