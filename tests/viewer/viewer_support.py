"""A client of the viewer's server, and the ways in which tests work its page."""

import http.client
import json
import shlex
import time
from urllib.parse import urlsplit

import numpy as np

PATIENCE_SECONDS = 60


def decode(body):
    """The pixels of a picture, and the facts that follow them."""
    start = len(body) - 4 - int.from_bytes(body[-4:], "little")
    facts = json.loads(body[start:-4])
    return np.frombuffer(body[:start], np.float32).reshape(facts["count"]), facts


def expect_close(shown, made):
    np.testing.assert_allclose(shown, made, atol=2e-3 * np.abs(made).max())


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


class Client:
    """One connection to a viewer."""

    def __init__(self, address, process=None):
        self.address, self.process = address, process
        parts = urlsplit(address)
        self.port, self.folder = parts.port, parts.path
        self.connection = http.client.HTTPConnection(parts.netloc, timeout=PATIENCE_SECONDS)

    def send(self, name, body=None, **headers):
        path = name if name.startswith("/") else self.folder + name
        text = json.dumps(body) if isinstance(body, dict) else body
        self.connection.request("GET" if body is None else "POST", path, text, headers)

    def receive(self):
        reply = self.connection.getresponse()
        return reply.status, reply.read()

    def ask(self, name, body=None, **headers):
        """Asks again if requests came too fast."""

        def attempt():
            self.send(name, body, **headers)
            return (reply := self.receive())[0] != 429 and reply

        return eventually(attempt)

    def expect(self, name, body=None):
        status, reply = self.ask(name, body)
        assert status == 200, reply
        return reply

    def facts(self, name, body=None):
        return json.loads(self.expect(name, body))

    def picture(self, plane, **request):
        return decode(self.expect("picture", {"plane": plane} | request))[0]

    def end_of_run(self):
        return eventually(
            lambda: (run := self.facts("status")["run"])["state"] != "running" and run
        )

    def resident_bytes(self, kind="VmRSS"):
        with open(f"/proc/{self.process.pid}/status") as lines:
            return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(kind))


class Page:
    """The page in a browser. Its `tab` is Playwright's page."""

    def __init__(self, tab, address):
        self.tab, self.errors = tab, []
        tab.on("pageerror", lambda error: self.errors.append(error.stack))
        tab.goto(address)
        self.settle()

    def settle(self):
        """Waits until every pane has its picture."""
        self.tab.locator("#panes[aria-busy]").wait_for()
        frame = "() => new Promise(requestAnimationFrame)"
        for _ in range(2):
            self.tab.evaluate(frame)
        eventually(lambda: self.tab.get_attribute("#panes", "aria-busy") == "false")

    def type(self, flag, text):
        self.tab.fill(f"#flag-{flag}", text)
        self.press("Enter")

    def press(self, *keys, on=None):
        if on:
            self.tab.focus(on)
        for key in keys:
            self.tab.keyboard.press(key)
        self.settle()

    def click(self, selector):
        self.tab.click(selector)
        self.settle()

    def drag(self, selector, start, end):
        """Between two places, each as shares of the element's width and height."""
        box, mouse = self.tab.locator(selector).bounding_box(), self.tab.mouse
        for (x, y), act in ((start, mouse.down), (end, mouse.up)):
            mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=2)
            act()
        self.settle()

    def text(self, selector):
        return self.tab.inner_text(selector)

    def command(self):
        """The words of the command line that is shown, after `tomolith`."""
        program, *words = shlex.split(self.text("#command"))
        assert program == "tomolith"
        return words

    def values(self):
        """The picture in the pane that was used last."""
        values, count = self.tab.evaluate(
            """async () => {
              const { values, count } = (await import("./state.js")).state.active.current.picture;
              return [values.join(), count];
            }"""
        )
        return np.array(values.split(","), np.float32).reshape(count)

    def drawing(self, pane):
        return self.tab.locator(f"#{pane} canvas").evaluate("(canvas) => canvas.toDataURL()")
