"""Debian's Firefox, which Playwright cannot drive, over WebDriver BiDi."""

import itertools
import json
import os
import re
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

from tests.desk.driver import SETTLED
from tests.support.waiting import wait_for

ENTER, ESCAPE, F2 = "\ue007", "\ue00c", "\ue032"
PREFERENCES = {
    "network.proxy.type": 0,
    "network.dns.disabled": True,  # so that it reaches the server and nothing else
    "intl.accept_languages": "en-US",
}


class Firefox:
    def __init__(self, socket):
        self._socket, self._ids, self.errors = socket, itertools.count(), []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(60)))["type"] == "event":
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def find(self, selector, text=""):
        """Waits for an element that has this text."""
        script = f"""[...document.querySelectorAll({json.dumps(selector)})]
            .find((element) => element.innerText.includes({json.dumps(text)}))"""
        target = {"context": self.context}

        def found():
            answer = self.send(
                "script.evaluate", expression=script, target=target, awaitPromise=False
            )
            return answer["result"].get("sharedId")

        return {"sharedId": wait_for(found, 30)}

    def perform(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self.send("input.performActions", context=self.context, actions=[source])

    def type(self, text):
        self.perform(
            "key", [{"type": way, "value": key} for key in text for way in ("keyDown", "keyUp")]
        )

    def scan(self, *codes):
        self.type("".join(code + ENTER for code in codes))
        self.find(SETTLED)

    def click(self, selector, text="", times=1):
        origin = {"type": "element", "element": self.find(selector, text)}
        press = [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        pause = {"type": "pause", "duration": 100}
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": origin}
        self.perform("pointer", [move, *[*press, pause] * times])
        self.find(SETTLED)


@contextmanager
def firefox(folder):
    lines = [f"user_pref({json.dumps(n)}, {json.dumps(v)});" for n, v in PREFERENCES.items()]
    (folder / "user.js").write_text("\n".join(lines))
    log = folder / "log"
    command = ["firefox-esr", "--headless", "--profile", folder, "--remote-debugging-port=0"]
    environment = os.environ | {"HOME": str(folder)}
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=environment, stdout=output, stderr=output) as process,
    ):
        try:
            url = wait_for(lambda: re.search(r"ws://\S+", log.read_text()), 60)[0]
            with connect(f"{url}/session", proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


def test_a_desk_day_in_firefox(library, server, tmp_path):
    library.lend("C3", "B5", days_ago=20)
    with firefox(tmp_path) as browser:
        page = {"context": browser.context, "wait": "complete"}
        browser.send("browsingContext.navigate", url=f"{server.url}/desk", **page)
        browser.find("dialog input:focus")
        browser.type(library.key)
        browser.click("dialog button", "Sign in")
        browser.find("body:not(:has(dialog))")
        browser.scan("C1", "B1", "B3")

        browser.click("main button", "History")
        browser.find("dialog", "Kidnapped")
        browser.click("dialog button", "Close")
        browser.scan("B4")
        browser.click("td button", "Return", times=2)
        assert library.borrowers() == {"B3": "C1", "B4": "C1", "B5": "C3"}

        browser.type(ESCAPE + F2)
        year, month, day = library.days_ago(2).split("-")
        browser.find("#return-date")
        browser.type("\ue004" + month + day + year)  # Tab leads from the scan field to the date
        browser.find("#scan-effect", "not today")
        browser.send("browsingContext.reload", **page)
        browser.find(SETTLED)
        browser.scan("B5")
        assert library.member("C3")["balance"] == 100

        for name, words in [
            ("Catalogue", "Dracula"),
            ("Members", "Reader 2"),
            ("Lists", "Nothing is overdue"),
            ("Import", "Check the file"),
            ("Settings", "Days per loan"),
        ]:
            browser.click("nav a", name)
            browser.find("main", words)
        assert browser.errors == []
