"""Grades of one model or of several, in the shapes in which harnesses save them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_cases import TABLE, certified, refusal, run, saved

from sklearn_pacbayes import certify_mean, rank_models

pytestmark = pytest.mark.usefixtures("scratch_folder")

ITEMS = np.arange(60)
PASSES = pd.DataFrame({"a": ITEMS % 10 > 0, "b": ITEMS % 4 > 0, "c": ITEMS % 4 == 1})
LONG = PASSES.assign(item=ITEMS).melt("item", var_name="model", value_name="ok")
BY_MODEL = ["--value", "ok", "--id", "item", "--model", "model"]
RANKING = rank_models(PASSES)


def ranked(*arguments):
    status, out, err = run(*arguments, "--json", "out.json")
    assert status == 0, err
    return json.loads(Path("out.json").read_text()), out, err


def lines(records):
    return "\n".join(map(json.dumps, records))


def test_every_option_reaches_the_library():
    table = pd.DataFrame({"new": ITEMS % 5 + 1, "old": ITEMS % 3 + 2, "q": ITEMS // 2})
    table = table.assign(sex=TABLE.sex, w=table.q % 3)
    options = "--value new --baseline old --span 1 5 --lower-is-better --groups q --by sex"
    assert certified(table, *options.split(), "--weight", "w", "--delta", "0.1") == certify_mean(
        table.new,
        baseline=table.old,
        span=(1, 5),
        better="lower",
        groups=table.q,
        by=table[["sex"]],
        sample_weight=table.w,
        delta=0.1,
    )


@pytest.mark.parametrize("words", ["1 0", "TRUE FALSE", "Yes no", "pass fail", "C I", "100% 0%"])
def test_spellings_of_a_pass(words):
    table = pd.DataFrame({"ok": np.where(PASSES.a, *words.split())})
    assert certified(table, "--value", "ok").guarantee("mean").observed == pytest.approx(0.9)


def test_a_ranking_from_columns_from_rows_and_from_files():
    files = [saved(rows[::-1], f"{name}.csv") for name, rows in LONG.groupby("model")]
    for arguments in (
        [saved(PASSES, "wide.csv"), "--value", "a", "--value", "b", "--value", "c"],
        [saved(LONG.sample(frac=1, random_state=0), "long.csv"), *BY_MODEL],
        [files[0], *BY_MODEL[:4], *files[1:], "--html", "page.html", "--title", "Three"],
    ):
        assert ranked(*arguments) == (RANKING.to_dict(), f"{RANKING}\n", "")
    assert "<title>Three</title>" in Path("page.html").read_text("utf-8")


def test_predictions_are_ranked_by_being_right():
    saved(TABLE[["outcome"]][::-1].to_csv(index_label="i"), "key.csv")
    files = [saved(TABLE[x].rename("pred").to_csv(index_label="i"), x) for x in ("new", "old")]
    stored, *_ = ranked(*files, "--id", "i", "--truth", "outcome", "--truth-file", "key.csv")
    assert stored == rank_models({x: TABLE[x] == TABLE.outcome for x in files}).to_dict()


def test_a_baseline_by_name():
    expected = certify_mean(PASSES.b, baseline=PASSES.a)
    assert certified(PASSES, "--value", "a", "--value", "b", "--baseline", "a") == expected
    options = [*BY_MODEL, "--baseline", "a", "--require", "mean_difference >= -0.5"]
    certificate = certified(LONG[LONG.model != "c"], *options)
    assert certificate == expected and "'a'" in str(certificate)


def test_each_model_counts_by_its_mean_on_an_item():
    again = LONG[LONG.model == "a"].assign(ok=False)
    stored, _, err = ranked(saved(pd.concat([LONG, again, again])), *BY_MODEL)
    assert (stored["n_units"], stored["unit"]) == (60, "group")
    assert stored["means"] == pytest.approx({"a": 0.3, "b": 0.75, "c": 0.25})
    assert "more rows of one model" in err and "more rows of one model" in stored["warnings"][0]


def test_lacking_items_are_counted_by_model():
    wide = PASSES.astype(float).assign(a=PASSES.a[2:], c=PASSES.c[:-1])
    assert "a lacks 2 (0, 1); c lacks 1 (59)" in refusal(LONG[2:-1], *BY_MODEL)
    for table, options in (LONG[2:-1], BY_MODEL), (wide, [f"--value={x}" for x in "abc"]):
        stored, out, _ = ranked(saved(table), *options, "--drop-missing")
        assert stored["means"] == pytest.approx(PASSES[2:-1].mean().to_dict())
        assert "a lacks 2; c lacks 1." in out


def test_incomplete_repeats_are_counted_by_model():
    lost = LONG[LONG.model == "a"].assign(ok=None)
    _, out, _ = ranked(saved(pd.concat([LONG, lost])), *BY_MODEL, "--drop-missing")
    assert "Of the incomplete rows, a has 60." in out


def test_models_that_are_named_after_a_setting():
    table = LONG.assign(model=LONG.model.map({"a": "None", "b": "1", "c": "1.0"}))
    assert list(ranked(saved(table), *BY_MODEL)[0]["means"]) == ["None", "1", "1.0"]
    table.loc[table.index[0], "model"] = "NA"
    assert "missing value in row 2" in refusal(table, *BY_MODEL)


@pytest.mark.parametrize("name", ["model", "task_name", "filter"])
def test_models_or_tasks_are_not_pooled_in_silence(name):
    table = LONG.rename(columns={"model": name})
    assert certified(table, *BY_MODEL[:4], warning=f"differ in {name!r}").n_samples == 60
    assert certified(table, *BY_MODEL[:4], "--by", name).n_samples == 60
    # None is a name here, and tasks have items of their own.
    table = table[table[name] != "c"].replace({name: {"a": "None"}})
    certified(table, "--value", "ok", warning=None if "task" in name else f"differ in {name!r}")


def test_logs_of_the_evaluation_harness():
    """It writes a folder for each model, and logs each item once for each filter."""
    for name in "ab":
        Path(name).mkdir()
        records = [
            {"doc_id": i, "doc": {"answer": "4"}, "resps": [["4"]], "filter": kind, "em": 1.0 * ok}
            for kind, passes in (("strict", PASSES.c), ("flexible", PASSES[name]))
            for i, ok in enumerate(passes)
        ]
        saved(lines(records[:: 1 if name == "a" else -1]), f"{name}/samples.jsonl")
    assert "give --groups doc_id" in run("a/samples.jsonl", "--value", "em").err
    options = "--value em --id doc_id --by filter --baseline b/samples.jsonl b/samples.jsonl"
    certificate = certified(Path("a/samples.jsonl").read_text(), *options.split(), name="samples")
    difference = certificate.guarantee("mean_difference", subgroup=("filter", "flexible"))
    assert (certificate.n_samples, difference.observed) == (60, pytest.approx(0.15))


def test_a_log_of_inspect():
    samples = [
        {"id": i, "epoch": epoch, "scores": {"match": {"value": value}}, "attachments": {i: "x"}}
        for epoch, values in enumerate(["CCIP" * 15, "CIIN" * 15], 1)
        for i, value in enumerate(values, 1)
    ]
    log = {
        "eval": {"task": "sums", "scorers": [{"name": "match"}]},
        "results": {"scores": [{"name": "match", "metrics": {"accuracy": {"value": 0.4375}}}]},
        "samples": samples,
        "reductions": [{"scorer": "match", "samples": [{"value": 1.0, "sample_id": 1}]}],
    }
    certificate = certified(
        json.dumps(log, indent=2), "--value", "scores.match.value", "--id", "id"
    )
    assert (certificate.n_samples, certificate.guarantee("mean").observed) == (60, 0.4375)


def test_another_array_of_items_is_not_passed_over_in_silence():
    errors = [{"id": i, "error": "timeout"} for i in range(60, 100)]
    log = json.dumps({"errors": errors, "results": [{"id": i, "ok": 1} for i in range(60)]})
    warning = "Only the array 'results' is read. If 'errors', with 40 entries"
    assert certified(log, "--id", "id", "--value", "ok", warning=warning).n_samples == 60


def test_a_log_of_openai_evals():
    events = [{"spec": {"eval_name": "sums"}}, {"final_report": {"accuracy": 0.9}}]
    for i, ok in enumerate(PASSES.a):
        event = {"run_id": "r", "sample_id": f"sums.dev.{i}"}
        events += [event | {"data": {"sampled": ["4"]}}, event | {"data": {"correct": ok}}]
    options = ["--value", "data.correct", "--id", "sample_id"]
    assert "--drop-missing" in refusal(lines(events), *options)
    certificate = certified(lines(events), *options, "--drop-missing")
    assert certificate.guarantees == certify_mean(PASSES.a).guarantees


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--value item", "has 2.0, which is not from 0 to 1, in row 4 and 57 more"),
        ("--value item --span 59 0", "least value first"),
        ("--value item --span 0 inf", "must be a number"),
        ("--value share --span 0 100", "a percentage, such as '80%'"),
        ("--value model", "text among its numbers, such as 'a'"),
        ("--value ok --value OK", "both name"),
        ("--value ok --baseline ok", "one of two models"),
        ("--value ok --require accuracy>=0.5", "Write mean"),
        ("--value ok --require mean_difference>=0", "needs --baseline"),
        ("--value ok --id model", "too few values"),
        ("--value ok --id item --model run", "There is one model"),
        ("--value ok --id item --model model --baseline a", "they are 'a', 'b', 'c'"),
        ("--value ok --id item --model model --by share", "no use for --by"),
        ("--value ok --id item --model model --require mean>=0.5", "no use for --require"),
        ("--value ok --id item --model model --value share", "--value once"),
        pytest.param("--value ok " * 501, "the limit is 500", id="limit"),
    ],
)
def test_mistakes(options, words):
    table = LONG.assign(share="80%")
    if "--model model" not in options:
        table = table[table.model == "a"].assign(run=1)
    assert words in refusal(table, *options.split())
