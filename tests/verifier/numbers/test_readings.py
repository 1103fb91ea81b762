from pathlib import Path

import ledger
from ledger.release import numbers
from ledger.sql import tabular

FILES = {
    "plain.csv": "site,mass\na,10\nb,20\n",
    "dittos.tsv": 'soil\tmass\nclay\t10\n"\t20\n"\t40\nsand\t80\n',
    "average.csv": "site,mass\na,10\nAverage,10\n",
}


def test_a_number_from_the_old_reader_reproduces_or_is_explained(cli, monkeypatch):
    suite = ""
    for name, content in FILES.items():
        Path(name).write_text(content)
        table = Path(name).stem
        suite += f'[[table]]\nname = "{table}"\nfile = "{name}"\ncolumns = {{ mass = "DOUBLE" }}\n'
        suite += f'[[number]]\nname = "{table}"\nsql = "select sum(mass) from {table}"\n'
    Path("paper.toml").write_text(suite)
    ledger.add(*FILES)
    with monkeypatch.context() as patch:
        compute = numbers.compute
        patch.setattr(tabular, "READER", 1)
        patch.setattr(numbers, "compute", lambda *a, **k: compute(*a, **k, as_first_read=True))
        ledger.freeze("paper.toml", out="release")
    report = ledger.reproduce("release")
    found = {check.subject: check for check in report.checks if check.check == "number"}
    assert [found[name].status for name in ("plain", "dittos", "average")] == [
        "ok",
        "failed",
        "warning",
    ]
    assert (
        "frozen as 130.0, but the old reading of table dittos was wrong" in found["dittos"].detail
    )
    assert [number["recomputed"] for number in report.numbers] == [30, 150, 20]
