"""Random histories of adds, commands, edits, retractions and re-runs, held against a model.

The model knows files only as texts, and asks for each: is it a premise, and who else made it?
"""

import contextlib
import random
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from support.pipelines import needs_bubblewrap

import ledger
from ledger.disk import documents

ORDER = ["unsound", "unchecked", "recorded", "replayed", "premise"]
STEPS = {"a": ["raw1"], "b": ["a", "raw2"], "c": ["b"], "d": ["raw2"]}
"""Each step's output, and the files that it reads."""
FILES = ["raw1", "raw2", *STEPS]


@dataclass
class Event:
    index: int
    name: str
    text: str
    inputs: list[str] | None = None
    """The texts that a command read. An `add` has none."""
    is_random: bool = False
    is_edit: bool = False
    is_live: bool = True


@dataclass
class History:
    chance: random.Random
    events: list[Event] = field(default_factory=list)

    def makers(self, text):
        return [event for event in self.events if event.text == text and event.is_live]

    def is_retracted(self, text):
        return not self.makers(text) and any(event.text == text for event in self.events)

    def standing(self, text, ceiling):
        found = ["unsound"]
        commands = [event for event in self.makers(text) if event.inputs]
        for event in commands or self.makers(text):
            if event.inputs:
                own = "recorded" if event.is_random else ceiling
                below = [self.standing(read, ceiling) for read in event.inputs]
                found.append(min(own, *below, key=ORDER.index))
            else:
                found.append("recorded" if event.is_edit else "premise")
        return max(found, key=ORDER.index)

    def note(self, event):
        if not any(old.index == event.index for old in self.events):
            self.events.append(event)

    def add(self, name, **options):
        text = Path(name).read_text()
        ran = [event for event in self.events if event.name == name and event.inputs]
        is_edit = bool(ran) and all(event.text != text for event in ran)
        self.note(Event(ledger.add(name, **options).facts["index"], name, text, is_edit=is_edit))

    def write(self, name):
        """This is new data for a raw file, and an edit by hand for any other."""
        Path(name).write_text(f"x\n{self.chance.randrange(10**9)}\n")
        self.add(name)

    def run(self, name):
        read, is_random = STEPS[name], self.chance.random() < 0.15
        texts = [Path(file).read_text() for file in read]
        noise = "date +%s%N;" if is_random else ""
        mixed = f"({noise} echo {name}; cat {' '.join(read)}) | cksum | cut -d' ' -f1"
        script = f"(echo x; {mixed}) > {name}"
        options = {"inputs": read, "outputs": [name], "not_compared": [name] * is_random}
        if any(map(self.is_retracted, texts)):
            with pytest.raises(ledger.LedgerError, match="retracted"):
                ledger.record_command(["sh", "-c", script], **options)
            return
        index = ledger.record_command(["sh", "-c", script], **options).facts["index"]
        self.note(Event(index, name, Path(name).read_text(), texts, is_random))

    def retract(self, name):
        text = Path(name).read_text()
        if makers := self.makers(text):
            ledger.retract(documents.sha256(text.encode()), reason="in doubt")
            for event in makers:
                event.is_live = False

    def add_again(self, name):
        if self.is_retracted(Path(name).read_text()):
            with pytest.raises(ledger.LedgerError, match="retracted"):
                self.add(name)
            self.add(name, reinstate="it was right")
        else:
            self.add(name)

    def act(self):
        actions = [self.write, self.retract, self.add_again, self.run]
        [action] = self.chance.choices(actions, [2, 1, 2, 4])
        action(self.chance.choice(list(STEPS) if action == self.run else FILES))


def freeze(out):
    """Freeze one number from each file as it now is, and give the texts."""
    table = '[[table]]\nname = "{0}"\nfile = "{0}"\nformat = "csv"\ncolumns = {{ x = "BIGINT" }}\n'
    number = '[[number]]\nname = "{0}"\nsql = "select x from {0}"\n'
    Path("paper.toml").write_text("".join((table + number).format(name) for name in FILES))
    ledger.freeze("paper.toml", out=out, allow_stale="a random history")
    return {name: Path(name).read_text() for name in FILES}


@pytest.mark.parametrize(
    "seed",
    [0, *(pytest.param(seed, marks=[pytest.mark.slow, needs_bubblewrap]) for seed in range(1, 7))],
)
def test_each_number_stands_as_the_model_says(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    history = History(random.Random(seed))
    for name in FILES:
        history.run(name) if name in STEPS else history.write(name)
    frozen = freeze("first")
    for turn in range(3):
        for _ in range(3):
            history.act()
        with contextlib.suppress(ledger.LedgerError):  # It refuses what rests on a retraction.
            frozen = freeze(f"turn{turn}")
        for _ in range(history.chance.randrange(3)):
            history.act()
        for mode, ceiling in [(None, "recorded"), ("strict", "replayed")][: 1 + bool(seed)]:
            report = ledger.reproduce(".ledger", mode=mode, acknowledge_code_execution=True)
            expected = {
                name: history.standing(text, ceiling).replace("premise", "recorded")
                for name, text in frozen.items()
            }
            assert {n["name"]: n["standing"] for n in report.numbers} == expected, history.events
            if not mode:
                shown = {n: ledger.show(documents.sha256(t.encode())) for n, t in frozen.items()}
                assert {name: each.facts["standing"] for name, each in shown.items()} == expected
            assert "unsound" not in expected.values() or not report.valid
