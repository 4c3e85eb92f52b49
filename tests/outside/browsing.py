"""`loop ui` in headless Chromium."""

import shutil
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright


@contextmanager
def dashboard(bot, *args):
    with subprocess.Popen(
        [bot.executable, "ui", "--port", "0", *args], cwd=bot.workdir, env=bot.env, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


@contextmanager
def browser_page():
    """Far from UTC, so that a local time shows as one."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, hosts, errors = browser.new_page(timezone_id="Asia/Kolkata", locale="en-GB"), set(), []
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        browser.close()
    assert (hosts, errors) == ({"127.0.0.1"}, [])
