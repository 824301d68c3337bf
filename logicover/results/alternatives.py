"""How each alternative differs from the main answer, and which members they agree on."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from logicover.results.words import IDS_SHOWN, Fields, aligned, counted, listed, objectives_with_proof, shown

_ALTERNATIVES_SHOWN = 10

Sets = Mapping[str, Sequence[Any]]


def alternatives_summary(result: Fields) -> list[str]:
    answers = result.get("alternatives") or []
    if len(answers) < 2:
        return []
    main = _sets(result["selected"])
    lines: list[tuple[str, str]] = []
    for number, answer in enumerate(answers[1:_ALTERNATIVES_SHOWN], 2):
        own = _sets(answer["selected"])
        lines.append((f"#{number}", objectives_with_proof(answer)))
        for verb, changed in ("adds ", _without(own, main)), ("drops", _without(main, own)):
            lines += [("", f"{verb} {listing}") for listing in _listings(changed, len(main) > 1)]
    if len(answers) > _ALTERNATIVES_SHOWN:
        lines.append(("…", f"{len(answers) - _ALTERNATIVES_SHOWN:,} more; --json lists them all"))
    heading = f"{counted(len(answers) - 1, 'alternative')}, compared with the answer above"
    often = f"how often each member is chosen, in {len(answers):,} answers"
    return ["", heading, *aligned(lines), "", often, *aligned(list(_frequencies(result["frequency"], len(main) > 1)))]


def _sets(selected: Fields) -> Sets:
    """With each set of a family under a name of its own."""
    sets: dict[str, Any] = {}
    for name, ids in selected.items():
        sets |= {f"{name}[{index}]": ids[index] for index in ids} if isinstance(ids, Mapping) else {name: ids}
    return sets


def _without(sets: Sets, others: Sets) -> Sets:
    common = {name: set(ids) for name, ids in others.items()}
    return {name: [id for id in ids if id not in common.get(name, ())] for name, ids in sets.items()}


def _listings(sets: Sets, named: bool) -> Iterator[str]:
    filled = [(name, ids) for name, ids in sets.items() if ids]
    for name, ids in filled[:IDS_SHOWN]:
        yield f"{name}: " * named + listed([shown(id) for id in ids[:IDS_SHOWN]], len(ids))
    if len(filled) > IDS_SHOWN:
        yield f"… in {counted(len(filled) - IDS_SHOWN, 'more set')}"


def _frequencies(frequency: Mapping[str, Sequence[Fields]], named: bool) -> Iterator[tuple[str, str]]:
    by_count: dict[int, dict[str, list[Any]]] = {}
    for name, members in frequency.items():
        for member in members:
            by_count.setdefault(member["count"], {}).setdefault(name, []).append(member["id"])
    for count in sorted(by_count, reverse=True):
        for position, listing in enumerate(_listings(by_count[count], named)):
            yield "" if position else f"in {count:,}", listing
