"""The shipped examples: a commented config with its simulated data."""

import re
from pathlib import Path

from drymodel.errors import InputError, did_you_mean, listing

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the two folders inside the package; a checkout has them beside it.
_HOME = _PACKAGE / "examples" if (_PACKAGE / "examples").is_dir() else _PACKAGE.parent
SCHEMA_FILE = "drymodel.schema.json"


def example_config(name: str) -> Path:
    configs = {path.stem: path for path in sorted((_HOME / "configs").glob("*.yaml"))}
    if name not in configs:
        raise InputError(
            f"There is no example {name!r}. There are {listing(configs)}."
            + did_you_mean(name, configs)
        )
    return configs[name]


def copy_example(name: str, output: Path | None = None) -> list[Path]:
    """The config first, then its data and the schema beside it. Nothing is overwritten."""
    text = example_config(name).read_text(encoding="utf-8")
    config = output or Path(f"{name}.yaml")
    if config.is_dir():
        config /= f"{name}.yaml"
    data = re.findall(r"path: \.\./datasets/(\S+)", text)[0]
    files = {
        config: text.replace("../datasets/", "").encode(),
        config.with_name(data): (_HOME / "datasets" / data).read_bytes(),
    }
    for path, content in files.items():
        # Two examples may share one data file.
        if path.exists() and (path == config or path.read_bytes() != content):
            raise InputError(f"{path} already exists. Move it, or choose another place with -o.")
    if not config.with_name(SCHEMA_FILE).exists():
        files[config.with_name(SCHEMA_FILE)] = (_HOME / "configs" / SCHEMA_FILE).read_bytes()
    config.parent.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        path.write_bytes(content)
    return list(files)
