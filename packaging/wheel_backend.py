"""Builds the wheel with maturin, and puts the native `meldc` among its scripts.

An installer copies such a script as it is, so a hook starts no Python. To use a `meldc` that is already built, pass
the setting `meldc`, as in `pip wheel . -C meldc=target/debug/meldc`.
"""

import json
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import maturin
from maturin import (
    build_editable,
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]

# maturin takes a folder with this name, if there is one, as the wheel's data.
DATA = Path("meld_rules._native.data")


def build_meldc() -> Path:
    if shutil.which("cargo") is None:
        raise SystemExit("error: building MELD from its source needs Rust; see https://rustup.rs")
    command = ["cargo", "build", "--locked", "--release", "-p", "meld-cli", "--message-format=json-render-diagnostics"]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    (program,) = filter(None, (json.loads(line).get("executable") for line in output.splitlines()))
    return Path(program)


def build_wheel(
    wheel_directory: str, config_settings: Mapping[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    given = (config_settings or {}).get("meldc")
    meldc = Path(given) if given else build_meldc()
    try:
        (DATA / "scripts").mkdir(parents=True, exist_ok=True)
        shutil.copy(meldc, DATA / "scripts" / f"meldc{meldc.suffix}")
        return maturin.build_wheel(wheel_directory, config_settings, metadata_directory)
    finally:
        shutil.rmtree(DATA)
