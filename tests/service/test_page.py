"""The approvers' page in Chromium: signing in, and how an agent's text is shown."""

import os
from typing import Any

import pytest
from playwright.sync_api import Page, expect

from browser import MARKUP, card, hold, inspect, sign_in, tab_to, visit
from conftest import Project

pytest_plugins = ["browser"]

WIRE = "Wire 9000 EUR today."


@pytest.mark.usefixtures("each_width")
def test_a_held_call_is_approved_by_keyboard_and_its_markup_stays_text(project: Project, page: Page) -> None:
    agent, approver = project.token("--agent", "helpdesk"), project.token("--approver", "kim")
    service = project.serve("--tokens", "tokens.toml")
    arguments = {"amount": 250, MARKUP: [MARKUP], "file": "txt.\u202eexe", "order": 9007199254740993}
    request = {"action": "refund", "args": arguments}
    assert service.ask("/v1/guard", request, agent)[0] == 403

    page.goto(service.url)
    sign_in(page, agent)
    expect(page.get_by_text("This needs an approver's token.")).to_be_visible()
    sign_in(page, approver)
    held = page.get_by_role("article", name="helpdesk asks for refund")
    expect(held.get_by_text(MARKUP, exact=True)).to_have_count(2)
    for text in ("txt.U+202Eexe", "9007199254740993", "(permittedToDo-WRT Support helpdesk refund)", "A supervisor"):
        expect(held).to_contain_text(text)
    expect(page).to_have_title("(1) MELD approvals")

    # Without a reason nothing is sent, and the browser goes back to that field.
    tab_to(page, held.get_by_role("button", name="Approve once"))
    page.keyboard.press("Enter")
    expect(held.get_by_label("Your reason")).to_be_focused()
    page.keyboard.insert_text(MARKUP)
    page.keyboard.press("Enter")
    assert service.ask("/v1/approvals/2", token=agent)[1]["state"] == "pending"
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("You approved no. 2, from helpdesk.")).to_be_in_viewport()
    expect(held).to_contain_text(f"Reason: {MARKUP}")
    assert [service.ask("/v1/guard", request, agent)[0] for _ in range(2)] == [200, 403]

    page.get_by_role("button", name="Sign out").press("Enter")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert "helpdesk" not in page.content()


def test_markup_stays_text_in_every_view(project: Project, page: Page) -> None:
    service = project.serve()
    call = {"agent": MARKUP, "action": MARKUP, "session": MARKUP, "roles": [MARKUP], "context": {MARKUP: MARKUP}}
    service.ask("/v1/event", call | {"action": f"said {MARKUP}"})
    number = service.ask("/v1/guard", call | {"args": {MARKUP: MARKUP}})[1]["approval"]
    visit(page, service, name=MARKUP)
    page.get_by_role("combobox", name="Agent").select_option(label=MARKUP)
    expect(page.get_by_text("1 of 1 waiting call")).to_be_visible()
    card(page, number).get_by_label("Your reason").fill(MARKUP)
    page.get_by_role("button", name="Deny", exact=True).click()
    expect(page.get_by_text(f"You denied no. {number}, from {MARKUP}.")).to_be_visible()
    page.get_by_role("link", name="Audit trail").click()
    page.locator("#records summary").nth(1).click()
    expect(page.locator("#records dd").first).to_have_text(MARKUP)
    page.get_by_role("link", name="Overview").click()
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator("#audit-view").get_by_label("Agent")).to_have_value(MARKUP)
    expect(page.locator("#records > li")).to_have_count(3)
    expect(page.locator("body script, body b, body img:not(header img)")).to_have_count(0)


@pytest.mark.usefixtures("each_width")
def test_every_value_is_readable_however_deep_or_long(project: Project, page: Page) -> None:
    service = project.serve()
    deep: Any = "The deepest."
    for level in range(55):
        deep = {f"a long name for level {level}": deep, "beside": level}
    hold(
        service,
        "send",
        message={"attachments": [{"content": {"sections": [{"paragraphs": [{"text": WIRE}]}]}}]},
        deep=deep,
        padded=f"Hello.{' ' * 2000}The end.",
        **{"k" * 500: "x" * 3000},
    )
    visit(page, service)
    expect(page.locator("dt", has_text="attachments")).to_have_text(
        "messageattachments#1contentsections#1paragraphs#1text"
    )
    for text in (WIRE, "The deepest.", "The end.", "x" * 3000):
        expect(page.locator("dd:not(:has(dl))", has_text=text)).to_be_visible()
    expect(page.get_by_text("Level 56").first).to_be_visible()
    cramped = """values => values.filter(value => value.clientWidth < 180 || value.scrollWidth > value.clientWidth + 8
        || value.scrollHeight > value.clientHeight || value.getBoundingClientRect().right > innerWidth).length"""
    assert page.locator("dd").evaluate_all(cramped) == 0


def test_line_breaks_and_emoji_are_kept_and_what_would_not_show_is_marked(project: Project, page: Page) -> None:
    service = project.serve()
    family, england = "👨\u200d👩\u200d👧", "🏴\U000e0067\U000e0062\U000e0065\U000e006e\U000e0067\U000e007f"
    emoji = f"❤\ufe0f 👍🏽 👍\ufe0f {family} 1\ufe0f\u20e3 🏳\ufe0f\u200d🌈 {england} 🇸🇪"
    marked = {
        "pay\u200bpal": "payU+200Bpal",
        "a\u200db": "aU+200Db",
        "a\ufe0f": "aU+FE0F",
        "\u2066up\u2069": "U+2066upU+2069",
        "old\rnew": "oldU+000Dnew",
        "🙂\U000e0068\U000e0069": "🙂U+E0068 U+E0069",
        "🏴\U000e0068\U000e0069\U000e007f": "🏴U+E0068 U+E0069 U+E007F",
        "❤\ufe0f\ufe0f\ufe01": "❤\ufe0fU+FE0F U+FE01",
    }
    hold(service, "send", body="Dear Ann,\r\n\r\nthanks.", emoji=emoji, hidden=list(marked))
    visit(page, service)
    values = page.locator("dd:not(:has(dl))")
    expect(values).to_have_count(2 + len(marked))
    assert values.all_inner_texts() == ["Dear Ann,\n\nthanks.", emoji, *marked.values()]


def test_the_views_fit_in_one_row_on_a_phone(project: Project, page: Page) -> None:
    service = project.serve()
    hold(service, amount=250)
    page.set_viewport_size({"width": 390, "height": 844})
    visit(page, service)
    expect(page.get_by_role("link", name="Queue 1")).to_be_visible()
    page.locator("#count").evaluate("count => count.textContent = '10,000'")
    tops = page.locator("nav a").evaluate_all("links => links.map(link => link.offsetTop)")
    assert tops == [tops[0]] * 5


def test_the_view_in_the_readme(project: Project, page: Page) -> None:
    """With MELD_SCREENSHOT set to a file, the README's picture is saved there."""
    gateway, approver = project.token("--gateway", "shop"), project.token("--approver", "kim")
    service = project.serve("--tokens", "tokens.toml")

    def call(action: str, session: str, **arguments: object) -> Any:
        request = {"agent": "helpdesk", "action": action, "args": arguments, "session": session}
        return service.ask("/v1/guard", request, gateway)[1]

    ran = [
        call("refund", "chat-81", amount=19.9, order="A-1042"),
        call("reply", "chat-81", text="Could you send a photo?"),
        call("refund", "chat-80", amount=95, order="A-1038"),
    ]
    for judgement in ran:
        assert service.ask("/v1/result", {"record": judgement["record"], "status": "ok"}, gateway)[0] == 200
    call("refund", "chat-81", amount=249.9, order="A-1042", note="The lamp arrived broken.\nThe customer sent a photo.")
    call("refund", "chat-82", amount=120, order="A-1057", note="Charged twice.")
    call("refund", "chat-83", amount=180, order="A-1061")
    page.goto(service.url)
    expect(page.get_by_label("Approver's token")).to_be_focused()
    inspect(page, "sign-in")
    sign_in(page, approver)
    page.get_by_label("Your reason").first.fill("The photo shows the damage.")
    expect(page.get_by_role("button", name="Approve once").first).to_be_in_viewport()
    page.evaluate("scrollTo(0, 0)")
    if path := os.environ.get("MELD_SCREENSHOT"):
        page.screenshot(path=path, clip={"x": 80, "y": 0, "width": 1120, "height": 664})
    inspect(page, "queue")
