"""Chromium and Firefox behind one interface, with real pointers, at two device pixels to one."""

import os
import shutil
import subprocess
import time
from unittest.mock import patch

from marionette_driver.marionette import Marionette

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")


class Driver:
    def until(self, script, selector="body"):
        deadline = time.monotonic() + 30
        while not (found := self.run(script, selector)):
            assert time.monotonic() < deadline, script
            time.sleep(0.05)
        return found

    def open(self, path, address=""):
        self.go("about:blank")
        self.go(path.as_uri() + address)
        self.until("(body) => body.matches('.ready')")

    def text(self, selector):
        return self.run("(node) => (node?.hidden ? '' : node?.textContent)", selector)

    def corner(self, selector):
        """Where a node starts in the window, once it is in view."""
        self.run("(node) => node.scrollIntoView({block: 'center'})", selector)
        return self.run("(node) => node.getBoundingClientRect().toJSON()", selector)

    def press(self, selector):
        box = self.corner(selector)
        self.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def saved(self, place, kind):
        """The file that a view's button saves."""
        for old in self.downloads.iterdir():
            old.unlink()
        self.press(f"{place} [data-key={kind}]")
        for _ in range(600):
            self.run("() => 0", "body")
            found = list(self.downloads.iterdir())
            if [own.suffix for own in found] == [f".{kind.lower()}"] and found[0].stat().st_size:
                return found[0]
            time.sleep(0.05)
        raise AssertionError(f"nothing was saved from {place}")


class Chromium(Driver):
    def __init__(self, browser, folder):
        self.page = browser.new_page(viewport={"width": 1300, "height": 800}, device_scale_factor=2)
        self.go, self.close, self.downloads = self.page.goto, self.page.close, folder
        self.move, self.click = self.page.mouse.move, self.page.mouse.click
        self.page.on("download", lambda file: file.save_as(folder / file.suggested_filename))

    def run(self, script, selector, *values):
        text = f"([selector, ...rest]) => ({script})(document.querySelector(selector), ...rest)"
        return self.page.evaluate(text, [selector, *values])

    def type(self, selector, text):
        self.page.locator(selector).press_sequentially(text)


class Firefox(Driver):
    def __init__(self, folder, log):
        downloads = {"folderList": 2, "dir": str(folder), "alwaysOpenPanel": False}
        prefs = {f"browser.download.{key}": value for key, value in downloads.items()}
        prefs |= {"layout.css.devPixelsPerPx": "2", "webgl.force-enabled": True}
        # Firefox has WebGL only on a screen.
        self.screen, shown = None, {}
        if shutil.which("Xvfb"):
            command = [
                "Xvfb",
                "-displayfd",
                "1",
                "-nolisten",
                "tcp",
                "-screen",
                "0",
                "2600x1800x24",
            ]
            self.screen = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
            shown = {"DISPLAY": f":{self.screen.stdout.readline().strip()}"}
        with patch.dict(os.environ, shown):
            self.browser = Marionette(
                bin=FIREFOX, headless=not shown, prefs=prefs, gecko_log=str(log)
            )
        self.browser.start_session()
        self.browser.set_window_rect(width=1300, height=900)
        self.go, self.downloads = self.browser.navigate, folder

    def close(self):
        self.browser.cleanup()
        if self.screen:
            self.screen.terminate()
            self.screen.communicate()

    def run(self, script, selector, *values):
        text = (
            f"return ({script})(document.querySelector(arguments[0]), ...[...arguments].slice(1))"
        )
        return self.browser.execute_script(text, [selector, *values], sandbox=None)

    def _moved(self, x, y):
        return self.browser.actions.sequence("pointer", "mouse").pointer_move(x, y, duration=0)

    def move(self, x, y):
        self._moved(x, y).perform()

    def click(self, x, y):
        self._moved(x, y).click().perform()

    def type(self, selector, text):
        self.browser.find_element("css selector", selector).send_keys(text)
