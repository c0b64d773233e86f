"""Compile the kernels and the grammar while a wheel is built, so that no first run has to."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PROGRAM = "from rulewood.precompile import compile_all; compile_all()"
SHIPPED = "rulewood/kernel_files"  # where `kernel_cache.py` looks
PARSER = "src/rulewood/text/parser.cache"  # which the program leaves, as it parses rules


class CompileKernels(BuildHookInterface):
    cache = None

    def dependencies(self):
        declared = self.metadata.core.dependencies_complex.values()
        return [str(it) for it in declared if it.name in self.config["needs"]]

    def initialize(self, version, build_data):
        if version == "editable":
            return
        try:
            files = self.compiled_files()
        except (OSError, subprocess.CalledProcessError) as error:
            self.app.display_warning(f"rulewood will compile at first use instead: {error}")
            return
        build_data["force_include"] |= {str(file): f"{SHIPPED}/{file.name}" for file in files}
        build_data["artifacts"].append(PARSER)

    def compiled_files(self):
        """In another process, so that not even a crash of the compiler fails the build."""
        self.cache = TemporaryDirectory()
        paths = filter(None, [str(Path(self.root, "src")), os.environ.get("PYTHONPATH")])
        settings = {"PYTHONPATH": os.pathsep.join(paths), "NUMBA_CACHE_DIR": self.cache.name}
        subprocess.run([sys.executable, "-BPc", PROGRAM], env=os.environ | settings, check=True)
        return sorted(Path(self.cache.name).rglob("*.nb[ic]"))

    def finalize(self, version, build_data, artifact_path):
        if self.cache:
            self.cache.cleanup()
