"""The audit trail and the overview on the page."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import Page, expect

from browser import hold, inspect, poll, tab_to, visit
from conftest import Project, Service

pytest_plugins = ["browser"]


def make_calls(service: Service) -> str:
    """Two are allowed, two denied and one held, which is then approved. Gives its id."""
    calls = [
        ("helpdesk", "refund", {"amount": 40, "order": "A-1038"}, "chat-80"),
        ("helpdesk", "reply", {"text": "Thank you for waiting. " * 12}, "chat-80"),
        ("helpdesk", "closeAccount", {"customer": "C-7"}, "chat-81"),
        ("cleaner", "closeAccount", {"customer": "C-9"}, "night-run"),
    ]
    for agent, action, arguments, session in calls:
        service.ask("/v1/guard", {"agent": agent, "action": action, "args": arguments, "session": session})
    number = hold(service, amount=249.9, order="A-1042")
    service.ask(f"/v1/approvals/{number}/approve", {"by": "Ann", "because": "The photo shows the damage."})
    return number


@pytest.mark.usefixtures("each_width")
def test_the_trail_is_filtered_and_the_address_keeps_the_filters(project: Project, page: Page) -> None:
    service = project.serve()
    number = make_calls(service)
    visit(page, service, "#audit")
    rows, filters = page.locator("#records > li"), page.locator("#audit-filters")
    expect(rows).to_contain_text(["The photo", "amount: 249.9", "cleaner", "Only the customer", "(cut)", "A-1038", ""])
    expect(page.locator("#known-agents option")).to_have_count(2)
    offered = page.locator("#known-actions option").evaluate_all("options => options.map(option => option.value)")
    assert offered == ["closeAccount", "refund", "reply"]

    filters.get_by_label("Show").select_option(label="Denied calls")
    expect(rows).to_contain_text(["C-9", "C-7"])
    tab_to(page, filters.get_by_label("Session"))
    page.keyboard.insert_text("chat-81")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{service.url}/#audit?session=chat-81&show=deny")
    page.reload()
    expect(rows).to_have_text([re.compile("C-7")])
    expect(filters.get_by_label("Session")).to_have_value("chat-81")

    later = (datetime.now(UTC) + timedelta(hours=1)).strftime("%Y-%m-%dT%H:%M")
    filters.get_by_label("From").fill(later)
    expect(page.get_by_text("No record fits.")).to_be_visible()
    filters.get_by_label("From").clear()
    filters.get_by_label("Before").fill(later)
    expect(rows).to_have_count(1)

    # An answer is found by its call's action, and leads to that call.
    page.goto(f"{service.url}/#audit?action=refund&show=approved")
    expect(rows).to_have_text([re.compile("The photo")])
    rows.locator("summary").press("Enter")
    tab_to(page, page.get_by_role("link", name="The call that was answered"))
    page.keyboard.press("Enter")
    expect(rows.locator("dd")).to_have_text(["249.9", "A-1042"])
    page.get_by_role("link", name=f"Card no. {number}").press("Enter")
    expect(page.get_by_role("article")).to_contain_text("Ann approved this")


def test_new_records_appear_and_paging_survives_a_restart(project: Project, page: Page) -> None:
    service = project.serve()
    for index in range(55):
        service.ask("/v1/guard", {"agent": "bot", "action": "closeAccount", "args": {"index": index}})
    visit(page, service, "#audit?agent=bot")
    shown = page.locator("#records .gist")
    expect(shown).to_have_count(50)
    service = project.restart(service)
    for agent in ("bot", "another"):
        service.ask("/v1/guard", {"agent": agent, "action": "closeAccount", "args": {"index": 55}})
    poll(page)
    expect(shown).to_have_count(51)
    page.get_by_role("button", name="Show older records").click()
    expect(shown).to_have_text([f"index: {index}" for index in reversed(range(56))])

    service = project.restart(service, "--store", "another")
    service.ask("/v1/guard", {"agent": "bot", "action": "closeAccount", "args": {"index": 99}})
    poll(page)
    expect(shown).to_have_text(["index: 99"])


def test_the_overview_counts_outcomes_and_leads_to_the_trail(project: Project, page: Page) -> None:
    service = project.serve()
    make_calls(service)
    visit(page, service, "#overview")
    expect(page.locator("#overview-totals a")).to_have_text(["Allowed2", "Held1", "Denied2"])
    expect(page.locator("#overview-rules li")).to_contain_text(["support.meld:142 denied", "support.meld:171 held"])
    expect(page.locator("#overview-agents li")).to_have_text(["helpdesk1 held, 1 denied", "cleaner1 denied"])
    page.get_by_label("Period").select_option(label="Last 7 days")
    expect(page).to_have_url(f"{service.url}/#overview?range=week")
    chart = page.get_by_role("img", name="Bar chart of outcomes over time")
    expect(chart.locator("g")).to_have_count(28)
    heights = {
        outcome: chart.locator(f"rect.series-{outcome}").evaluate_all(
            "bars => bars.reduce((sum, bar) => sum + bar.height.baseVal.value, 0)"
        )
        for outcome in ("hold", "deny")
    }
    assert heights["deny"] == pytest.approx(2 * heights["hold"]) and heights["hold"] > 0
    inspect(page, "overview")
    page.get_by_text("Show the chart as a table").press("Enter")
    assert sum(map(int, page.locator("#overview tbody td:last-child").all_inner_texts())) == 2

    page.get_by_role("link", name="Denied 2").press("Enter")
    expect(page.locator("#records > li")).to_have_count(2)
    page.get_by_role("link", name="Show the whole trail").press("Enter")
    expect(page.locator("#records > li")).to_have_count(7)
    page.locator("#records summary").nth(1).press("Enter")
    expect(page.locator("#records dd")).to_have_count(2)
    inspect(page, "audit")
