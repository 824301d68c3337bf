"""Reads what the user gave, once, and decides which declared name each part belongs to."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from logicover.data.memory import to_value
from logicover.data.origin import Origin, listed
from logicover.data.readers import COVERING_SUFFIXES, files_in, is_folder, read_file, split_name
from logicover.data.supplied import COST, RELATION, file_in_format, misnamed, require_format, supplied_by
from logicover.data.takers import only_taker, suits, takers_of
from logicover.data.text import Encoded, require_encoding
from logicover.data.values import Bundle, Frame, Value, folded
from logicover.errors import DataError, UsageError, suggest
from logicover.syntax.statements import Data, Module, Param, Set

_MEMORY = Origin("the data")


@dataclass(frozen=True, eq=False)
class Loaded:
    values: Mapping[str, Value]
    unused: tuple[str, ...] = ()  # names of members that match no declaration, to explain what is missing
    bound: dict[Any, Any] = field(default_factory=dict, repr=False)  # `bind` keeps here what no param changes


@dataclass(frozen=True, eq=False)
class Formatted:
    """Data of which one file is in a covering format, or whose text files are not UTF-8."""

    data: Any
    format: str | None
    encoding: str | None


def in_format(data: Any, format: str | None, encoding: str | None = None) -> Any:
    if format is not None:
        require_format(format)
    if encoding is not None:
        require_encoding(encoding)
    return data if format is None and encoding is None else Formatted(data, format, encoding)


def parse_argument(text: str) -> str | tuple[str, str]:
    """`FILE` or `NAME=FILE`. A file that exists under the whole text is that file."""
    name, equals, path = text.partition("=")
    if not equals or not name.isidentifier() or os.path.exists(text):
        return text
    if not path:
        raise UsageError(f"`--data {text}` names no file", help=f"write `--data {name}=FILE`")
    # A shell leaves a tilde alone after an equals sign.
    return _normal(name), os.path.expanduser(path)


def load(module: Module, data: Any) -> Loaded:
    """`data` is None, a mapping by name, a path, one array or table, or a list of paths and (name, path) pairs."""
    if isinstance(data, Loaded):
        return data
    given = data if isinstance(data, Formatted) else Formatted(data, None, None)
    data, loader = given.data, _Loader(module, given.format, given.encoding)
    if isinstance(data, Mapping):
        loader.add_mapping(data)
    elif _is_path(data):
        loader.add_arguments([data])
    elif isinstance(data, list | tuple) and all(map(_is_argument, data)):
        loader.add_arguments(data)
    elif data is not None:
        loader.add_nameless(to_value(data, _MEMORY), None)
    return loader.finish()


def files_behind(module: Module, path: str) -> list[str]:
    """The file itself, or those in a folder that are named after a declaration."""
    if not is_folder(path):
        return [path]
    names = {folded(s.name) for s in module.statements if isinstance(s, Set | Data | Param)}
    return [file for stem, group in files_in(path).items() if folded(stem) in names for file in group]


def _is_path(given: Any) -> bool:
    return isinstance(given, str | os.PathLike)


def _is_argument(given: Any) -> bool:
    is_pair = isinstance(given, tuple) and len(given) == 2 and isinstance(given[0], str) and _is_path(given[1])
    return is_pair or _is_path(given)


def _normal(name: str) -> str:
    return unicodedata.normalize("NFC", name)


class _Loader:
    def __init__(self, module: Module, format: str | None, encoding: str | None) -> None:
        self._module = module
        self._format, self._encoding = format, encoding
        self._implied: dict[str, Frame] = {}
        self._has_covering = False
        self._declared = {s.name: s for s in module.statements if isinstance(s, Set | Data | Param)}
        self._values: dict[str, Value] = {}
        self._nameless: list[tuple[Value, str | None]] = []
        self._unused: list[str] = []
        self._files: dict[str, Value | Bundle] = {}

    def add_arguments(self, arguments: Sequence[Any]) -> None:
        covering = None
        if self._format and not any(argument[0] == RELATION for argument in arguments if not _is_path(argument)):
            files = [os.fspath(path) for path in arguments if _is_path(path) and not is_folder(path)]
            covering = file_in_format(files, self._declared, self._format)
        for argument in arguments:
            if not _is_path(argument):
                self.add_named(_normal(argument[0]), os.fspath(argument[1]))
            elif os.fspath(argument) == covering:
                self._add_covering(os.fspath(argument))
            else:
                self.add_path(os.fspath(argument))

    def add_mapping(self, data: Mapping[Any, Any]) -> None:
        given = {str(key): value for key, value in data.items()}
        file = os.fspath(given[RELATION]) if _is_path(given.get(RELATION)) else None
        if file and self._is_covering(RELATION, file) and RELATION not in self._declared:
            raise misnamed(file)
        for name, key in self._wanted(given):
            if _is_path(given[key]) and not isinstance(self._declared[name], Param):
                self.add_named(name, os.fspath(given[key]))
            elif given[key] is not None:
                self._assign(name, to_value(given[key], _MEMORY.member(name)))

    def add_named(self, name: str, path: str) -> None:
        if name not in self._declared:
            if self._is_covering(name, path):
                raise misnamed(path)
            hint = suggest(name, self._declared) or f"it declares {listed(self._declared) or 'none'}"
            raise UsageError(f"{path} is given for `{name}`, but the spec has no set or data of that name", help=hint)
        if is_folder(path):
            files = files_in(path)
            stem = next((stem for stem in files if self._name_for(stem, files) == name), None)
            if stem is None:
                raise DataError(f"the folder has no file for `{name}`", file=path, help=suggest(name, files))
            path = _only_file(name, files[stem])
        if self._is_covering(name, path):
            if name != RELATION:
                raise misnamed(path, self._declared[name])
            self._add_covering(path)
            return
        content = self._read(path)
        self._assign(name, self._pick(name, content) if isinstance(content, Bundle) else content)

    def add_path(self, path: str) -> None:
        if is_folder(path):
            self._add_folder(path)
            return
        if self._is_covering(None, path):
            self._add_covering(path)
            return
        content, stem = self._read(path), _normal(split_name(path)[0])
        if not isinstance(content, Bundle):
            self.add_nameless(content, stem)
        elif content.casual:
            self._add_casual(content, stem)
        elif isinstance(self._declared.get(stem), Set | Data) and self._is_table_for(stem, content):
            self.add_named(stem, path)
        elif any(_normal(member) in self._declared for member in content.members):
            for name, member in self._wanted(content.members):
                self._assign(name, content.members[member]())
        elif content.table and content.table.names and not content.table.indexed:
            self.add_nameless(content.table, stem)
        elif list(content.members) == ["arr_0"] or (len(content.members) == 1 and stem in self._declared):
            self.add_nameless(next(iter(content.members.values()))(), stem)
        else:
            self._unused.extend(content.members)

    def add_nameless(self, value: Value, stem: str | None) -> None:
        if stem is not None and isinstance(self._declared.get(stem), Set | Data):
            self._assign(stem, value)
        else:
            self._nameless.append((value, stem))

    def finish(self) -> Loaded:
        """Places the values that came with no name, now that it is known which names are still free."""
        if self._format and not self._has_covering:
            hint = f"give one, as in `--data FILE` or `--data {RELATION}=FILE`"
            raise UsageError(f"there is no file to read in the format `{self._format}`", help=hint)
        unplaced = []
        for value, stem in self._nameless:
            name = self._name_for(stem, ()) if stem else None
            if name and name not in self._values and not isinstance(self._declared[name], Param):
                self._assign(name, value)
            else:
                unplaced.append(value)
        self._values = {**self._implied, **self._values}
        for position, value in enumerate(unplaced):
            self._assign(only_taker(self._module, value, self._values, last=position == len(unplaced) - 1), value)
        return Loaded(self._values, tuple(self._unused))

    def _is_covering(self, name: str | None, file: str) -> bool:
        return split_name(file)[1] in COVERING_SUFFIXES or (self._format is not None and name == RELATION)

    def _add_covering(self, file: str) -> None:
        stated, implied = supplied_by(Encoded.of(file, self._encoding), self._format, self._declared)
        if COST not in self._declared:
            self._unused.append(COST)
        for name, value in stated.items():
            self._assign(name, value)
        self._implied, self._has_covering = implied, True

    def _add_casual(self, bundle: Bundle, stem: str) -> None:
        names = {member: self._name_for(member, bundle.members) for member in bundle.members}
        if not any(names.values()):
            own = self._declared.get(self._name_for(stem, ()) or "")
            takers = [own] if isinstance(own, Set | Data) else takers_of(self._module)
            if (only := self._sole_member(bundle, takers)) is not None:
                self.add_nameless(only, stem)
                return
        for member, name in names.items():
            if name is None:
                self._unused.append(member)
            elif self._takes_data(name) and not (bundle.noun != "member" and isinstance(self._declared[name], Param)):
                self._assign(name, bundle.members[member]())

    def _sole_member(self, bundle: Bundle, takers: Sequence[Set | Data]) -> Value | None:
        """The member that stands for a whole file: the only one, or the only sheet or layer that suits a taker."""
        shown = [member for member in bundle.members if member not in bundle.hidden]
        if len(shown) == 1:
            return bundle.members[shown[0]]()
        if bundle.noun == "member":
            return None
        free = [bundle.members[member]() for member in shown if self._name_for(member, shown) is None]
        suited = [sheet for sheet in free if any(suits(self._module, taker, sheet) for taker in takers)]
        return suited[0] if len(suited) == 1 else None

    def _add_folder(self, folder: str) -> None:
        files = files_in(folder)
        for stem, group in files.items():
            name = self._name_for(stem, files)
            if name is None:
                self._unused.append(stem)
                continue
            may_be_scalar = split_name(group[0])[1] in (".json", ".npy", ".mat")
            if self._takes_data(name) and (may_be_scalar or not isinstance(self._declared[name], Param)):
                self.add_named(name, _only_file(name, group))

    def _name_for(self, stem: str, siblings: Iterable[str]) -> str | None:
        """The name that a file's stem spells: exactly, else but for case if no sibling spells it exactly."""
        if _normal(stem) in self._declared:
            return _normal(stem)
        names = [name for name in self._declared if folded(name) == folded(stem)]
        return names[0] if len(names) == 1 and names[0] not in map(_normal, siblings) else None

    def _takes_data(self, name: str) -> bool:
        declared = self._declared[name]
        return not isinstance(declared, Param) or declared.default is None

    def _wanted(self, members: Iterable[str]) -> list[tuple[str, str]]:
        """The declared name and the spelling of each member that is to be read. Notes the undeclared ones."""
        names = [(_normal(member), member) for member in members]
        self._unused.extend(name for name, _ in names if name not in self._declared)
        return [(name, member) for name, member in names if name in self._declared and self._takes_data(name)]

    def _read(self, file: str) -> Value | Bundle:
        identity = os.path.abspath(file)
        if identity not in self._files:
            self._files[identity] = read_file(Encoded.of(file, self._encoding))
        return self._files[identity]

    def _is_table_for(self, name: str, bundle: Bundle) -> bool:
        """Whether a JSON object is the table for a name, though that name may also head its value column."""
        table, declared = bundle.table, self._declared[name]
        if table is None or table.flaw or name not in table.names or isinstance(declared, Param):
            return table is not None and name not in bundle.members
        if isinstance(declared, Set):
            return declared.key == name
        if declared.columns:
            return name in declared.columns
        *keys, last = table.names
        return last == name and len(keys) == len(declared.sets) and not any(key in self._declared for key in keys)

    def _pick(self, name: str, bundle: Bundle) -> Value:
        members = {_normal(member): read for member, read in bundle.members.items()}
        if isinstance(bundle.table, Frame) and self._is_table_for(name, bundle):
            return bundle.table
        if name in members:
            return members[name]()
        if bundle.casual and (own := [m for m in members if self._name_for(m, members) == name]):
            return members[_only_file(name, own)]()
        declared = self._declared[name]
        if (only := self._sole_member(bundle, [] if isinstance(declared, Param) else [declared])) is not None:
            return only
        raise DataError(
            f"the file is not one table and has no {bundle.noun} `{name}`; it has {listed(members) or 'none'}",
            file=bundle.origin.file,
            help=suggest(name, members) or (f"name the {bundle.noun} to read `{name}`" if bundle.casual else None),
        )

    def _assign(self, name: str, value: Value) -> None:
        if name in self._values:
            first, second = self._values[name].origin.label, value.origin.label
            raise UsageError(f"`{name}` is given twice: as {first} and as {second}")
        self._values[name] = value


def _only_file(name: str, files: list[str]) -> str:
    if len(files) > 1:
        raise UsageError(f"`{name}` is given twice: as {files[0]} and as {files[1]}")
    return files[0]
