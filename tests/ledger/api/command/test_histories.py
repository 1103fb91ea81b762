"""Random histories of edits and partial runs, held against the value from scratch."""

import random
from pathlib import Path

import pytest
from support import pipelines
from support.pipelines import NUMBERS, step

import ledger

folder = pipelines.folder

# The values are few and small, so that files often have equal bytes, and edits are often undone.
STEPS = {
    "left": ("echo $(($(cat a) % 2)) > left", "a"),
    "right": ("echo $(($(cat a) * $(cat b))) > right", "a b"),
    "res.csv": ("(echo v; cat left right) > res.csv", "left right"),
}


def total():
    a, b = (int(Path(name).read_text()) for name in "ab")
    return a % 2 + a * b


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_no_history_lets_a_stale_number_be_frozen_or_a_sound_one_be_doubted(folder, seed):
    chance = random.Random(seed)
    listed = [step(name, script, inputs, name) for name, (script, inputs) in STEPS.items()]
    Path("paper.toml").write_text("".join(listed) + NUMBERS)
    for name in "ab":
        Path(name).write_text("1\n")
    ledger.run_steps("paper.toml")
    for turn in range(12):
        for _ in range(chance.randint(1, 2)):
            Path(chance.choice("ab")).write_text(f"{chance.randrange(3)}\n")
        for name in chance.sample(list(STEPS), chance.randrange(4)):
            script, inputs = STEPS[name]
            ledger.record_command(["sh", "-ec", script], inputs=inputs.split(), outputs=[name])
        if chance.random() < 0.3:
            assert ledger.run_steps("paper.toml").up_to_date
        if not ledger.status().up_to_date:
            with pytest.raises(ledger.LedgerError, match="total is stale"):
                ledger.freeze("paper.toml", out=f"v{turn}")
            continue
        facts = ledger.freeze("paper.toml", out=f"v{turn}").facts
        assert (facts["numbers"][0]["value"], facts["warnings"]) == (total(), [])
        report = ledger.verify(f"v{turn}", full=True, jobs=1)
        assert (report.passed, report.warnings) == (True, []), str(report)
        assert report.tally()["command"] == {"ok": 3}
