"""The page while the service hangs, is out of reach, or no longer takes the token."""

import signal

import pytest
from playwright.sync_api import Page, Route, expect

from browser import answer, card, hold, inspect, poll, sign_in, state, visit, without_polls
from conftest import Project, wait_until

pytest_plugins = ["browser"]


def bad_gateway(route: Route) -> None:
    route.fulfill(status=502, content_type="text/html", body="<html><h1>502 Bad Gateway</h1></html>")


@pytest.mark.usefixtures("each_width")
def test_a_hung_service_turns_the_buttons_off_until_it_is_back(project: Project, page: Page) -> None:
    service = project.serve()
    number = [hold(service, amount=amount) for amount in range(110, 116)][-1]
    visit(page, service)
    card(page, number).get_by_label("Your reason").fill("Half a thought")
    service.process.send_signal(signal.SIGSTOP)
    outage = page.get_by_role("alert").filter(has_text="The service has not answered within 10 seconds")
    wait_until(lambda: poll(page) or outage.is_visible())
    expect(outage).to_be_in_viewport()
    approve = card(page, number).get_by_role("button", name="Approve once")
    expect(approve).to_be_disabled()
    approve.press("Enter")

    service.process.send_signal(signal.SIGCONT)
    poll(page)
    expect(outage).to_be_hidden()
    assert state(service, number) == "pending"
    expect(card(page, number).get_by_label("Your reason")).to_have_value("Half a thought")
    page.keyboard.press("Enter")
    expect(card(page, number)).to_contain_text("Kim approved this")


@pytest.mark.usefixtures("each_width")
def test_a_proxys_error_page_is_named_and_an_answer_that_arrived_anyway_is_shown(project: Project, page: Page) -> None:
    service = project.serve()
    number = hold(service, amount=250)
    visit(page, service)
    expect(card(page, number)).to_be_visible()
    with without_polls(page):
        page.route("**/v1/**", bad_gateway)
        page.route("**/approve", lambda route: route.fetch() and bad_gateway(route))
        answer(card(page, number), "Approve once", "The photo shows it.")
        expect(page.get_by_text("status 502. Your answer may or may not be on record")).to_be_in_viewport()
        expect(card(page, number).get_by_label("Your reason")).to_have_value("The photo shows it.")

    poll(page)
    expect(page.locator("#outage")).to_contain_text("a proxy or gateway answered with status 502")
    if page.viewport_size == {"width": 1280, "height": 800}:
        inspect(page, "outage")

    page.unroute("**/v1/**")
    poll(page)
    expect(card(page, number)).to_contain_text("Kim approved this")
    expect(card(page, number)).not_to_contain_text("not recorded")


def test_a_view_that_could_not_be_loaded_is_loaded_once_it_can_be(project: Project, page: Page) -> None:
    service = project.serve()
    hold(service, amount=250)
    page.route("**/v1/trail?*", bad_gateway)
    visit(page, service, "#audit")
    expect(page.get_by_text("This view could not be loaded")).to_be_in_viewport()
    page.unroute("**/v1/trail?*")
    poll(page)
    expect(page.locator("#records > li")).to_have_count(2)
    expect(page.get_by_text("This view could not be loaded")).to_be_hidden()

    project.write_rules("(")
    wait_until(lambda: service.ask("/healthz")[1]["status"] == "stale")
    poll(page)
    expect(page.get_by_text("The last edit of the rules is not in force")).to_be_visible()


def test_a_revoked_token_is_named_and_only_the_same_person_gets_their_text_back(project: Project, page: Page) -> None:
    agent = project.token("--agent", "helpdesk")
    tokens = project.folder / "tokens.toml"
    without_approvers = tokens.read_text()
    token = project.token("--approver", "kim")
    service = project.serve("--tokens", "tokens.toml")
    service.ask("/v1/guard", {"action": "refund", "args": [250]}, agent)
    page.goto(service.url)
    sign_in(page, token)
    page.get_by_label("Your reason").fill("Half a thought")

    def replace_token(old: str, name: str) -> str:
        tokens.write_text(without_approvers)
        new = project.token("--approver", name)
        wait_until(lambda: [service.ask("/v1/status", token=token)[0] for token in (old, new)] == [401, 200])
        poll(page)
        expect(page.get_by_text("the service no longer accepts your token")).to_be_in_viewport()
        expect(page.get_by_role("article")).to_have_count(0)
        sign_in(page, new)
        expect(page.locator("#approver")).to_have_text(name)
        return new

    token = replace_token(token, "kim")
    expect(page.get_by_label("Your reason")).to_have_value("Half a thought")
    replace_token(token, "lee")
    expect(page.get_by_label("Your reason")).to_be_empty()


def test_a_session_that_cannot_be_read_does_not_hide_the_queue(project: Project, page: Page) -> None:
    service = project.serve()
    call = {"agent": "helpdesk", "action": "refund", "args": {"amount": 110}, "session": "chat-1"}
    in_session, other = service.ask("/v1/guard", call)[1]["approval"], hold(service, amount=120)
    page.route(f"**/v1/cards/{in_session}", lambda route: route.fulfill(status=503, json={"error": "it is damaged"}))
    visit(page, service)
    expect(card(page, in_session)).to_contain_text("The earlier calls could not be read.")
    expect(card(page, other)).to_be_visible()
