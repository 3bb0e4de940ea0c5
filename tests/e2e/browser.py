"""Headless Chromium, driven over plain WebDriver."""

import base64
import json
import os
import shutil

from harness import MissingProgram, Process, free_port, wait_for
from harness.web import Endpoint

# WebDriver's codes for keys.
TAB, ENTER, ALT, END = "\ue004", "\ue007", "\ue00a", "\ue010"
LEFT, RIGHT, DOWN = "\ue012", "\ue014", "\ue015"

# Whether the element's top and bottom edges are on the screen, with nothing over them.
_IS_IN_VIEW = """((element) => {
  const {left, top, bottom} = element.getBoundingClientRect();
  const isAt = (y) => element.contains(document.elementFromPoint(left + 3, y));
  return isAt(top + 3) && isAt(bottom - 3);
})(document.querySelector(arguments[0]))"""


class Browser:
    """Runs inside a `with` block. Elements are named by CSS selectors.

    `folder` is its home. It takes any server's certificate.
    """

    def __init__(self, folder):
        driver = shutil.which("chromedriver")
        if not driver:
            raise MissingProgram("chromedriver is not installed; hack/test installs it")
        port = free_port()
        self._folder = folder
        home = {"HOME": str(folder)}
        self._driver = Process([driver, f"--port={port}"], folder / "chromedriver.log", home)
        self._endpoint = Endpoint(f"http://127.0.0.1:{port}")
        self._session = ""

    def __enter__(self):
        flags = [
            "--headless=new",
            # Chromium does not start as root with its sandbox.
            *(["--no-sandbox"] if os.geteuid() == 0 else []),
            "--disable-dev-shm-usage",
            "--disable-gpu",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--no-first-run",
            "--no-proxy-server",
            # Stands in for a hostile DNS server, and keeps the browser off the network.
            "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--window-size=1440,1000",
            f"--user-data-dir={self._folder / 'profile'}",
        ]
        # It would otherwise ask which client certificate to show.
        automatic = {"https://127.0.0.1:*,*": {"setting": {"filters": [{}]}}}
        settings = {"content_settings": {"exceptions": {"auto_select_certificate": automatic}}}
        wanted = {
            "acceptInsecureCerts": True,
            "goog:chromeOptions": {"args": flags, "prefs": {"profile": settings}},
            "goog:loggingPrefs": {"browser": "ALL"},
        }
        self._driver.start()
        self._driver.wait_until(lambda: self._command("GET", "/status")["ready"], "it is ready")
        session = self._command("POST", "/session", {"capabilities": {"alwaysMatch": wanted}})
        self._session = f"/session/{session['sessionId']}"
        return self

    def __exit__(self, *_):
        try:
            self._command("DELETE", "")
        finally:
            self._driver.kill()

    def _command(self, method, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        status, reply = self._endpoint.request(method, self._session + path, data)
        if status != 200:
            raise RuntimeError(f"{method} {path}: {reply.decode()[:500]}")
        return json.loads(reply)["value"]

    def _element(self, selector):
        found = self._command("POST", "/element", {"using": "css selector", "value": selector})
        return f"/element/{next(iter(found.values()))}"

    def open(self, url):
        self._command("POST", "/url", {"url": url})

    def go(self, where):
        """Presses the browser's own "back", "forward" or "refresh"."""
        self._command("POST", f"/{where}", {})

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        command = {"cmd": "Emulation.setDeviceMetricsOverride", "params": size}
        self._command("POST", "/goog/cdp/execute", command)

    def is_in_view(self, selector):
        return self.evaluate(_IS_IN_VIEW, selector)

    def evaluate(self, expression, *arguments):
        """Returns the value of a JavaScript expression. A promise is awaited."""
        script = {"script": f"return {expression}", "args": arguments}
        return self._command("POST", "/execute/sync", script)

    def texts(self, selector):
        found = "[...document.querySelectorAll(arguments[0])]"
        return self.evaluate(f"{found}.map((element) => element.textContent)", selector)

    def text(self, selector):
        return "".join(self.texts(selector))

    def wait_text(self, selector, part):
        wait_for(lambda: part in self.text(selector), f"{selector} to show {part!r}")

    def wait_idle(self):
        wait_for(lambda: self.texts("main[aria-busy=false]"), "the page to have its answer")

    def rows(self, selector):
        """The texts of a table's cells, less its headings."""
        rows = "[...document.querySelectorAll(`${arguments[0]} tr:has(td)`)]"
        return self.evaluate(f"{rows}.map((r) => [...r.cells].map((c) => c.textContent))", selector)

    def paste(self, manifest):
        """Has the page explain this text."""
        self.evaluate("document.getElementById('manifest').value = arguments[0]", manifest)
        self.click("#explain")
        self.wait_idle()

    def click(self, selector):
        self._command("POST", f"{self._element(selector)}/click", {})

    def type(self, selector, keys):
        self._command("POST", f"{self._element(selector)}/value", {"text": keys})

    def press(self, keys, holding=None):
        """Types into whatever has the focus."""
        steps = [{"type": move, "value": key} for key in keys for move in ("keyDown", "keyUp")]
        if holding:
            steps = [{"type": "keyDown", "value": holding}, *steps]
            steps.append({"type": "keyUp", "value": holding})
        self._command(
            "POST", "/actions", {"actions": [{"type": "key", "id": "k", "actions": steps}]}
        )

    def console(self):
        """The messages logged since the last call."""
        return [entry["message"] for entry in self._command("POST", "/se/log", {"type": "browser"})]

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self._command("GET", "/screenshot")))
