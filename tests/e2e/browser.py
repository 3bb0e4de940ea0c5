"""Headless Chromium, driven over plain WebDriver."""

import base64
import json
import os
import shutil

from harness import MissingProgram, Process, free_port, wait_for
from harness.web import Endpoint

# WebDriver's codes for keys.
TAB, ENTER, END, RIGHT, DOWN = "\ue004", "\ue007", "\ue010", "\ue014", "\ue015"


class Browser:
    """Runs inside a `with` block. Elements are named by CSS selectors."""

    def __init__(self, folder):
        driver = shutil.which("chromedriver")
        if not driver:
            raise MissingProgram("chromedriver is not installed; hack/test installs it")
        port = free_port()
        self._folder = folder
        self._driver = Process([driver, f"--port={port}"], folder / "chromedriver.log")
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
        wanted = {"goog:chromeOptions": {"args": flags}, "goog:loggingPrefs": {"browser": "ALL"}}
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

    def click(self, selector):
        self._command("POST", f"{self._element(selector)}/click", {})

    def type(self, selector, keys):
        self._command("POST", f"{self._element(selector)}/value", {"text": keys})

    def press(self, keys):
        """Types into whatever has the focus."""
        steps = [{"type": move, "value": key} for key in keys for move in ("keyDown", "keyUp")]
        self._command(
            "POST", "/actions", {"actions": [{"type": "key", "id": "k", "actions": steps}]}
        )

    def console(self):
        """The messages logged since the last call."""
        return [entry["message"] for entry in self._command("POST", "/se/log", {"type": "browser"})]

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self._command("GET", "/screenshot")))
