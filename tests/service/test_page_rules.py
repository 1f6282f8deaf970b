"""The Rules view and its drafts, in Chromium."""

import subprocess

import pytest
from playwright.sync_api import Locator, Page, expect

from browser import MARKUP, inspect, poll, tab_to
from conftest import Project, Service, wait_until

pytest_plugins = ["browser"]

RULES = """(actionParameter refund amount Number)
(actionParameter refund order Text)
(genls trainee helpdesk)

(permittedToDo-WRT Support helpdesk refund)

; Large refunds are read by a person first.
(requireApproval * (refund ?amount)
  :when (> ?amount 100)
  :because "A supervisor signs off refunds over 100.")

(define (gift ?order) (matches ?order (glob "GIFT-*")))
(forbiddenToDo * (refund ?amount ?order)
  :when (and (> ?amount 20) (or (gift ?order) (= ?order unknown)))
  :because "Gift cards are not refunded.")
(limitBudget * (refund ?amount) :max 500 :per 86400 :cost ?amount)

(expect undecidable helpdesk (refund 5 A1) :reason check_required)
"""


def serve(project: Project) -> Service:
    project.write_rules(RULES)
    service = project.serve()
    for amount, order in [(15, "A1"), (40, "A2"), (250, "A3"), (30, "GIFT-7"), (60, MARKUP)]:
        service.ask("/v1/guard", {"agent": "helpdesk", "action": "refund", "args": {"amount": amount, "order": order}})
    return service


def press(page: Page, target: Locator) -> None:
    tab_to(page, target)
    page.keyboard.press("Enter")


def type_in(page: Page, target: Locator, text: str) -> None:
    """In a list of choices, typing picks the one that starts so."""
    tab_to(page, target)
    page.keyboard.type(text)


def test_each_rule_stands_in_english_beside_its_source_with_its_count(project: Project, page: Page) -> None:
    service = serve(project)
    wait_until(lambda: service.ask("/v1/rule-counts")[1]["coverage"]["records"] >= 5)
    page.goto(service.url)
    press(page, page.get_by_role("link", name="Rules", exact=True))
    check, ban = (page.get_by_role("article", name=f"support.meld:{line}") for line in (8, 13))
    expect(check).to_contain_text("A person must approve first when any agent does “refund” and the argument “amount”")
    expect(check.locator("pre")).to_contain_text("; Large refunds are read by a person first.\n(requireApproval")
    expect(check).to_contain_text("Decided 1 call: 1 held")
    expect(ban).to_contain_text("Decided 1 call: 1 denied")
    expect(ban.locator("li li")).to_have_text(
        ["the test “gift” holds for the argument “order”", "the argument “order” is “unknown”"]
    )
    press(page, ban.get_by_text("Definitions that it uses"))
    expect(ban).to_contain_text("‹order› fits the pattern “GIFT-*”")
    inspect(page, "rules")

    page.get_by_label("Search the source").fill("budget")
    expect(page.get_by_role("article")).to_have_count(1)
    assert page.url.endswith("#rules?text=budget")
    page.goto(f"{service.url}/#rules?rule=support.meld:5")
    expect(page.get_by_role("article")).to_contain_text(["may do “refund”"])

    # The view follows an edit, and a rule's own text stays text.
    project.write_rules("\n" * 4 + '(permittedToBe "{}")'.format(MARKUP.replace('"', '\\"')))
    wait_until(lambda: "img" in str(service.ask("/v1/rules")[1]))
    poll(page)
    expect(page.get_by_role("article")).to_contain_text([f"Any agent may do “{MARKUP}”"])
    expect(page.locator("main img, main script, main b")).to_have_count(0)


@pytest.mark.usefixtures("each_width")
def test_a_rule_is_drafted_with_the_form_by_keyboard_and_its_patch_applies(project: Project, page: Page) -> None:
    service = serve(project)
    before = (project.folder / "support.meld").read_text()
    page.goto(f"{service.url}/#rules")
    press(page, page.get_by_role("link", name="Draft a change"))
    expect(page.get_by_label("Text of the file")).to_have_value(before)
    press(page, page.get_by_text("Add a rule with a form"))
    form = page.get_by_role("form", name="New rule")
    type_in(page, form.get_by_role("combobox", name="Who"), "helpdesk")
    type_in(page, form.get_by_role("combobox", name="What"), "refund")
    press(page, form.get_by_role("button", name="Add a condition"))
    condition = form.get_by_role("group", name="Condition")
    type_in(page, condition.get_by_label("Named"), "amount")
    type_in(page, condition.get_by_role("combobox", name="Test"), "is more")
    type_in(page, condition.get_by_label("Value"), "50.10000000000000001")
    type_in(page, form.get_by_label("Reason, which"), 'Say "no") (permittedToBe *')
    type_in(page, form.get_by_role("combobox", name="Code"), "Support")
    if page.viewport_size and page.viewport_size["width"] == 1280:
        inspect(page, "rules-form")
    # A rule that does not compile stays in the form.
    type_in(page, form.get_by_label("Wins against"), "x")
    page.keyboard.press("Enter")
    expect(form.get_by_role("alert")).to_contain_text("The rule was not added")
    page.keyboard.press("Backspace")
    press(page, form.get_by_role("button", name="Add the rule and check"))

    result = page.locator("#draft-result")
    expect(page.get_by_role("heading", name="The draft has no errors")).to_be_focused()
    expect(result.get_by_role("article")).to_contain_text(["the argument “amount” is more than 50.10000000000000001"])
    expect(result).to_contain_text("1 passed, 0 failed")
    expect(result).to_contain_text("2 of 5 recorded calls would get another verdict")
    expect(result.locator(".draft-call").last).to_contain_text("Now: PERMITTED with a budget, approval")
    expect(page.locator("main img, main script, main b")).to_have_count(0)
    if page.viewport_size and page.viewport_size["width"] == 390:
        inspect(page, "rules-draft")

    with page.expect_download() as download:
        press(page, page.get_by_role("button", name="Download the patch"))
    assert (project.folder / "support.meld").read_text() == before
    subprocess.run(["git", "apply", download.value.path()], cwd=project.folder, check=True)
    assert (project.folder / "support.meld").read_text() == page.get_by_label("Text of the file").input_value()
    assert project.meldc("test") == "1 passed, 0 failed"


def test_an_edit_of_the_text_shows_errors_and_failing_tests_and_is_never_lost(project: Project, page: Page) -> None:
    service = serve(project)
    page.goto(f"{service.url}/#rules")
    press(page, page.get_by_role("link", name="Edit support.meld:5"))
    editor, check = page.get_by_label("Text of the file"), page.get_by_role("button", name="Check the draft")
    download = page.get_by_role("button", name="Download the patch")
    expect(editor).to_be_focused()
    page.keyboard.insert_text("(permittedToDo-WRT Support helpdesk refund")
    press(page, check)
    expect(page.get_by_role("heading", name="The draft has errors")).to_be_focused()
    expect(download).to_have_count(0)

    press(page, page.get_by_role("button", name="support.meld:5").first)
    page.keyboard.insert_text("(permittedToDo-WRT Support trainee refund)")
    press(page, check)
    expect(page.get_by_role("heading", name="The draft fails 1 test")).to_be_focused()
    expect(page.locator("#draft-result")).to_contain_text("4 of 5 recorded calls")
    expect(download).to_be_visible()

    editor.press_sequentially(" ")
    expect(page.get_by_text("You have edited the draft since this check.")).to_be_visible()
    expect(download).to_have_count(0)

    # Someone else edits the file meanwhile.
    text = editor.input_value()
    project.write_rules("(permittedToBe wave)")
    wait_until(lambda: "wave" in str(service.ask("/v1/rules")[1]))
    page.get_by_role("link", name="See the rules in force").click()
    page.get_by_role("link", name="Draft a change").click()
    check.click()
    expect(page.get_by_text("has been changed since this draft was begun")).to_be_visible()
    expect(editor).to_have_value(text)
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Discard the draft").click()
    expect(editor).to_have_value("(permittedToBe wave)")


@pytest.mark.usefixtures("each_width")
def test_the_editor_wraps_long_lines_and_still_scrolls_to_a_rule(project: Project, page: Page) -> None:
    comments = f"; {'A long comment. ' * 20}\n" * 30
    project.write_rules(f"{comments}(permittedToBe wave)\n{comments}")
    page.goto(f"{project.serve().url}/#rules")
    page.get_by_role("link", name="Edit support.meld:31").click()
    editor = page.get_by_label("Text of the file")
    expect(editor).to_be_focused()
    assert editor.evaluate("it => it.value.slice(it.selectionStart, it.selectionEnd)") == "(permittedToBe wave)"
    assert editor.evaluate("it => it.scrollWidth <= it.clientWidth")
    # The rule is in the middle of the text.
    assert editor.evaluate("it => it.scrollTop < it.scrollHeight / 2")
    assert editor.evaluate("it => it.scrollTop + it.clientHeight > it.scrollHeight / 2")


def test_the_form_writes_patterns_alternatives_and_new_names(project: Project, page: Page) -> None:
    project.write_rules(RULES)
    page.goto(f"{project.serve().url}/#rules?draft=")
    form = page.get_by_role("form", name="New rule")

    def add(conditions: list[tuple[str, str, str]], join: str, expected: str) -> None:
        page.get_by_text("Add a rule with a form").click()
        for field, choice in [("Who", "A new name…"), ("What", "refund"), ("Code", "None, so nothing overrules it")]:
            form.get_by_role("combobox", name=field).select_option(label=choice)
        form.get_by_label("New agent or role").fill("temp")
        for name, test, value in conditions:
            form.get_by_role("button", name="Add a condition").click()
            row = form.get_by_role("group").last
            row.get_by_label("Named").fill(name)
            row.get_by_label("Value").fill(value)
            row.get_by_role("combobox", name="Test").select_option(label=test)
        form.get_by_label("The rule applies if").select_option(join)
        form.get_by_role("button", name="Add the rule and check").click()
        expect(page.locator("#draft-result").get_by_role("article").last).to_contain_text(expected)

    conditions = [("order", "fits the pattern", "B*"), ("amount", "is none of", '5, "6"'), ("note", "is absent", "")]
    tests = '(not (in (arg amount) (list 5 "6"))) (not (present (arg note)))'
    add(conditions, "all", f'(forbiddenToDo temp (refund * (glob "B*")) :when (and {tests}))')
    add(conditions[1:], "any", f"(forbiddenToDo temp refund :when (or {tests}))")


def test_a_bundle_can_be_read_but_not_drafted(project: Project, page: Page) -> None:
    project.meldc("build", "-o", "rules.meldb")
    page.goto(f"{project.serve('-r', 'rules.meldb').url}/#rules")
    expect(page.get_by_text("The service runs from a compiled bundle.")).to_be_visible()
    expect(page.get_by_role("article")).to_have_count(10)
    expect(page.get_by_role("link", name="Draft a change")).to_be_hidden()
