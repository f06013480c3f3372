"""The example script and the code in the manual run."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(str(ROOT / "examples" / "structured_prediction.py"))


@pytest.mark.slow
def test_on_generated_sentences(script, capsys):
    script["main"]([])
    shown = " ".join(capsys.readouterr().out.split())
    limits = np.array(re.findall(r"distortion of at most ([\d.]+)%", shown), dtype=float)
    measured = np.array(re.findall(r"sample_predictions ([\d.]+)%", shown), dtype=float)
    assert len(limits) == len(measured) == 2
    assert np.all((measured < limits) & (limits < 10))


def test_on_conllu_files(script, tmp_path, capsys):
    rows = [
        ("1-2", "it's", "_", "_"),
        ("1", "it", "PRON", "3"),
        ("2", "'s", "AUX", "3"),
        ("3", "late", "ADJ", "0"),
        ("3.1", "now", "ADV", "_"),
    ]
    sentence = "".join(f"{i}\t{w}\t_\t{tag}\t_\t_\t{head}\t_\t_\t_\n" for i, w, tag, head in rows)
    with pytest.raises(SystemExit, match=r"train\.conllu"):
        script["main"]([str(tmp_path)])
    for part in ("train", "test"):
        (tmp_path / f"toy-{part}.conllu").write_text(f"# text = it's late\n{sentence}\n" * 10)
    script["main"]([str(tmp_path)])
    shown = capsys.readouterr().out
    assert "it/PRON 's/AUX late/ADJ" in shown
    assert "it/3 's/3 late/0" in shown


def word(position=1, form="go", tag="VERB", head=0):
    return f"{position}\t{form}\t_\t{tag}\t_\t_\t{head}\t_\t_\t_\n"


@pytest.mark.parametrize("form", ["New  York", "10 000", "_", "#", "a\u2028b"])
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_word_is_read_as_it_stands(script, tmp_path, form, encoding, newline):
    path = tmp_path / "one.conllu"
    path.write_text(f"{word()}{word(2, form, 'NOUN', 1)} \n\n{word()}", encoding, newline=newline)
    expected = [(["go", form], ["VERB", "NOUN"], [0, 1]), (["go"], ["VERB"], [0])]
    assert script["read_conllu"](path) == expected


def test_a_part_may_be_split_over_files(script, tmp_path):
    for name in "train-b", "train-a-1", "dev", "test":
        (tmp_path / f"my-test-ud-{name}.conllu").write_text(word(form=name))
    read = script["read_treebank"]
    assert [each.words for each in read(tmp_path, "train")] == [["train-a-1"], ["train-b"]]
    assert [each.words for each in read(tmp_path, "test")] == [["test"]]
    (tmp_path / "my-test-ud-train.conllu").write_text(word())
    with pytest.raises(SystemExit, match="either the whole file or its pieces"):
        read(tmp_path, "train")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: the file holds no sentence"),
        ("# a comment\n\n", "line 1: the file holds no sentence"),
        (f"# a comment\n{word()}\n{word(tag='_')}", "line 4: column 4 .* holds '_'"),
        (word(tag="VERB "), "line 1: column 4 .* holds 'VERB '"),
        (word(form=""), "line 1: column 2 .* is empty"),
        (word(head="_"), "line 1: column 7 .* holds '_'"),
        (word(head=3) + word(2), "line 1: column 7 .* from 0 to 2"),
        (word() + word(), "line 2: expected word 2, found '1'"),
        (word("1-2"), "line 1: the sentence has no words"),
        (word().replace("\t", " "), "line 1: CoNLL-U has 10 columns.*found 1"),
        (word() + word(2, "café"), "line 2: not UTF-8"),
    ],
)
def test_a_faulty_file_is_refused_by_name_and_line(script, tmp_path, text, message):
    (tmp_path / "bad-train.conllu").write_text(text, encoding="latin-1")
    with pytest.raises(SystemExit, match=rf"bad-train\.conllu, {message}"):
        script["read_treebank"](tmp_path, "train")
