"""An editable install hides both of these mistakes."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))


def test_every_package_goes_into_the_wheel():
    """Setuptools looks for the packages only as long as none is listed."""
    settings = PYPROJECT["tool"]["setuptools"]
    assert not {"packages", "py-modules"} & settings.keys()
    assert settings["package-dir"] == {"logicover": "logicover", "logicover.grammar": "grammar"}


def test_the_extra_all_has_every_optional_feature():
    extras = PYPROJECT["project"]["optional-dependencies"]
    assert extras["all"] == [f"logicover[{','.join(sorted(extras.keys() - {'all', 'benchmarks', 'dev'}))}]"]
