"""`fspc view` in a real, headless Chromium."""

import re
import signal
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from playwright.sync_api import TimeoutError as BrowserTimeoutError
from playwright.sync_api import expect, sync_playwright

from fspc_ros.fewshot.bank import Bank

MARKUP = '<img src=x onerror="document.title=1">**a** [b](c) {1+1}'
PATIENCE = 120_000  # milliseconds

expect.set_options(timeout=PATIENCE)


def crates():
    """Three like crates on a floor, the middle one at the centre of the scene."""
    rng = np.random.default_rng(0)
    floor = rng.uniform((-2, -2, 0), (2, 2, 0), (60_000, 3))
    crate = rng.uniform(-1, 1, (8000, 3))
    crate = 0.25 * crate / np.abs(crate).max(axis=1, keepdims=True) + (0, 0, 0.25)
    parts = [floor, *(np.add(crate, (0, y, 0)) for y in (-1.2, 0, 1.2))]
    return np.add(np.concatenate(parts), (4, 0, -1))


@pytest.fixture
def url(tmp_path):
    np.save(tmp_path / "crates.npy", crates())
    command = [sys.executable, "-m", "fspc_ros.cli", "view", "crates.npy", "--up", "0", "0", "1"]
    with subprocess.Popen(
        [*command, "--bank", "bank.db", "--port", "0"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
            process.send_signal(signal.SIGINT)
            assert process.wait() == 0
        finally:
            process.kill()


@pytest.fixture
def page(chromium):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--enable-unsafe-swiftshader"]
        )
        page = browser.new_page(viewport={"width": 900, "height": 700})
        page.set_default_timeout(PATIENCE)
        yield page
        browser.close()


def test_click_name_rename_remove_and_undo(page, url, tmp_path):
    def press(name, role="button"):
        """By keyboard and not by position, as the panel's layout shifts."""
        page.get_by_role(role, name=name, exact=True).press("Enter")

    def enter(field, text):
        entry = page.locator("form", has=page.get_by_text(field, exact=True)).locator("input")
        entry.fill(text[:-3])
        page.keyboard.type(text[-3:] + "\n")  # faster than the page sends

    bank, status = Bank(tmp_path / "bank.db"), page.locator("div[role=status]")
    page.goto(url)
    expect(page.locator(".queue .thumbnail")).to_have_count(3)
    enter("Name", "crate")
    expect(status).to_have_text("Click an object first")

    # The page does not say when it has drawn the scene, and a click before that selects nothing.
    canvas, selection = page.locator("canvas").first, page.get_by_text("Object #")
    while not selection.is_visible():
        canvas.click(force=True)
        with suppress(BrowserTimeoutError):
            selection.wait_for(timeout=2000)
    enter("Name", MARKUP)
    expect(status).to_contain_text(f"Taught '{MARKUP}'")
    expect(status).to_contain_text("The map has 3 of them")
    expect(page.locator(".queue")).to_contain_text(MARKUP)
    assert bank.counts() == {MARKUP: 1}

    press("Embedding", "tab")
    expect(page.locator(".embedding circle[fill=none]")).to_have_count(1)
    press("Bank", "tab")
    expect(page.locator(".exemplars")).to_contain_text(MARKUP)
    expect(page.locator(".exemplars .thumbnail")).to_have_count(1)
    assert page.locator("img[src=x]").count() == 0

    enter("New name", "crate")
    expect(page.locator(".exemplars")).to_contain_text("crate")
    press("Remove")
    expect(page.locator(".exemplars")).to_have_count(0)
    assert bank.counts() == {}
    press("Undo")
    expect(page.locator(".exemplars")).to_contain_text("crate")
    assert bank.counts() == {"crate": 1}
    expect(page.locator(".history")).to_contain_text("next to redo: removing 'crate'")
    press("Redo")
    expect(page.locator(".exemplars")).to_have_count(0)
    assert bank.counts() == {}
