#!/usr/bin/env python3
"""Runs `tensile create-library` for rocBLAS's CMake, which hands this file to Python."""

import os
import shutil
import subprocess
import sys


def main() -> int:
    """Runs the `tensile` that lies beside this file, or else the one on the PATH."""
    here = os.path.dirname(os.path.abspath(__file__))
    tensile = shutil.which("tensile", path=here) or shutil.which("tensile")
    if tensile is None:
        sys.exit(f"error: `tensile` is neither in {here} nor on the PATH")
    return subprocess.call([tensile, "create-library", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
