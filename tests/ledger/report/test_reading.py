"""What a reader does with the page: shares a view, saves things, uses a keyboard or a phone."""

import csv
import io
import shutil
import struct
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.ledgers import flip
from support.manual import ROOT
from support.report import MARKUP, column

import ledger


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    """The page of the shipped suite, whose 156 entries are not checked, to save time."""
    path = tmp_path_factory.mktemp("suite") / "report.html"
    ledger.dashboard(
        ROOT / "tests/fixtures/vqe-suite-1.0.0", output=path, level="integrity", jobs=1
    )
    return path


def saved(page, button):
    with page.expect_download() as download:
        page.click(button)
    return Path(download.value.path()).read_bytes()


def saved_rows(page, button):
    return list(csv.DictReader(io.StringIO(saved(page, button).decode("utf-8-sig"))))


def state(page):
    parts = ("#vqe output", "#boards [aria-pressed=true]", "#leaderboard", "#entry", "#numbers")
    return [page.inner_text(part) for part in parts] + [page.input_value("#front-problem")]


def ticks(page, chart, axis):
    return page.locator(f"#{chart} .{axis}tick text").all_text_contents()


@pytest.mark.slow
def test_the_address_gives_the_same_view(visit, entries):
    page = visit(entries[0])
    first = state(page)
    page.select_option("#vqe [name=molecule]", "wide")
    page.fill("#vqe [name=search]", "UCCSD ")
    page.click("#boards [name=cost]")
    page.click("#leaderboard th >> text=Mapping")
    page.click("#leaderboard th >> text=Mapping")
    page.click("#leaderboard tbody tr >> nth=1")
    page.select_option("#front-problem", index=0)
    page.click("summary:has-text('SQL and lineage')")
    page.wait_for_url("**number.planted=open*")
    page.click("nav >> text=VQE")
    chosen, view = state(page), "#" + page.url.partition("#")[2]
    assert entries[1][3].id in chosen[3]
    assert all(now != before for now, before in zip(chosen[:-1], first[:-1], strict=True))

    page.reload()
    assert state(page) == chosen
    other = visit(entries[0], view="#vqe&vqe.molecule=gone&vqe.entry=gone&leaderboard.sort=%")
    assert state(other) == first
    other.evaluate("view => { location.hash = view }", view)
    other.wait_for_selector("#boards [name=cost][aria-pressed=true]")
    assert state(other) == chosen


def test_rows_charts_and_queries_are_saved(visit, entries):
    page, chains = visit(entries[0], view="#vqe&vqe.molecule=wide"), entries[1]
    rows = saved_rows(page, "#leaderboard [name=csv]")
    assert {row["Entry"]: float(row["Energy (Ha)"]) for row in rows} == {
        chain.id: chain.entry.energy_ha for chain in chains[2:4]
    }
    assert {row["Mapping"] for row in rows} == {"Jordan–Wigner", "Parity"}

    page.emulate_media(color_scheme="dark")
    svg = saved(page, "#cost + .tools [name=svg]")
    picture = ElementTree.fromstring(svg)
    texts = ["".join(text.itertext()) for text in picture.findall(".//{*}text")]
    for expected in ("UCCSD", "chemical accuracy, 1.6 mHa", "Gap (mHa)", "Molecule: wide"):
        assert expected in texts
    assert MARKUP in " ".join(texts) and "(verification failed)" in " ".join(texts)
    assert svg.count(b'<path class="point') == 2
    assert not picture.findall(".//{*}a") and b"var(" not in svg
    assert b"rgb(0, 114, 178)" in svg, "a saved chart has the light colours"
    png = saved(page, "#cost + .tools [name=png]")
    assert struct.unpack(">II", png[16:24]) == (2400, 3 * int(picture.get("height")))

    table = "[id='number.cells']"
    page.focus(f"{table} summary")
    page.keyboard.press("Enter")
    query = page.inner_text(f"{table} pre")
    [again] = ledger.query(query, release_dir=entries[0].with_name("release")).rows()
    assert "5 records of vqe/entry" in page.inner_text(f"{table} .lineage")
    [row] = saved_rows(page, f"{table} [name=csv]")
    assert row == {"formula": "'=1+1", "lowest": repr(again["lowest"]), "quoted": 'a,  "b"'}
    assert again["quoted"] == 'a,  "b"'
    cells = page.evaluate("""toCsv([["=A1", " -x", -1.5, 'a"b', "c\\nd", null]])""")
    assert cells == '\'=A1,\' -x,-1.5,"a""b","c\nd",\n'


def test_an_entry_shows_its_checks_and_what_failed(visit, entries):
    page, chains = visit(entries[0]), entries[1]
    page.click("#entry summary")
    assert "The gate counts follow from the circuit" in page.inner_text("#entry")
    assert "chemically accurate" in page.inner_text("#entry")
    [shown] = [chain for chain in chains if chain.id in page.inner_text("#entry")]
    facts = page.locator("#entry dt, #entry dd").all_inner_texts()
    facts = dict(zip(facts[::2], facts[1::2], strict=True))
    resources = shown.entry.resources
    assert facts["Two-qubit gates"] == str(resources.two_qubit_gates)
    assert facts["Depth"] == str(resources.depth)

    page.select_option("#vqe [name=check]", "failed")
    panel = page.inner_text("#entry")
    assert chains[4].id in panel and "gate-counts failed" in panel
    assert "certified" not in page.inner_text("#entry .lineage") and "accurate" not in panel
    assert page.inner_text("#entry li.failed code.fault").startswith("entry.json")
    assert column(page, "#leaderboard", "Chemical accuracy") == ["–"]


@pytest.mark.slow
def test_a_damaged_file_is_marked_in_the_lineage(visit, entries, tmp_path):
    release = Path(shutil.copytree(entries[0].with_name("release"), tmp_path / "release"))
    chain = entries[1][2]
    query = f"select circuit_sha256 as digest from entries where id = '{chain.id}'"
    [row] = ledger.query(query, release_dir=release).rows()
    flip(next(release.rglob(row["digest"])))
    ledger.dashboard(release, output=tmp_path / "a.html", jobs=1)
    page = visit(tmp_path / "a.html", view=f"#vqe&vqe.entry={chain.id}")
    marked = page.inner_text("#entry code.fault >> nth=0")
    assert f"circuit.json {row['digest'][:12]} is named in a fault" in marked
    assert "files failed" in page.inner_text("#entry .checks")
    assert "certified" not in page.inner_text("#entry .lineage")


@pytest.mark.slow
def test_search_and_the_filter_for_accuracy_agree_with_the_tables(visit, suite):
    page = visit(suite)

    def assert_shows(condition):
        query = f"select count(*) as n from entries where {condition}"
        [row] = ledger.query(query, release_dir=ROOT / "tests/fixtures/vqe-suite-1.0.0").rows()
        assert page.inner_text("#vqe output") == f"{row['n']} of 156 entries"

    for words, condition in {
        "parity": "mapping = 'parity'",
        "Jordan": "mapping = 'jordan_wigner'",
        "bravyi-kitaev  hardware": "mapping = 'bravyi_kitaev' and ansatz = 'hea'",
        "N2 ADAPT": "molecule = 'N2' and ansatz = 'adapt'",
        "C4": "molecule like 'C4%'",
        "H₂CO": "molecule = 'H2CO'",
        "bf0ffe36": "id like '%bf0ffe36%'",
        "unobtainium": "false",
    }.items():
        page.fill("#vqe [name=search]", words)
        assert_shows(condition)
    assert page.inner_text("#entry") == "No entry matches the filters."

    page.click("#vqe [name=clear]")
    assert "yes" not in column(page, "#leaderboard", "Chemical accuracy"), "nothing was checked"
    page.select_option("#vqe [name=chemical-accuracy]", "no")
    assert_shows("not chemical_accuracy")


@pytest.mark.slow
def test_focus_stays_and_the_page_does_not_jump(visit, suite):
    page = visit(suite)
    page.focus("#leaderboard .more")
    page.keyboard.press("Enter")
    assert page.inner_text(":focus") == "Show fewer"
    assert page.locator("#leaderboard tbody tr").count() == 153
    page.keyboard.press("Shift+Tab")
    for key in ("ArrowDown", "ArrowDown"):
        page.keyboard.press(key)
    top, row = page.evaluate("scrollY"), page.inner_text(":focus")
    page.keyboard.press("Enter")
    assert page.inner_text(":focus") == page.inner_text("tr[aria-current=true]") == row
    page.click("#leaderboard tbody tr >> nth=5")
    assert abs(page.evaluate("scrollY") - top) < 100
    page.click("#choice a")
    assert page.get_attribute(":focus", "id") == "chosen"


@pytest.mark.slow
def test_a_phone_shows_the_column_that_decides_each_board(visit, suite):
    page = visit(suite, width=360)
    for board, title in {
        "accuracy": "Gap (mHa)",
        "cost": "Two-qubit gates",
        "balanced": "Mean place",
        "research": "Gap (mHa)",
    }.items():
        page.click(f"#boards [name={board}]")
        cell = page.locator("#leaderboard th", has_text=title).bounding_box()
        frame = page.locator("#leaderboard").bounding_box()
        assert cell["x"] + cell["width"] <= frame["x"] + frame["width"] <= 360


@pytest.mark.slow
def test_axes_stay_readable_for_each_molecule_and_in_the_dark(visit, suite):
    page = visit(suite, width=360)
    for molecule in page.locator("#vqe [name=molecule] option").all_text_contents():
        page.select_option("#vqe [name=molecule]", label=molecule)
        for chart, axes in {"gaps": "x", "cost": "xy", "front": "xy", "convergence": "xy"}.items():
            assert min(len(ticks(page, chart, axis)) for axis in axes) >= 3, (molecule, chart)
    page.emulate_media(color_scheme="dark")
    page.wait_for_selector("#cost .xtick text[style*='rgb(208, 215, 224)']")
