"""Opening a report in Chromium."""

import os
import shutil


def launch(playwright):
    """The browser in RESCCA_CHROMIUM, or chromium on PATH, or else Playwright's own."""
    found = os.environ.get("RESCCA_CHROMIUM") or shutil.which("chromium")
    return playwright.chromium.launch(executable_path=found)
