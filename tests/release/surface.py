"""Describes what a release promises. Run as a script, by a release's own Python, it writes that release's fixtures."""

import inspect
import json
import pickle
import sys
from pathlib import Path

import logicover as lc
from logicover import estimators, logic, testing
from logicover.cli.commands import lcc

POINTS = [[0, 0], [1, 0], [0, 1], [5, 5], [6, 5], [5, 6.5], [10, 0]]
LABELS = ["a", "a", "a", "b", "b", "b", "a"]
NEW_POINTS = [[0.2, 0.1], [5.5, 5.4], [9, 1]]

COVERED = "require covered: ∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ "
SOLVES = {
    "cover": (f"set X\nchoose S ⊆ X\n{COVERED}2", {}),
    "relaxed": (f"set X\nchoose S ⊆ X\n{COVERED}2", {"method": "l1"}),
    "alternatives": (f"set X\nchoose S ⊆ X\n{COVERED}2", {"alternatives": 2}),
    "general": ("set X\nchoose S ⊆ X\n|S| ≤ 2\nmaximize count(x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 2)", {}),
    "infeasible": (f"set X\nchoose S ⊆ X\n{COVERED}2", {"drop": [6]}),
    "mixture": ("set X\nchoose mixture Q over X with gaussian(1)\nmaximize loglik(Q, X)", {}),
    "free": (f"set X\nchoose S ⊆ space(X)\n{COVERED}2", {}),
    "radius": (f"param r\nset X\nchoose S ⊆ X\n|S| ≤ 3\n{COVERED}r\nminimize r", {}),
}
PREDICTIONS = ("predict", "predict_proba", "score_samples", "transform")


def solved(name):
    text, options = SOLVES[name]
    return lc.parse(text).solve({"X": POINTS}, **options)


def fitted(name):
    return getattr(estimators, name)(2 if name == "Medoids" else 1.5).fit(POINTS, LABELS)


def predictions(estimator):
    return {name: getattr(estimator, name)(NEW_POINTS).tolist() for name in PREDICTIONS if hasattr(estimator, name)}


def public_names():
    """Each dotted name, with its parameters if it can be called, and else None."""
    found = {}
    for module in (lc, logic, testing, estimators):
        for name in module.__all__:
            member = getattr(module, name)
            found[f"{module.__name__}.{name}"] = _parameters(member)
            if inspect.isclass(member):
                found |= {f"{module.__name__}.{name}.{key}": _parameters(v) for key, v in _own(member).items()}
    spec = lc.parse("choose S ⊆ 1..2")
    result = spec.solve()
    values = [spec, spec.compile(), result, spec.verify(None, result), lc.UsageError("wrong")]
    for value in values + [fitted(name) for name in estimators.__all__]:
        owner = "logicover.estimators" if hasattr(value, "fit") else "logicover"
        found |= {f"{owner}.{type(value).__name__}.{key}": None for key in vars(value) if not key.startswith("_")}
    return found


def _own(kind):
    """The public members that a class has from this package, and not from a library's base class."""
    bases = [base for base in kind.__mro__ if base.__module__.startswith("logicover")]
    names = {name for base in bases for name in vars(base) if not name.startswith(("_", "set_"))}
    return {name: getattr(kind, name) for name in sorted(names)}


def _parameters(member):
    """The classes that only the library makes have no constructor to promise."""
    if not callable(member) or member in (lc.Spec, lc.Problem, lc.Result, lc.Verdict):
        return None
    try:
        parameters = inspect.signature(member).parameters.values()
    except ValueError:
        return None
    return [f"{p.kind.name.lower()} {p.replace(annotation=p.empty)}".partition(" at 0x")[0] for p in parameters]


def flags():
    """What each spelling of each command's options and arguments takes."""
    commands = {"lcc": lcc} | {f"lcc {name}": command for name, command in lcc.commands.items()}
    return {
        f"{command_name} {spelling}": {
            "type": option.type.name,
            "choices": list(getattr(option.type, "choices", ())),
            "default": option.default if isinstance(option.default, str | int | float) else None,
            "multiple": option.multiple,
            "nargs": option.nargs,
            "required": option.required,
        }
        for command_name, command in commands.items()
        for option in command.params
        for spelling in (*option.opts, *option.secondary_opts)
    }


def keys(value, path=""):
    """The path of every key in a result's JSON."""
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in (f"{path}/{key}", *keys(item, f"{path}/{key}"))}
    return {found for item in value for found in keys(item, path)} if isinstance(value, list) else set()


def write(folder):
    results = {name: solved(name) for name in SOLVES}
    models = {name: fitted(name) for name in estimators.__all__}
    surface = {
        "names": public_names(),
        "flags": flags(),
        "results": {name: {"json": result.to_dict(), "repr": repr(result)} for name, result in results.items()},
        "estimators": {name: predictions(model) for name, model in models.items()},
    }
    sections = [
        f' "{section}": {{\n'
        + ",\n".join(f"  {json.dumps(key)}: {json.dumps(item, ensure_ascii=False)}" for key, item in items.items())
        + "\n }"
        for section, items in surface.items()
    ]
    (folder / "surface.json").write_text("{\n" + ",\n".join(sections) + "\n}\n", "utf-8")
    for name, value in (results | models).items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(value))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
