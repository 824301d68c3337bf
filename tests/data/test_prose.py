import gzip
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

TEXT = "set T\nlet first = {s ∈ T: s.paragraph = 1}"


@pytest.fixture
def read(bound, save):
    def sentences(content, name="a.txt"):
        table = bound(TEXT, save(name, content)).sets["T"]
        codes, words = table.column("text").texts
        return list(zip(table.column("paragraph").numbers, (words[code] for code in codes), strict=True))

    return sentences


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_paragraphs_and_sentences(read, end):
    text = "\ufeff\nDr. Lee waited 2.5\nhours.  Why?\n \t\n\n\nIt rained, e.g. at noon! Why?\n".replace("\n", end)
    expected = [(1, "Dr. Lee waited 2.5 hours."), (1, "Why?"), (2, "It rained, e.g. at noon!"), (2, "Why?")]
    assert read(text) == read(gzip.compress(text.encode()), "a.txt.gz") == expected


@pytest.mark.parametrize(
    "text", ["One ∯ two ♨ three. Four ȸ five. Six &ᓴ& seven.", "a.b.c!? ... (x. y) ?!", "word " * 999]
)
def test_no_text_is_lost(read, text):
    assert " ".join(sentence for _, sentence in read(text)) == text.strip()


def test_a_long_paragraph(read):
    sentences = [f"Mr. Lee paid {n}.5 pounds for boat number {n} today." for n in range(150)]
    assert read(" ".join(sentences)) == [(1, sentence) for sentence in sentences]


def test_markdown(read):
    text = "---\ntitle: x\n---\n# Ferries\nThey sail.\n\n```\ncode. Here\n\n```\n- one\n- two\n\n***\n\n> Said\n> so.\n"
    assert read(text, "a.md") == [(1, "Ferries"), (2, "They sail."), (3, "one"), (3, "two"), (4, "Said so.")]


@pytest.mark.parametrize("text", ["Yes, it rained.\nNo, it did not.", "At dawn, the old\nferry left, at last."])
def test_lines_with_one_comma_each_are_prose(read, text):
    assert " ".join(sentence for _, sentence in read(text)) == text.replace("\n", " ")


@pytest.mark.parametrize("text", ["x\ty\n1\t2\n3\t4\n", "x, y\n1, 2\n3, 4", "1;2\n3;4\n", "Survey\nx,y\n1,2\n3,4\n"])
def test_a_table_saved_as_text_is_a_table(bound, save, text):
    assert_array_equal(bound("set X", save("a.txt", text)).sets["X"].points().vectors, [[1, 2], [3, 4]])


def test_a_list_of_ids(bound, save):
    sites = bound("set X", save("a.txt", "Føllvik, Nord\r\n St. Ives\r\n\r\n007\r\n")).sets["X"]
    assert sites.ids(np.arange(sites.size)) == ["Føllvik, Nord", "St. Ives", "007"]


@pytest.mark.parametrize("text", ["2 3\n1 1 1\n1 2\n2 1 3\n", "c graph\np ds 2 1\n1 2\n"])
def test_a_covering_instance_is_no_prose(refused, save, text):
    assert "`--format`" in str(refused("set X", save("a.txt", text)))


def test_a_missing_extra_says_what_to_install(refused, save, monkeypatch):
    monkeypatch.setitem(sys.modules, "pysbd", None)
    assert 'pip install "logicover[prose]"' in str(refused(TEXT, save("a.txt", "It rained.")))
