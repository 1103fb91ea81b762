"""What the tests of the report read from a page in Chromium."""

MARKUP = "</script><img src=x onerror=alert(1)><a href='#planted'>&amp;%{x}</a>"


def column(page, table, title):
    titles = page.locator(f"{table} th").all_text_contents()
    return page.locator(f"{table} td:nth-child({titles.index(title) + 1})").all_inner_texts()


def plotted(page, chart):
    return page.evaluate(f"document.getElementById('{chart}').data")
