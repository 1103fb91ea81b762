"""The page in a real Firefox, which Selenium drives through geckodriver."""

import shutil

import pytest
from support.report import MARKUP

pytestmark = pytest.mark.slow


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not (program and (driver := shutil.which("geckodriver"))):
        pytest.skip("Firefox and geckodriver are not both on PATH")
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    for name, value in {
        "browser.download.folderList": 2,
        "browser.download.dir": str(tmp_path),
        "browser.download.alwaysOpenPanel": False,
        "browser.download.viewableInternally.enabledTypes": "",
        "layout.css.prefers-color-scheme.content-override": 0,  # This is the dark scheme.
        "network.dns.disabled": True,  # Firefox itself would call home.
        "network.proxy.type": 0,
    }.items():
        options.set_preference(name, value)
    # With the driver's path given, Selenium does not try to download one.
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as started:
        started.set_window_size(1280, 1000)
        yield started


def test_a_reader_filters_chooses_reloads_and_saves(firefox, entries, tmp_path):
    from selenium.webdriver import Keys
    from selenium.webdriver.support.ui import Select, WebDriverWait

    def find(selector):
        return firefox.find_element("css selector", selector)

    def count(selector):
        return len(firefox.find_elements("css selector", selector))

    def saved(button, name):
        find(button).send_keys(Keys.ENTER)
        path = tmp_path / name
        WebDriverWait(firefox, 60).until(
            lambda _: path.exists() and path.stat().st_size and not list(tmp_path.glob("*.part"))
        )
        return path.read_bytes()

    firefox.get(entries[0].as_uri())
    assert (find("h1").text, count("#gaps .point"), count("img")) == (MARKUP, 4, 0)
    assert find("#cost .xtick text").value_of_css_property("fill") == "rgb(208, 215, 224)"

    Select(find("#vqe [name=molecule]")).select_by_visible_text("wide")
    find("#leaderboard tbody tr").send_keys(Keys.ARROW_DOWN)
    row = firefox.switch_to.active_element
    row.send_keys(Keys.ENTER)
    assert firefox.switch_to.active_element == row == find("#leaderboard tbody tr:nth-child(2)")
    panel = find("#entry").text
    firefox.refresh()
    assert (find("#vqe output").text, find("#entry").text) == ("2 of 5 entries", panel)
    assert find("tr[aria-current=true]") == find("#leaderboard tbody tr:nth-child(2)")

    assert entries[1][3].id.encode() in saved("#leaderboard [name=csv]", "leaderboard-accuracy.csv")
    assert saved("#gaps + .tools [name=png]", "gaps-by-molecule.png").startswith(b"\x89PNG")
    assert b">UCCSD</text>" in saved("#gaps + .tools [name=svg]", "gaps-by-molecule.svg")
    find("#vqe [name=search]").send_keys("jordan")
    assert count("#gaps .point") == 1
