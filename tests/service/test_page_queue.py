"""A long queue on the page: its count, filters and selection, and what a card tells."""

import json
import subprocess

import pytest
from playwright.sync_api import Page, expect

from browser import answer, card, hold, inspect, poll, state, tab_to, visit
from conftest import MELDC, Project, wait_until

pytest_plugins = ["browser"]

SHOP = """
(actionParameter refund order Text)
(actionParameter refund amount Amount)
(permittedToDo * refund)
(permittedToDo * findOrder)
(forbiddenToDo * refund :when (= (context region) embargoed) :because "No money goes to an embargoed region.")
(forbiddenToDo * (refund ?order) :when (= (field (lookup orders ?order) status) lost))
(requireApproval * (refund ?order ?amount) :when (> ?amount 100) :because "A supervisor signs off refunds over 100.")
(limitBudget * (refund ?order ?amount) :max 500 :per 86400 :cost ?amount)
"""


def expect_cards(page: Page, numbers: list[str]) -> None:
    expect(page.locator("#queue article .heading a")).to_have_text([f"No. {number}" for number in numbers])


@pytest.mark.usefixtures("each_width")
def test_the_queue_is_counted_ordered_and_filtered(project: Project, page: Page) -> None:
    service = project.serve()
    exports = [hold(service, "export", f"bot-{index % 2}", table=f"t{index}") for index in range(22)]
    refunds = [hold(service, amount=110, note="Broken LAMP"), hold(service, amount=120)]
    visit(page, service)
    expect(page.get_by_text("24 waiting calls, the oldest first.")).to_be_visible()
    expect(page).to_have_title("(24) MELD approvals")
    expect_cards(page, exports[:20])
    card(page, exports[1]).get_by_label("Your reason").fill("Half a thought")
    page.get_by_role("button", name="Show more calls").press("Enter")
    expect_cards(page, exports + refunds)
    refunds.append(hold(service, amount=130))
    poll(page)
    expect_cards(page, exports + refunds)

    filters = page.locator("#queue-filters")
    filters.get_by_label("Agent").press("ArrowDown")
    expect_cards(page, exports[0::2])
    page.keyboard.press("ArrowDown")
    expect_cards(page, exports[1::2])
    expect(page.get_by_text("11 of 25 waiting calls")).to_be_visible()
    expect(card(page, exports[1]).get_by_label("Your reason")).to_have_value("Half a thought")
    filters.get_by_label("Action").select_option("refund")
    expect(page.get_by_text("No call fits these filters.")).to_be_visible()

    page.get_by_role("link", name="Queue").press("Enter")
    expect_cards(page, exports[:20])
    filters.get_by_label("Rule").select_option("support.meld:17")
    expect_cards(page, refunds)
    filters.get_by_label("Search").press_sequentially("lamp")
    expect_cards(page, refunds[:1])
    page.reload()
    expect_cards(page, refunds[:1])
    expect(filters.get_by_label("Rule")).to_have_value("support.meld:17")
    expect(page.get_by_label("Your name")).to_have_value("Kim")


@pytest.mark.usefixtures("each_width")
def test_a_selection_is_answered_with_one_reason_and_takes_in_no_later_call(project: Project, page: Page) -> None:
    service = project.serve()
    numbers = [hold(service, amount=amount) for amount in (110, 120, 130)]
    visit(page, service)
    tab_to(page, page.get_by_role("button", name="Select the 3 shown"))
    page.keyboard.press("Enter")
    page.keyboard.insert_text("The outage on Monday.")
    page.get_by_label(f"Select no. {numbers[1]}").press("Space")
    numbers.append(hold(service, amount=140))
    poll(page)
    expect_cards(page, numbers)
    expect(page.get_by_role("button", name="Approve 2")).to_be_in_viewport()
    page.get_by_role("button", name="Approve 2").press("Enter")
    expect(page.get_by_text("You approved 2 calls.")).to_be_in_viewport()
    assert [state(service, number) for number in numbers] == ["approved", "pending", "approved", "pending"]
    assert [record["because"] for record in project.records()[-2:]] == ["The outage on Monday."] * 2

    page.get_by_label(f"Select no. {numbers[1]}").press("Space")
    if page.viewport_size == {"width": 1280, "height": 800}:
        inspect(page, "selection")
    page.get_by_role("button", name="Hide 2 finished").press("Enter")
    expect_cards(page, numbers[1::2])
    page.locator("#queue-filters").get_by_label("Show").select_option(label="Answered lately")
    expect_cards(page, [numbers[2], numbers[0]])


def test_a_selection_may_be_larger_than_one_request_takes(project: Project, page: Page) -> None:
    service = project.serve()
    for index in range(52):
        hold(service, "export", table=index)
    visit(page, service)
    for count in (20, 40):
        expect(page.get_by_role("article")).to_have_count(count)
        page.get_by_role("button", name="Show more calls").click()
    page.get_by_role("button", name="Select the 52 shown").click()
    page.keyboard.insert_text("No exports.")
    page.get_by_role("button", name="Deny 52").click()
    expect(page.get_by_text("You denied 52 calls.")).to_be_visible()
    assert service.ask("/v1/approvals")[1]["approvals"] == []


def test_the_link_in_a_hold_leads_to_a_card_with_all_its_background(project: Project, page: Page) -> None:
    project.write_rules(SHOP)
    with (project.folder / "meld.toml").open("a") as settings:
        settings.write('[[lookup]]\ntable = "orders"\nfile = "orders.json"\n')
    (project.folder / "orders.json").write_text(json.dumps({f"A-104{digit}": {"status": "paid"} for digit in "123"}))
    service = project.serve()
    call = {"agent": "clerk", "session": "chat-81", "context": {"region": "north"}}
    found = service.ask("/v1/guard", call | {"action": "findOrder", "args": {"mail": "ann@shop.example"}})[1]
    service.ask("/v1/result", {"record": found["record"], "status": "failed"})
    service.ask("/v1/guard", call | {"action": "refund", "args": ["A-1041", 80]})
    held = service.ask("/v1/guard", call | {"action": "refund", "args": ["A-1042", 250], "context": {}})[1]
    assert held["link"] in held["message"]

    page.goto(held["link"])
    shown = page.get_by_role("article", name="clerk asks for refund")
    expect(shown.locator("dl > div")).to_have_text(["orderA-1042", "amount250"])
    expect(shown.locator(".earlier li")).to_contain_text(["(failed)", "A-1041"])
    expect(shown.get_by_role("heading", name="Prohibitions in doubt").locator("..")).to_contain_text("embargoed")
    for text in ("A-1042 in orders", "420 of 500 left, per day", "This call would take 250."):
        expect(shown).to_contain_text(text)
    inspect(page, "card")

    service.ask("/v1/guard", call | {"action": "refund", "args": ["A-1043", 100]})
    poll(page)
    expect(shown).to_contain_text("320 of 500 left")
    answer(shown, "Approve once")
    expect(page.get_by_label("Your name")).to_be_focused()
    assert state(service, held["approval"]) == "pending"
    page.goto(f"{service.url}/#approval=999")
    expect(page.get_by_text("There is no held call no. 999.")).to_be_visible()


def test_a_hooks_card_shows_each_effect_that_needs_approval(project: Project, page: Page) -> None:
    project.write_rules("(permittedToDo * *) (requireApproval * delete)")
    service = project.serve()

    def judge(line: str = "cat notes.txt; rm old.txt '<b>new.txt'") -> str:
        """The hook only judges the command."""
        call = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(project.folder), "tool_name": "Bash"}
        text = json.dumps(call | {"tool_input": {"command": line}})
        command, home = [MELDC, "hook", "codex", "--project"], {"HOME": str(project.folder.parent)}
        done = subprocess.run(
            command, cwd=project.folder, input=text, text=True, env=home, capture_output=True, check=False
        )
        return done.stdout + done.stderr

    judge("ls docs")
    wait_until(lambda: service.url in judge())
    visit(page, service)
    shown = page.get_by_role("article", name="codex asks for Bash")
    effects = shown.get_by_role("heading", name="An effect that needs approval").locator("..")
    expect(effects.locator("strong")).to_have_text(["delete", "delete"])
    expect(effects).to_contain_text(["old.txt", "<b>new.txt"])
    expect(effects.filter(has_text="notes.txt")).to_have_count(0)
    expect(shown.locator(".earlier li")).to_contain_text(["ls docs"])
    inspect(page, "effects")

    answer(shown, "Approve once")
    expect(shown).to_contain_text("Kim approved this")
    assert ["holding" in judge() for _ in range(2)] == [False, True]
    poll(page)
    expect(shown.first).to_contain_text("the call has been let through")
