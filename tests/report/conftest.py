import json
import os
import re
import shutil
import subprocess
from html import unescape

import pytest

FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--window-size=1200,900",
    "--dump-dom",
]  # fmt: skip


@pytest.fixture
def browser(tmp_path):
    """Load a page in headless Chromium, and return the value of a JavaScript function's body."""
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if program is None:
        pytest.skip("Chromium is not installed")

    def evaluate(page, body):
        # The probe goes before the page's own policy, which forbids every later script.
        probe = f"""<script>
        const refused = [];
        addEventListener("securitypolicyviolation", event => refused.push(event.blockedURI));
        addEventListener("load", () => {{
            const answer = JSON.stringify((() => {{ {body} }})());
            document.body.textContent = "ANSWER" + answer + "ANSWER";
        }});
        </script>"""
        copy = tmp_path / "probed.html"
        html = page.read_text(encoding="utf-8")
        copy.write_text(html.replace('"utf-8">', '"utf-8">' + probe, 1), encoding="utf-8")
        flags = [*FLAGS, f"--user-data-dir={tmp_path / 'profile'}"]
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            flags.append("--no-sandbox")  # Chromium will not start as root otherwise
        shown = subprocess.run(
            [program, *flags, copy.as_uri()],
            capture_output=True, encoding="utf-8", timeout=300, check=True,
        ).stdout  # fmt: skip
        return json.loads(unescape(re.search("<body[^>]*>ANSWER(.*)ANSWER", shown)[1]))

    return evaluate
