"""Grammars for random formulas over the vocabulary, as templates with holes.

    $kind      an expression of that kind
    $x $z $i   a variable in scope that is an element of X, an element of Z, or a number; `$e` is any element
    @kind      `name ∈ range`, in scope to the end of the brackets around it; `$v` is that name

A kind of set ends in its sort: X, Z or N for numbers. Without one, `@set` and `@chosen` pick a sort. A template is
listed several times to make it likelier.

Ranges stay short, and `exp`, `log` and `haversine` stay off ties, where two correct libraries may round differently.
"""

from __future__ import annotations

from typing import NamedTuple


class Options(NamedTuple):
    leaves: tuple[str, ...] = ()  # these end the recursion
    branches: tuple[str, ...] = ()


Grammar = dict[str, Options]


def _kind(leaves: str = "", branches: str = "") -> Options:
    """Templates are separated by `;`."""
    return Options(*(tuple(filter(None, map(str.strip, text.split(";")))) for text in (leaves, branches)))


def merged(*grammars: Grammar) -> Grammar:
    merged: Grammar = {}
    for grammar in grammars:
        for kind, options in grammar.items():
            known = merged.get(kind, Options())
            merged[kind] = Options(known.leaves + options.leaves, known.branches + options.branches)
    return merged


def _set_algebra(sort: str) -> str:
    templates = """
        $set# ∪ $set#; $set# ∩ $set#; $set# ∖ $set#; {@set#: $formula}; {@set#: $formula};
        {@set# where $formula: $formula}; if $formula then $set# else $set#;"""
    return templates.replace("#", sort)


# Free of the choice, and defined wherever the data is.
_DEFINED: Grammar = {
    "op": _kind("≤; <; ≥; >; =; ≠"),
    "order": _kind("≤; <; ≥; >"),
    "metric": _kind("dist; manhattan; chebyshev; hamming; dot; cosine_dist"),
    "small": _kind("1; 0; 2; 3; $i; $i; $e[0]; $e[1]; id($e)"),
    "limit": _kind("1; 0; 2; 1.5; 3; eps; k; $i; weight[$x]"),
    "text": _kind('"a"; "b"; ""; tag[$x]; tag[$x]; tag[$x]; fill(tag[$x], "b")'),
    "number": _kind(
        """1; 0; 2; 0.5; -1; eps; k; ∞; $i; $i; $e[0]; $e[1]; id($e); label[$x]; weight[$x]; weight[$x]; flag[$x];
        $z.size; d[$x, $z]; d[$x, $z]; dist($e, $e); dist($e, $e); $metric($e, $e); $metric($e, [1, 1]);
        clearance($x); crowd($e); fill(weight[$small], 1); rouge_l($text, "A b c"); exp($small); log($small);
        $small / $small; $small ^ 0.5; path(link, $x, $x); weight[argmin(m ∈ X: dist(m, $x))]""",
        """$number + $number; $number - $number; $number * $number; $number / $number; $number % $limit; -$number;
        $number ^ 2; $small ^ $small; |$number|; abs($number); sqrt($number); floor($number); ceil($number);
        min($number, $number); max($number, $number); max($number, $number, $number); fill($number, $number);
        if $formula then $number else $number; $formula; $total; $total; $total; $total; $total; $total; $total""",
    ),
    "total": _kind(
        "|$setX|; |$setZ|; |$setN|; mass($setX)",
        """count(@set: $formula); count(@set: $formula); count(@set, @set where $formula: $formula);
        sum(@set: $number); sum(@set where $formula: $number); mean(@set: $number); min(@set: $number);
        max(@set: $number); min(@set where $formula: $number); max(@set, @set: $number)""",
    ),
    "formula": _kind(
        """true; false; $number $op $limit; flag[$x]; flag[$x]; r[$x, $z]; r[$x, $z]; link[$x, $x]; $x = $x; $x ≠ $x;
        $z ≠ $z; label[$x] = label[$x]; label[$x] ≠ label[$x]; near($e, $e); near($e, $e); dist($e, $e) ≤ $limit;
        $metric($e, $e) $order $limit; haversine($e, $e) $order 160; d[$x, $z] $op $limit; $e[0] $op $small;
        $i $op $small; tag[$x] $op $text; missing(weight[$x]); missing(label[$small]); missing(tag[$x]);
        $x ∈ $setX; $z ∉ $setZ; $small ∈ $setN; $z.size $op $limit; $z.size $op $small""",
        """¬$formula; ¬$formula; $formula ∧ $formula; $formula ∧ $formula; $formula ∧ $formula ∧ $formula;
        $formula ∨ $formula; $formula ∨ $formula; $formula → $formula; $formula → $formula; $formula ↔ $formula;
        if $formula then $formula else $formula; $quantified; $quantified; $quantified; $quantified; $quantified;
        $number $op $number; $number $op $number; $total $op $limit; $total $op $number; $limit $op $total;
        $limit < $number ≤ $limit; $x ∈ $setX; $z ∈ $setZ; $small ∉ $setN; $text ∈ {"a", "a b"};
        $setX ⊆ $setX; $setZ ⊆ $setZ; $setN ⊆ $setN; $setX = $setX; $setZ ≠ $setZ; $setN = $setN""",
    ),
    "quantified": _kind(
        "∀ @set: $formula; ∃ @set: $formula",
        """∀ @set: $formula; ∃ @set: $formula; ∀ @setX: $formula; ∃ @setX: $formula; ∀ @set where $formula: $formula;
        ∃ @set where $formula: $formula; ∀ @setX, @set: $formula; ∃ @set, @set where $formula: $formula;
        ∀ @setX: ∃ @set: $formula""",
    ),
    "setX": _kind("X; X; X; X; X; Flagged; Ball($e, $limit); {$x}; {$x, $x}; X ∩ {}", _set_algebra("X")),
    "setZ": _kind("Z; Z; Z; Z; Z; {$z}; Z ∖ {$z}", _set_algebra("Z")),
    "setN": _kind(
        "0..2; 1..3; 1..0; 0..min(k, 2); 0.5..2.5; $small..2; {1, 2}; {0, $small}; {}",
        _set_algebra("N") + "values(@setX: fill(label[$v], 0)); values(@setZ where $formula: $v[0])",
    ),
}

# A term deep in a large formula seldom decides it. So a `balance` is a shallow comparison of totals, and ↔ joins
# several, since it depends on each.
_CLOSED: Grammar = {
    "start": _kind(
        """∀ @setX: $formula; ∃ @setX: $formula; $balance; ∀ @setX: ∃ @setZ: $formula; ∀ @setZ: $formula; $balance;
        ∀ @setX: $quantified; $quantified; $formula; ∀ @setX: $balance; $balance ↔ $balance ↔ $balance; $balance;
        $balance ↔ $balance; $connected"""
    ),
    "balance": _kind("$side $op $bound; $side $order $bound; $side $order 0; $bound $op $side; $side $op $side"),
    "side": _kind(
        """$tally - $bound; $tally + $bound; $tally - $bound; $bound - $tally; $bound + $tally; $bound * $tally;
        $tally - $bound; $tally * $bound; $tally / $bound; -$tally; $tally - $tally; $tally + $tally; $tally;
        |$tally - $bound|; $tally ^ 2; $tally % 2; min($tally, $bound); max($tally, $bound)"""
    ),
    "tally": _kind("count(@set: $formula); count(@set: $formula); sum(@set: $number); $total"),
    "bound": _kind("1; k; 2; 0; k; eps; 0.5; -1"),
    "connected": _kind(
        """connected(n1, n2 ∈ $setX: dist(n1, n2) ≤ $limit); connected(n1, n2 ∈ $setX: link[n1, n2]);
        connected(n1, n2 ∈ $setZ: id(n1) + 1 = id(n2))"""
    ),
}

_UNKNOWN_IDS: Grammar = {
    "number": _kind("weight[$small]; d[$small, $z]; id(argmax(n1 ∈ X: id(n1) % 2))"),
    "formula": _kind("flag[$small]; $small > 0 → label[$small - 1] > 0"),
}

_CHOSEN: Grammar = {"chosenX": _kind("S"), "chosenZ": _kind("T")}

_CHOICE: Grammar = {
    "setX": _kind("S; S; S; S; S"),
    "setZ": _kind("T; T; T; T"),
    "tally": _kind("count(@chosen: $formula); count(@chosen: $formula); count(@chosen: true); sum(@chosen: $number)"),
    "number": _kind("|S|; |T|; mass(S)"),
    "total": _kind(
        "|S|; |T|",
        """count(@chosen: $formula); count(@chosen: $formula); sum(@chosen: $number); min(@chosen: $number);
        max(@chosen: $number); min(@chosen where $formula: $number); sum(@chosen: 0.1) * 10""",
    ),
    "formula": _kind(
        """$x ∈ S; $x ∈ S; $x ∈ S; $x ∈ S; $x ∉ S; $x ∉ S; $z ∈ T; $z ∈ T; $z ∈ T; $z ∉ T; $z ∉ T; served($e);
        served($e); |S| $op $limit; |T| $op $limit""",
        """∃ @chosen: $formula; ∃ @chosen: $formula; ∀ @chosen: $formula; count(@chosen: $formula) $op $limit;
        min(@chosen: $number) $op $limit; $limit $op max(@chosen: $number)""",
    ),
    "quantified": _kind(branches="∃ @chosen: $formula; ∃ @chosen: $formula; ∀ @chosen: $formula"),
}

# Only these kinds mention the choice, so every `$formula`, `$number` and set in them is a constant.
_FACTORING: Grammar = {
    "start": _kind("∀ @setX: $rule; ∀ @setX: $rule; ∀ @set: $rule; $rule"),
    "rule": _kind(
        "$hits; $hits; $hits; $demand; $ban",
        """$hits; $hits; $hits; $demand; $ban; $rule ∧ $rule; $formula → $rule; $rule ∨ $formula; ¬¬$rule;
        ∀ @set: $rule; ∀ @set where $formula: $rule; ¬∃ @set: $formula ∧ ¬$rule; $formula ↔ (∃ @chosen: $formula);
        if $formula then $rule else $rule""",
    ),
    "hits": _kind(
        "$hit",
        """$hit; $hit; $hits ∨ $hits; $hits ∧ $hits; $formula ∧ $hits; $formula → $hits; ¬$hits → $hits;
        ¬(¬$hits ∧ ¬$hits); ∃ @set: $hits; ∀ @set: $hits; ∃ @set: ∀ @setX: $formula → $hit; ∃ @set: $hit ∧ $hit""",
    ),
    "hit": _kind(
        """∃ @chosen: $formula; ∃ @chosen: $formula; ∃ @chosen: dist($v, $e) ≤ $limit; $x ∈ S; $z ∈ T; served($e);
        ∃ @chosen where $formula: $formula; ¬∀ @chosen: $formula; ∃ @setX: $v ∈ S ∧ $formula; ¬(S ⊆ $setX);
        min(@chosen: $number) ≤ $limit; min(@chosen: dist($v, $e)) < $limit; $limit ≤ max(@chosen: $number);
        count(@chosen: $formula) ≥ 1; count(@chosen: $formula) > 0; S ∩ {@setX: $formula} ≠ {}; T ∩ $setZ ≠ {}"""
    ),
    "demand": _kind(
        """count(@chosen: $formula) ≥ 2; count(@chosen: $formula) ≥ $limit; count(@chosen: $formula) > $limit;
        $limit ≤ count(@chosen where $formula: $formula); ¬(count(@chosen: $formula) < 2); |S| ≥ $limit;
        |S ∩ $setX| ≥ 2; count(@setZ: $v ∈ T ∧ $formula) ≥ $limit"""
    ),
    "ban": _kind(
        """∀ @chosen: $formula; $x ∉ S; $z ∉ T; ¬∃ @chosen: $formula; count(@chosen: $formula) = 0; S ⊆ $setX;
        T ∩ $setZ = {}; min(@chosen: $number) ≥ $limit; max(@chosen: $number) ≤ $limit; ¬served($e)"""
    ),
}

FORMULAS: dict[str, Grammar] = {
    "any": merged(_DEFINED, _CLOSED, _UNKNOWN_IDS, _CHOSEN, _CHOICE),
    "constant": merged(_DEFINED, _CLOSED, _UNKNOWN_IDS),
    "factoring": merged(_DEFINED, _CHOSEN, _FACTORING),
}

# The two variables in scope are x and c, and a template's holes take turns between them.
CONDITIONS: Grammar = {
    "start": _kind("$condition"),
    "condition": _kind(
        "$close; $close; $close; $matched",
        """$close; $matched; $condition ∧ $condition; $matched ∧ $close; $single ∧ $condition; $condition ∨ $condition;
        $single ∨ $condition; ¬$condition; $single → $condition; $matched ∧ $single ∧ $close""",
    ),
    "below": _kind("≤; ≤; <"),
    "above": _kind("≥; ≥; >"),
    "op": _DEFINED["op"],
    "metric": _kind("dist; dist; manhattan; chebyshev; hamming; cosine_dist"),
    "gap": _kind(
        "$metric($x, $x); $metric($x, $x); $metric($x, $x); |$x[0] - $x[0]|; abs(weight[$x] - $x[1]); dot($x, $x)"
    ),
    "radius": _kind(
        "1; 0; 2; 0.5; -1; eps; eps; ∞; 0 / 0; sqrt(5); weight[$x]; $x[0]; eps * weight[$x]; clearance($x)"
    ),
    "close": _kind(
        """$gap $below $radius; $gap $below $radius; $gap $below $radius; $radius $above $gap; $gap $op $radius;
        2 * $gap $below $radius; $gap / 2 $below $radius; $gap - 1 $below $radius; $gap - $radius $below 0;
        $gap ^ 2 $below $radius; sqrt($gap) $below $radius; -$gap $above -$radius; -2 * $gap $above -3;
        ¬($gap $above $radius); $radius < $gap ≤ $radius; $gap $below weight[x] + weight[c]; near($x, $x);
        dot($x, $x) $above $radius; 1 - cosine_dist($x, $x) $above 0.75; haversine($x, $x) $below 160;
        haversine($x, $x) $op 120 * weight[$x]; dist([$x[0], 1], $x) $below $radius; $x ∈ Ball($x, $radius);
        (x[0] - c[0]) ^ 2 + (x[1] - c[1]) ^ 2 $below $radius; 0 ≤ $x[0] - $x[0] $below $radius;
        c[0] - 1 $below x[0] $below c[0] + weight[c]; x[1] ∈ c[0]..c[0] + 1; $x[0] $op $x[1];
        path(link, $x, $x) $op $radius; argmax(m ∈ X where m ≠ x ∨ flag[m]: dot(m, x)) = c"""
    ),
    "matched": _kind(
        """label[$x] = label[$x]; label[$x] = label[$x]; label[$x] ≠ label[$x]; tag[$x] = tag[$x]; tag[$x] ≠ tag[$x];
        $x = $x; $x ≠ $x; id($x) = label[$x]; label[$x] + 1 = weight[$x]; $x[0] / $x[1] = 1; link[$x, $x];
        x[0] / x[1] = c[0] / c[1]; link[$x, $x]; ¬link[$x, $x]; link[$x, $x] $op 1; ∃ z ∈ Z: r[x, z] ∧ r[c, z];
        ∃ z ∈ Z: d[x, z] + d[c, z] ≤ 2; rouge_l(tag[$x], tag[$x]) $above 0.5; jaccard($x, $x) $op 0.5;
        jaccard(tag[$x], tag[$x]) $op 0.5; levenshtein(tag[$x], tag[$x]) $op 1; bit_hamming($x[0], weight[$x]) $op 1"""
    ),
    "single": _kind('flag[$x]; ¬flag[$x]; weight[$x] $op 1; $x ∈ Flagged; tag[$x] = "a"; eps > 1'),
}
