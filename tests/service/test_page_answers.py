"""Nobody approves, on the page, what they did not mean to."""

from collections.abc import Callable

import pytest
from playwright.sync_api import Page, expect

from browser import answer, card, hold, inspect, poll, state, tab_to, visit, without_polls
from conftest import Project, Service, wait_until

pytest_plugins = ["browser"]
pytestmark = pytest.mark.usefixtures("each_width")


def add_a_comment(project: Project, service: Service) -> None:
    before = service.ask("/healthz")[1]["rules"]
    project.write_rules("; A comment.\n" + (project.folder / "support.meld").read_text())
    wait_until(lambda: service.ask("/healthz")[1]["rules"] != before)


def test_a_second_click_or_key_press_does_not_reach_the_next_card(project: Project, page: Page) -> None:
    service = project.serve()
    numbers = [hold(service, amount=amount) for amount in (110, 120, 130, 140)]
    visit(page, service)
    for number in numbers:
        card(page, number).get_by_label("Your reason").fill("Checked.")
    approve = [card(page, number).get_by_role("button", name="Approve once") for number in numbers]

    def top() -> float:
        return float(approve[1].evaluate("button => button.getBoundingClientRect().top"))

    # The second click comes once the answer is shown, and the third so late that it counts as a new one.
    approve[0].hover()
    before = top()
    for count in (1, 2, 1):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(card(page, numbers[0])).to_contain_text("Kim approved this")
    assert top() >= before

    # A double click that began on something else.
    approve[1].hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)

    tab_to(page, approve[2])
    for _ in range(3):
        page.keyboard.press("Enter")
        expect(card(page, numbers[2])).to_contain_text("Kim approved this")
    assert [state(service, number) for number in numbers] == ["approved", "pending", "approved", "pending"]


def test_the_first_answer_stands_and_taking_it_back_is_its_own_action(
    project: Project, page: Page, new_page: Callable[[], Page]
) -> None:
    service = project.serve()
    number = hold(service, amount=250)
    other = new_page()
    visit(other, service, name="Ann")
    visit(page, service, name="Lee")
    expect(card(page, number)).to_be_visible()
    with without_polls(page):
        answer(card(other, number), "Approve once", "The photo shows it.")
        expect(card(other, number)).to_contain_text("Ann approved this")
        answer(card(page, number), "Deny", "Too much.")
        expect(page.get_by_role("alert").filter(has_text="Your answer was not taken")).to_be_in_viewport()
        for text in ("Ann approved this", "Reason: The photo shows it.", "Your reason was not recorded: Too much."):
            expect(card(page, number)).to_contain_text(text)
        assert state(service, number) == "approved"

    tab_to(page, page.get_by_text("Take this approval back"))
    for key in ("Enter", "Tab", "N", "o", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(card(page, number)).to_contain_text("Lee denied this")
    assert [project.records()[-1][key] for key in ("event", "by", "because")] == ["denied", "Lee", "No"]
    poll(other)
    expect(card(other, number)).to_contain_text("Lee denied this")


def test_after_an_edit_a_card_is_stale_and_a_denial_still_stands(project: Project, page: Page) -> None:
    service = project.serve()
    denied, pressed, untouched = [hold(service, amount=amount) for amount in (110, 120, 130)]
    visit(page, service)
    answer(card(page, denied), "Deny")
    expect(card(page, denied)).to_contain_text("Kim denied this")
    card(page, untouched).get_by_label("Your reason").fill("Half a thought")
    with without_polls(page):
        add_a_comment(project, service)

        answer(card(page, pressed), "Approve once")
        expect(page.get_by_text("Your answer was not taken")).to_be_in_viewport()

    for number in (pressed, untouched):
        expect(card(page, number)).to_contain_text("The rules have changed since this was held")
        expect(card(page, number).get_by_role("button")).to_have_count(0)
        expect(card(page, number).get_by_role("checkbox")).to_be_disabled()
        assert state(service, number) == "pending"
    expect(card(page, untouched)).to_contain_text("Half a thought")

    again = service.ask("/v1/guard", {"agent": "helpdesk", "action": "refund", "args": {"amount": 110}})[1]
    assert (again["outcome"], again["approval"]) == ("deny", denied)
    page.get_by_role("link", name="2 stale calls").press("Enter")
    expect(page.get_by_role("article")).to_have_count(2)
    expect(card(page, pressed)).to_contain_text("support.meld:17, of earlier rules")


def test_an_expired_card_says_so_and_takes_no_answer(project: Project, page: Page) -> None:
    with (project.folder / "meld.toml").open("a") as settings:
        settings.write("[guard]\napproval_seconds = 5\n")
    service = project.serve()
    visit(page, service)
    pressed, untouched = [hold(service, amount=amount) for amount in (110, 120)]
    poll(page)
    expect(card(page, untouched)).to_be_visible()
    with without_polls(page):
        wait_until(lambda: state(service, untouched) == "expired")
        answer(card(page, pressed), "Approve once")
        expect(page.get_by_text("Your answer was not taken")).to_contain_text("has expired")

    # No record tells of an expiry.
    page.clock.fast_forward(60_000)
    for number in (pressed, untouched):
        expect(card(page, number)).to_contain_text("Nobody answered in time.")
        expect(card(page, number).get_by_role("button")).to_have_count(0)
        assert state(service, number) == "expired"


def test_an_old_card_does_not_answer_the_call_that_has_its_number_in_a_new_store(project: Project, page: Page) -> None:
    service = project.serve()
    numbers = [hold(service, amount=amount) for amount in (110, 120)]
    visit(page, service)
    old = page.get_by_role("article").filter(has=page.get_by_text("110", exact=True))
    page.get_by_role("checkbox").nth(1).check()
    with without_polls(page):
        service = project.restart(service, "--store", "another")
        assert [hold(service, amount=amount) for amount in (480, 490)] == numbers

        answer(old, "Approve once")
        expect(old).to_contain_text("The store no longer has this call")
        page.get_by_label("One reason").fill("Checked.")
        page.get_by_role("button", name="Approve 1").press("Enter")
        expect(page.get_by_text("You approved 0 calls. Your answer was not taken for 1")).to_be_in_viewport()
        assert [state(service, number) for number in numbers] == ["pending", "pending"]

    expect(page.get_by_role("article")).to_have_count(4)
    expect(page.get_by_role("article").nth(2).get_by_label("Your reason")).to_be_empty()
    if page.viewport_size == {"width": 1280, "height": 800}:
        inspect(page, "conflict")
