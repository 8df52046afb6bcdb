"""Opens a page in headless Chromium, and asks what it shows."""

import html
import json
import re
import shutil
import subprocess

import pytest

# This goes before the page's own scripts, so that it hears of their errors.
LISTENER = """<script>
const problems = [];
addEventListener("error", (event) => problems.push(event.message ?? "a load failed"), true);
addEventListener("securitypolicyviolation", (event) => problems.push(event.blockedURI));
addEventListener("load", () => setTimeout(() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  let answer;
  try { answer = (() => { QUESTION })(); } catch (error) { problems.push(error.stack); }
  document.documentElement.textContent = JSON.stringify({ problems, answer });
}));
</script>"""


def ask(page, question, width=1440):
    """What the JavaScript statements return, in which `all(selector)` lists elements."""
    browser = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    if not browser:
        pytest.skip("no Chromium; on Debian, scripts/system-packages --browser installs it")
    asked = page.with_name("asked.html")
    listener = LISTENER.replace("QUESTION", question)
    asked.write_text(page.read_text().replace("<title>", listener + "<title>", 1))
    flags = [
        "--headless",
        # Its sandbox cannot start in a container, or as root.
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
        f"--user-data-dir={page.parent / 'profile'}",
        f"--window-size={width},900",
        "--virtual-time-budget=1000",
        "--dump-dom",
    ]
    result = subprocess.run([browser, *flags, asked.as_uri()], capture_output=True, text=True)
    found = re.search(r"<html[^>]*>(\{.*\})</html>", result.stdout, re.DOTALL)
    assert found, result.stderr
    reply = json.loads(html.unescape(found[1]))
    assert reply["problems"] == []
    return reply["answer"]
