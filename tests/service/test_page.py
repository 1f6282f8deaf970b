"""The approvers' page in Chromium. With MELD_SCREENSHOT set to a file, one test saves the README's picture there."""

import os
import shutil
from collections.abc import Iterator

import pytest
from playwright.sync_api import Browser, Page, expect, sync_playwright

from conftest import Project

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script><b>bold</b>'

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=os.environ.get("CHROMIUM", shutil.which("chromium")), args=quiet
        )


@pytest.fixture
def page(browser: Browser) -> Iterator[Page]:
    """A tab that must end with no error in a script, no breach of the page's policy, and one host asked."""
    page = browser.new_page(viewport={"width": 1100, "height": 720}, locale="en-GB", timezone_id="UTC")
    faults: list[str] = []
    hosts: set[str] = set()
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda note: faults.append(note.text) if note.type == "error" else None)
    page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
    yield page
    page.close()
    assert [fault for fault in faults if "responded with a status of 40" not in fault] == []
    assert len(hosts) == 1


def sign_in(page: Page, token: str) -> None:
    expect(page.get_by_label("Approver's token")).to_be_focused()
    page.keyboard.type(token)
    page.keyboard.press("Enter")


def test_a_held_request_is_approved_by_keyboard_and_its_markup_stays_text(project: Project, page: Page) -> None:
    agent, approver = project.token("--agent", "helpdesk"), project.token("--approver", "kim")
    service = project.serve("--tokens", "tokens.toml")
    arguments = {"amount": 250, MARKUP: [MARKUP], "file": "txt.\u202eexe", "order": 9007199254740993}
    request = {"action": "refund", "args": arguments}
    assert service.ask("/v1/guard", request, agent)[0] == 403

    page.goto(service.url)
    sign_in(page, agent)
    expect(page.get_by_text("This needs an approver's token.")).to_be_visible()
    sign_in(page, approver)
    card = page.get_by_role("article", name="helpdesk asks for refund")
    expect(card.get_by_text(MARKUP, exact=True)).to_have_count(2)
    for text in ("txt.U+202Eexe", "9007199254740993", "(permittedToDo-WRT Support helpdesk refund)", "A supervisor"):
        expect(card).to_contain_text(text)
    expect(page.locator("main img, main script, main b")).to_have_count(0)
    expect(page).to_have_title("(1) MELD approvals")

    # Without a reason nothing is sent, and the browser goes back to that field.
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(card.get_by_label("Your reason")).to_be_focused()
    page.keyboard.type(MARKUP)
    page.keyboard.press("Enter")
    assert service.ask("/v1/approvals/2", token=agent)[1]["state"] == "pending"
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("status")).to_have_text("You approved no. 2, from helpdesk.")
    expect(page.get_by_text("Nothing is waiting.")).to_be_visible()
    assert [service.ask("/v1/guard", request, agent)[0] for _ in range(2)] == [200, 403]

    page.get_by_role("link", name="Audit trail").press("Enter")
    expect(page.get_by_text(f"No. 2, by kim: {MARKUP}")).to_be_visible()
    page.get_by_label("Show").select_option(label="Allowed calls")
    page.get_by_label("Containing").fill("ONERROR")
    page.keyboard.press("Enter")
    expect(page.locator("#records tr")).to_have_count(1)
    page.locator("summary").press("Enter")
    expect(page.locator("#records").get_by_text(MARKUP, exact=True).first).to_be_visible()
    expect(page.locator("main img, main script, main b")).to_have_count(0)

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert "refund" not in page.locator("#records").inner_html()


def test_without_tokens_a_named_person_denies_and_tries_a_request(project: Project, page: Page) -> None:
    service = project.serve()
    page.goto(service.url)
    expect(page.get_by_text("Nothing is waiting.")).to_be_visible()
    expect(page.get_by_role("button", name="Sign out")).to_be_hidden()
    request = {"agent": MARKUP, "action": MARKUP}
    service.ask("/v1/guard", request)
    page.get_by_label("Your name").fill("Lee")
    page.get_by_label("Your reason").fill("Unknown tool.")

    # An edit of the rules shows, and what is being typed stays.
    project.write_rules((project.folder / "support.meld").read_text() + "(permittedToDo * wave)")
    expect(page.get_by_text("an approval will not apply")).to_be_visible()
    page.get_by_role("button", name="Deny").click()
    expect(page.get_by_role("status")).to_contain_text(f"You denied no. 2, from {MARKUP}")
    assert [project.records()[-1][key] for key in ("event", "by", "because")] == ["denied", "Lee", "Unknown tool."]

    page.get_by_role("link", name="Try a request").click()
    form = page.locator("#trial")
    form.get_by_label("Agent").fill("helpdesk")
    for action, arguments, shown in [
        ("useSecret", "crm\nread", "PERMITTED The guard would let this run."),
        ("useSecret", f"system = crm\nscope = {MARKUP}", "FORBIDDEN"),
        ("refund", "amount = 100.000000000000000001", "requireApproval"),
    ]:
        form.get_by_label("Action").fill(action)
        form.get_by_label("Arguments").fill(arguments)
        form.get_by_role("button").click()
        expect(page.locator("#verdict")).to_contain_text(shown)
    project.write_rules("(")
    expect(page.get_by_text("The last edit of the rules is not in force")).to_be_visible()


def test_long_lists_are_shown_a_page_at_a_time(project: Project, page: Page) -> None:
    service = project.serve()
    for number in range(55):
        service.ask("/v1/guard", {"agent": "bot", "action": "unknown", "args": [number]})
    page.goto(service.url)
    for count in (20, 40):
        expect(page.get_by_role("article")).to_have_count(count)
        page.get_by_role("button", name="Show older requests").click()
    expect(page.get_by_role("article")).to_have_count(55)
    page.get_by_role("link", name="Audit trail").click()
    page.get_by_role("button", name="Show older records").click()
    expect(page.locator("#records tr")).to_have_count(56)


def test_the_view_in_the_readme(project: Project, page: Page) -> None:
    agent, approver = project.token("--agent", "helpdesk"), project.token("--approver", "kim")
    service = project.serve("--tokens", "tokens.toml")
    arguments = {"amount": 249.9, "order": "A-1042", "note": "The lamp arrived broken.\nThe customer sent a photo."}
    service.ask("/v1/guard", {"action": "refund", "args": arguments, "context": {"channel": "chat"}}, agent)
    page.goto(service.url)
    sign_in(page, approver)
    page.get_by_label("Your reason").fill("The photo shows the damage.")
    expect(page.get_by_role("button", name="Approve once")).to_be_in_viewport()
    if path := os.environ.get("MELD_SCREENSHOT"):
        page.screenshot(path=path)
    page.set_viewport_size({"width": 360, "height": 720})
    assert page.locator("html").evaluate("root => root.scrollWidth") <= 360
