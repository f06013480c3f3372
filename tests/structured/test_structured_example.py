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


def test_on_generated_sentences(script, capsys):
    script["main"]([])
    shown = " ".join(capsys.readouterr().out.split())
    limits = np.array(re.findall(r"distortion of at most ([\d.]+)%", shown), dtype=float)
    measured = np.array(re.findall(r"sample_predictions ([\d.]+)%", shown), dtype=float)
    assert len(limits) == len(measured) == 2
    assert np.all((measured < limits) & (limits < 10))


def test_on_conllu_files(script, tmp_path, capsys):
    pytest.importorskip("conllu")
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


def test_the_manual():
    page = (ROOT / "docs" / "structured.md").read_text(encoding="utf-8")
    names = {}
    for block in re.findall(r"```python\n(.*?)```", page, flags=re.DOTALL):
        exec(block, names)
    assert names["classifier"].certificate_.gibbs_risk_bound < 0.25
