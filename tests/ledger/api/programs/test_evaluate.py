import csv
import gzip
import json

import pytest
from support import programs
from support.ledgers import assert_refused
from support.mutations import mutants
from support.programs import SYNTHETIC, counts, write_lines

import ledger
from ledger.disk import schemas
from ledger.errors import LedgerError

AUDIT = programs.file(SYNTHETIC, "*cell_audit.jsonl")
CELL = {"model": "m", "prompt_id": "p", "execution": True, "signature": True}
OTHER = CELL | {"prompt_id": "q"}


def test_totals_and_models_in_four_formats(cli):
    def printed(form, *more):
        return cli("evaluate", "--evaluations", AUDIT, "--format", form, *more)

    report = printed("json").json
    schemas.validate(report, "evaluate-report", "evaluate")
    assert (counts(report), report["identifiable_cells"]) == ([17, 16, 12, 11, 9], None)
    assert (report["es_gap_rate"], report["as_gap_share_of_es_gap"]) == (5 / 24, 4 / 5)
    assert [row["signature_count"] for row in report["by_model"]] == [1, 7, 4]
    assert printed("json", "--release-dir", SYNTHETIC).json["identifiable_cells"] == 21
    rows = list(csv.DictReader(printed("csv").stdout.splitlines()))
    assert [r["count"] for r in rows if r["metric_key"] == "model_execution"] == ["2", "8", "7"]
    assert "70.83%" in printed("text").stdout
    assert "## By model" in printed("markdown").stdout


def test_a_verdict_that_an_executed_line_lacks_is_null(tmp_path):
    lines = [CELL | {"ordered_match": 1}, OTHER | {"execution": 0, "signature": 0}]
    path = write_lines(tmp_path / "cells.jsonl", lines)
    assert counts(ledger.evaluate(path).summary) == [1, None, 1, 1, None]
    write_lines(path, [lines[0], OTHER])
    assert counts(ledger.evaluate(path).summary) == [2, None, 2, None, None]
    summary = ledger.evaluate(write_lines(path, lines[1:])).summary
    assert summary["executable_signature_disagreement_rate"] is None


@pytest.mark.parametrize(
    ("second", "words"),
    [
        (CELL, "repeats p of m"),
        (OTHER | {"execution_success": False}, "must agree"),
        (OTHER | {"assembly": True}, "lacks the assembly verdict"),
        (OTHER | {"execution": False}, "line 2: signature holds without execution"),
        (OTHER | {"execution": 0, "signature": 0, "assembly": 1}, "assembly holds without"),
        (OTHER | {"signature": False, "ordered_match": True}, "ordered holds without signature"),
        (OTHER | {"parameter_match": True}, "parameter holds without ordered"),
        (OTHER | {"signature": "true"}, "must be true, false, 0 or 1"),
        (OTHER | {"signature": 2}, "must be true, false, 0 or 1"),
        (OTHER | {"signature": None}, "needs one of report_signature_match"),
        (OTHER | {"model": ""}, "needs model"),
        ([OTHER], "line 2: it is not a JSON object"),
    ],
)
def test_refused_lines(cli, tmp_path, second, words):
    path = write_lines(tmp_path / "cells.jsonl", [CELL, second])
    assert_refused(cli("evaluate", "--evaluations", path), 1, words)


LINE = json.dumps(CELL).encode()


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "no evaluations"),
        (b"\n \n", "no evaluations"),
        (b"\n\n" + LINE[:-1], "line 3"),
        (LINE[:-1] + b', "signature": false}', "a key is repeated"),
        (LINE + b"\x01 more", "JSON object"),
        (LINE.decode().encode("utf-16"), "JSON object"),
    ],
)
def test_refused_files(cli, tmp_path, data, words):
    (tmp_path / "cells.jsonl").write_bytes(data)
    assert_refused(cli("evaluate", "--evaluations", "cells.jsonl"), 1, words)


def test_a_file_as_people_save_it(tmp_path):
    path = tmp_path / "my [cells]*.jsonl"
    data = AUDIT.read_bytes().replace(b"\n", b" \r\n\r\n", 5).replace(b": ", b":\t")
    path.write_bytes(b"\xef\xbb\xbf" + data + b"\n  \n")
    assert ledger.evaluate(path).summary == ledger.evaluate(AUDIT).summary


def test_a_models_name_stays_text(tmp_path):
    result = ledger.evaluate(write_lines(tmp_path / "c.jsonl", [CELL | {"model": "=1|'\x1b[2J"}]))
    assert ",'=1" in result.to_csv()
    assert "\x1b" not in str(result) + result.to_markdown()


def test_a_mutated_file_is_refused_or_counted_as_python_reads_it(tmp_path):
    path = write_lines(tmp_path / "cells.jsonl", [CELL, OTHER | {"signature": 0}])
    for mutant in mutants(path.read_bytes(), 3, 25):
        path.write_bytes(mutant)
        try:
            summary = ledger.evaluate(path).summary
        except LedgerError:
            continue
        lines = [json.loads(line) for line in mutant.splitlines() if line.strip()]
        assert summary["signature_count"] == sum(line["signature"] for line in lines)


def test_the_cells_of_pqid_bench(reference_data, tmp_path):
    audit = programs.file(reference_data / "pqid/derived", "*.gz")
    (tmp_path / "cells.jsonl").write_bytes(gzip.decompress(audit.read_bytes()))
    summary = ledger.evaluate(tmp_path / "cells.jsonl").summary
    assert counts(summary) == [2950, 2944, 1703, 1576, 1545]
