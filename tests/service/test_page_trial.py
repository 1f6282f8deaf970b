"""Trying a request on the page."""

import pytest
from playwright.sync_api import Page, expect

from browser import MARKUP, inspect, poll, visit
from conftest import Project, wait_until

pytest_plugins = ["browser"]


def try_refund(page: Page, arguments: str) -> None:
    form = page.locator("#trial")
    form.get_by_label("Agent").fill("helpdesk")
    form.get_by_label("Arguments").fill(arguments)
    form.get_by_label("Action").fill("refund")
    page.keyboard.press("Enter")


@pytest.mark.usefixtures("each_width")
def test_it_says_what_the_guard_would_do_and_counts_nothing(project: Project, page: Page) -> None:
    service = project.serve()
    visit(page, service, "#try")
    headline = page.locator("#trial-result h2")
    for arguments, outcome in [
        ("amount = 40", "Allow"),
        ('{\n  "amount": 250\n}', "Hold"),
        ("900", "Deny"),
        ("amount = 100.000000000000000001", "Hold"),
    ]:
        try_refund(page, arguments)
        expect(headline.locator(".badge")).to_have_text(outcome)
        expect(headline).to_be_in_viewport()
    expect(page.locator("#trial-result dd")).to_have_text(["100.000000000000000001"])
    assert service.ask("/v1/audit?event=call")[1]["records"] == []


def test_it_shows_what_was_read_and_marks_what_an_edit_has_outdated(project: Project, page: Page) -> None:
    service = project.serve()
    visit(page, service, "#try")
    result = page.locator("#trial-result")
    for arguments, place in [('{"amount": 250', "The arguments field"), ('amount = 5\ntags = ["a"', "tags")]:
        try_refund(page, arguments)
        expect(page.get_by_text(f"{place} starts like JSON, but is not valid JSON")).to_be_in_viewport()
        expect(result).to_be_empty()
    try_refund(page, f"amount = 1,000\nnote = {MARKUP}")
    expect(result).to_contain_text('"amount": "1,000"')
    expect(result.locator("dd")).to_have_text(["1,000", MARKUP])

    try_refund(page, "amount = 250\norder = A-1042")
    expect(result).to_contain_text("A supervisor signs off")
    inspect(page, "try")
    before = service.ask("/healthz")[1]["rules"]
    project.write_rules("(actionParameter refund amount Amount) (permittedToDo * refund)")
    wait_until(lambda: service.ask("/healthz")[1]["rules"] != before)
    poll(page)
    expect(page.get_by_text("this result is outdated")).to_be_visible()
    page.get_by_role("button", name="Ask the guard").click()
    expect(result.locator(".badge")).to_have_text("Allow")
    expect(page.get_by_text("this result is outdated")).to_be_hidden()
