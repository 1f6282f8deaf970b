"""What the tests of the approvers' page share: one Chromium, and checks of how a view looks.

MELD_SCREENSHOTS names a folder for a picture of each view. MELD_ASSETS names a folder from which the browser gets the
page's files, so that an edit of them needs no build.
"""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Browser, Locator, Page, Route, expect, sync_playwright

from conftest import Service

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script><b>bold</b>'
SIZES = {1280: 800, 390: 844}
AXE = Path(__file__).parent / "node_modules/axe-core/axe.min.js"
POLICY = "default-src 'self'; require-trusted-types-for 'script'"

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=os.environ.get("CHROMIUM", shutil.which("chromium")), args=quiet
        )


def serve_from_disk(route: Route) -> None:
    name = urlsplit(route.request.url).path.removeprefix("/").removeprefix("page/") or "index.html"
    route.fulfill(path=Path(os.environ["MELD_ASSETS"], name), headers={"Content-Security-Policy": POLICY})


@pytest.fixture
def new_page(browser: Browser) -> Iterator[Callable[[], Page]]:
    """Opens tabs that must end with no error in a script, no breach of the page's policy, and one host asked."""
    context = browser.new_context(viewport={"width": 1280, "height": 800}, locale="en-GB", timezone_id="UTC")
    faults: list[str] = []
    hosts: set[str] = set()
    context.on("weberror", lambda error: faults.append(str(error.error)))
    context.on("console", lambda note: faults.append(note.text) if note.type == "error" else None)
    context.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
    context.clock.install()
    if "MELD_ASSETS" in os.environ:
        context.route("**/page/*", serve_from_disk)
        context.route("**/", serve_from_disk)
    yield context.new_page
    context.close()
    # The browser reports each refusal and outage in these words.
    assert [fault for fault in faults if not fault.startswith("Failed to load resource")] == []
    assert len(hosts - {""}) == 1


@pytest.fixture
def page(new_page: Callable[[], Page]) -> Page:
    return new_page()


@pytest.fixture(params=SIZES)
def each_width(request: pytest.FixtureRequest, page: Page) -> None:
    page.set_viewport_size({"width": request.param, "height": SIZES[request.param]})


def sign_in(page: Page, token: str) -> None:
    expect(page.get_by_label("Approver's token")).to_be_focused()
    page.keyboard.insert_text(token)
    page.keyboard.press("Enter")


def visit(page: Page, service: Service, address: str = "", name: str = "Kim") -> None:
    """Opens the page of a service that has no tokens."""
    page.goto(f"{service.url}/{address}")
    page.get_by_label("Your name").fill(name)


def hold(service: Service, action: str = "refund", agent: str = "helpdesk", **arguments: object) -> str:
    """Makes a call that must be held, and gives its id."""
    answer = service.ask("/v1/guard", {"agent": agent, "action": action, "args": arguments})[1]
    assert answer["outcome"] == "hold", answer
    return str(answer["approval"])


def card(page: Page, number: str) -> Locator:
    return page.get_by_role("article").filter(has=page.get_by_role("link", name=f"No. {number}", exact=True))


def answer(shown: Locator, button: str, reason: str = "Checked.") -> None:
    shown.get_by_label("Your reason").fill(reason)
    shown.get_by_role("button", name=button).click()


def state(service: Service, number: str) -> str:
    return str(service.ask(f"/v1/approvals/{number}")[1]["state"])


def poll(page: Page) -> None:
    """Spares the wait until the page next asks the service."""
    page.clock.fast_forward(3000)


@contextmanager
def without_polls(page: Page) -> Iterator[None]:
    """Meanwhile the page learns only what it is told in reply to a button."""
    waiting: list[Route] = []
    page.route("**/v1/status", lambda route: waiting.append(route), times=1)
    with page.expect_request("**/v1/status"):
        poll(page)
    # Or the request that waits would time out.
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 3)
    yield
    page.clock.resume()
    waiting[0].fallback()


def tab_to(page: Page, target: Locator) -> None:
    expect(target).to_be_visible()
    for _ in range(100):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"the Tab key never reaches {target}")


def inspect(page: Page, view: str) -> None:
    """At each width, nothing is wider than the window, and axe-core finds nothing serious in light or in dark."""
    size = page.viewport_size
    assert size
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    # Only the contrast depends on the colours.
    light = {"resultTypes": ["violations"]}
    dark = light | {"runOnly": ["color-contrast", "link-in-text-block"]}
    for width, height in SIZES.items():
        page.set_viewport_size({"width": width, "height": height})
        for scheme, options in (("dark", dark), ("light", light)):
            page.emulate_media(color_scheme=scheme)
            if folder := os.environ.get("MELD_SCREENSHOTS"):
                suffix = "-dark" if scheme == "dark" else ""
                page.screenshot(path=Path(folder, f"{view}-{width}{suffix}.png"), full_page=True)
            violations = page.evaluate("async options => (await axe.run(options)).violations", options)
            serious = [found for found in violations if found["impact"] in ("serious", "critical")]
            assert [(found["id"], node["html"]) for found in serious for node in found["nodes"]] == []
        assert page.locator("html").evaluate("root => root.scrollWidth") <= width
    page.set_viewport_size(size)
