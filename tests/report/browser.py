"""Headless Chromium and Firefox behind one small interface, each over its own protocol."""

import base64
import json
import os
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from itertools import count

PATIENCE = 300
HEIGHT = 768
KEYS = {
    "Enter": (13, "\ue006"),
    "Escape": (27, "\ue00c"),
    "PageDown": (34, "\ue00f"),
    "ArrowLeft": (37, "\ue012"),
    "ArrowRight": (39, "\ue014"),
    "ArrowDown": (40, "\ue015"),
}
"""Each named key's code for Chromium and its character for WebDriver."""


class Browser:
    """What the tests do in either browser."""

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({selector!r})].map(e => e.textContent)")

    def on(self, selector, expression):
        """Evaluate a property or a call of the first element that matches."""
        return self.value(f"document.querySelector({selector!r}).{expression}")

    def until(self, expression):
        deadline = time.monotonic() + 20
        while not self.value(expression):
            assert time.monotonic() < deadline, expression
            time.sleep(0.02)


class Chromium(Browser):
    """One tab, driven over the debugging pipe."""

    def __init__(self, process):
        self._process, self._ids, self._session, self._unread = process, count(1), {}, b""
        self._events, self._page = [], ""
        target = self._call("Target.createTarget", url="about:blank")
        self._session = self._call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self._call(f"{domain}.enable")

    def open(self, path, width=1366, *, scripts=True, media=""):
        size = {"width": width, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": False}
        self._call("Emulation.setDeviceMetricsOverride", **size)
        self._call("Emulation.setScriptExecutionDisabled", value=not scripts)
        self._call("Emulation.setEmulatedMedia", media=media)
        self._events, self._page = [], path.as_uri()
        self._call("Page.navigate", url=self._page)
        while not self._reported("Page.loadEventFired"):
            self._receive()

    def back(self):
        history = self._call("Page.getNavigationHistory")
        self._events = []
        self._call("Page.navigateToHistoryEntry", entryId=history["entries"][-2]["id"])
        while not self._reported("Page.frameNavigated"):
            self._receive()

    def value(self, expression):
        answer = self._call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def press(self, *keys):
        for key in keys:
            sent = {"key": key, "windowsVirtualKeyCode": KEYS[key][0] if key in KEYS else 0}
            text = "\r" if key == "Enter" else "" if key in KEYS else key
            self._call("Input.dispatchKeyEvent", type="keyDown", text=text, **sent)
            self._call("Input.dispatchKeyEvent", type="keyUp", **sent)

    def drag(self, start, end):
        for kind, (x, y) in (("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end)):
            self._call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def wheel(self, x, y, down):
        self._call("Input.dispatchMouseEvent", type="mouseWheel", x=x, y=y, deltaX=0, deltaY=down)

    def complaints(self):
        """The console's messages and the page's requests since it was opened."""
        urls = (event["request"]["url"] for event in self._reported("Network.requestWillBeSent"))
        kinds = ("Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown")
        requests = [url for url in urls if url != self._page and not url.startswith("data:")]
        return requests + [event for kind in kinds for event in self._reported(kind)]

    def picture(self, top=None, height=HEIGHT):
        """The window as a PNG file, or else the page's full width from `top` on."""
        area = {}
        if top is not None:
            width = self.value("document.documentElement.clientWidth")
            clip = {"x": 0, "y": top, "width": width, "height": height, "scale": 1}
            area = {"clip": clip, "captureBeyondViewport": True}
        return base64.b64decode(self._call("Page.captureScreenshot", **area)["data"])

    def printed(self):
        """The page as a PDF file of A4 sheets."""
        answer = self._call("Page.printToPDF", paperWidth=8.27, paperHeight=11.69)
        return base64.b64decode(answer["data"])

    def _reported(self, method):
        return [event["params"] for event in self._events if event["method"] == method]

    def _call(self, method, **params):
        request = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        while (answer := self._receive()).get("id") != request["id"]:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            more = self._process.stdout.read1()
            assert more, "Chromium ended or did not answer"
            self._unread += more
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        if "method" in message:
            self._events.append(message)
        return message


class Firefox(Browser):
    """One window, driven over Marionette, which frames JSON as `length:text`."""

    def __init__(self, stream):
        self._stream, self._ids = stream, count(1)
        self._receive()
        self._call("WebDriver:NewSession")

    def open(self, path, width=1366, *, scripts=True):
        self._in_chrome(
            f"Services.prefs.setBoolPref('javascript.enabled', {json.dumps(scripts)});"
            f"const size = '{width}px', style = gBrowser.selectedBrowser.style;"
            "Object.assign(style, {minWidth: size, maxWidth: size});"
            f"Object.assign(style, {{minHeight: '{HEIGHT}px', maxHeight: '{HEIGHT}px'}});"
            "Services.console.reset();"
        )
        self._call("WebDriver:Navigate", url=path.as_uri())
        self.until(f"innerWidth === {width}")

    def back(self):
        self._call("WebDriver:Back")

    def value(self, expression):
        script = {"script": f"return {expression}", "args": [], "sandbox": "default"}
        return self._call("WebDriver:ExecuteScript", **script)["value"]

    def press(self, *keys):
        values = [KEYS[key][1] if key in KEYS else key for key in keys]
        self._act("key", [{"type": t, "value": v} for v in values for t in ("keyDown", "keyUp")])

    def drag(self, start, end):
        first, last = ({"type": "pointerMove", "x": x, "y": y} for x, y in (start, end))
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self._act("pointer", [first, down, last, up])

    def wheel(self, x, y, down):
        self._act("wheel", [{"type": "scroll", "x": x, "y": y, "deltaX": 0, "deltaY": down}])

    def complaints(self):
        """The console's errors from the page, which has any request that its policy refused."""
        said = self._in_chrome(
            "return Services.console.getMessageArray()"
            ".filter(m => m instanceof Ci.nsIScriptError)"
            ".filter(m => m.sourceName.startsWith('file:') || m.category.startsWith('CSP'))"
            ".filter(m => !(m.flags & Ci.nsIScriptError.warningFlag)).map(m => m.errorMessage)"
        )
        return said + self.value("performance.getEntriesByType('resource').map(e => e.name)")

    def picture(self):
        """The window as a PNG file."""
        return base64.b64decode(self._call("WebDriver:TakeScreenshot", full=False)["value"])

    def _act(self, kind, actions):
        self._call(
            "WebDriver:PerformActions", actions=[{"type": kind, "id": kind, "actions": actions}]
        )

    def _in_chrome(self, script):
        self._call("Marionette:SetContext", value="chrome")
        answer = self._call("WebDriver:ExecuteScript", script=script, args=[])
        self._call("Marionette:SetContext", value="content")
        return answer["value"]

    def _call(self, command, **params):
        text = json.dumps([0, next(self._ids), command, params]).encode()
        self._stream.write(b"%d:%s" % (len(text), text))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert error is None, error
        return result

    def _receive(self):
        digits = b""
        while (byte := self._stream.read(1)) != b":":
            assert byte, "Firefox ended or did not answer"
            digits += byte
        return json.loads(self._stream.read(int(digits)))


@contextmanager
def chromium(program, profile):
    """Chromium reads commands from descriptor 3 and answers on 4."""
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        *("--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe"),
        f"--user-data-dir={profile}",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    piped = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
    with _running(
        [*piped, program, *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        yield Chromium(process)


@contextmanager
def firefox(program, profile):
    """Firefox picks a free port on this machine, and writes its number into the profile."""
    preferences = {
        "marionette.port": 0,
        "network.dns.disabled": True,
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
        "dom.ipc.processPrelaunch.enabled": False,
    }
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    flags = ["--headless", "--marionette", "--remote-allow-system-access", "--no-remote"]
    screen = {"MOZ_HEADLESS_WIDTH": "1600", "MOZ_HEADLESS_HEIGHT": "1000", "HOME": str(profile)}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    command = [program, *flags, "--profile", profile]
    with _running(command, env=os.environ | screen, **quiet) as process:
        port = profile / "MarionetteActivePort"
        while not (port.exists() and port.read_text()):
            assert process.poll() is None, "Firefox ended"
            time.sleep(0.1)
        address = ("127.0.0.1", int(port.read_text()))
        with socket.create_connection(address) as link, link.makefile("rwb") as stream:
            yield Firefox(stream)


@contextmanager
def _running(command, **options):
    with subprocess.Popen(command, **options) as process:
        watchdog = threading.Timer(PATIENCE, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.terminate()
