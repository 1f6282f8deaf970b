//! Verdicts and objections in words for the model that made the call.

use ddic_engine::{Decision, Explanation, Modality, Norm, Pii, Quoted, Reason, ReasonPart, Request};

use crate::judgement::Finding;
use crate::lookup::{MAX_RECORDS, MAX_ROUNDS};
use crate::objection::{
    CheckResult, MAX_COUNTED_NAME_BYTES, MAX_HOLD_BYTES, MAX_WAITING, Objection, Source, reason,
};
use crate::redact::{Hidden, Redactor};
use crate::screen::mask;
use crate::secrets::Secrets;
use crate::unresolved::{cannot_work_out, doubt_in_words, spelt};

/// So many characters of a request are quoted.
const MAX_QUOTE_CHARS: usize = 200;

/// The action with its positional arguments, such as `(read .env)`, and whether that is all as it came.
fn quote(request: &Request<'_>, hidden: Hidden<'_>) -> (String, bool) {
    let mut redactor = Redactor::cutting(hidden);
    let copy = redactor.request(request);
    let text = if copy.arguments().is_empty() { Quoted(copy.action()).to_string() } else { spelt(&copy) };
    let cut = if text.chars().nth(MAX_QUOTE_CHARS).is_some() { "…" } else { "" };
    (format!("`{text:.MAX_QUOTE_CHARS$}{cut}`"), !redactor.has_altered)
}

/// Why the norms do not permit a request. It is empty if they do.
pub(crate) fn of_verdict<'a>(
    request: &Request<'_>,
    explanation: &Explanation<'a>,
    (hidden, reads_facts): (Hidden<'_>, bool),
) -> Vec<Finding> {
    let verdict = explanation.before_checks;
    if verdict.is_permitted() {
        return Vec::new();
    }
    let (subject, is_verbatim) = quote(request, hidden);
    let place = |norm: &Norm<'_>| format!("{}:{}", norm.file(), norm.line());
    let evidence = |norm: Option<&Norm<'a>>| -> Vec<String> {
        let own = explanation.evidence.iter().filter(|evidence| Some(&evidence.norm) == norm);
        own.map(|evidence| Redactor::cutting(hidden).text(&evidence.text).into_owned()).collect()
    };
    let cite = |finding: Finding, norm: &Norm<'a>| Finding {
        rule: Some(place(norm)),
        because: worded(&reason(norm, explanation), hidden),
        evidence: evidence(Some(norm)),
        ..finding
    };
    // A ban that is only in doubt is not the reason.
    let winning = || explanation.winning.iter().filter(|norm| explanation.is_certain(norm));
    let undecidable =
        |why: &str| Finding::new("undecidable", format!("the rules cannot decide {subject}: {why}"));
    let findings: Vec<Finding> = match (verdict.decision(), verdict.reason()) {
        (_, Reason::InvalidRequest) => {
            vec![Finding::new(
                "invalid_request",
                "the arguments must be given all by position or all by name",
            )]
        }
        (_, Reason::TooManySteps) => {
            vec![
                Finding::new("invalid_request", format!("the rules take too many steps to decide {subject}"))
                    .help("do it in smaller steps"),
            ]
        }
        (Decision::Forbidden, _) if winning().next().is_none() => {
            vec![
                Finding::new("forbidden", format!("no rule allows {subject} for this agent")).help(OTHERWISE),
            ]
        }
        (Decision::Forbidden, _) => {
            let forbidden = Finding::new("forbidden", format!("{subject} is forbidden"));
            let advise =
                |finding: Finding| if finding.because.is_none() { finding.help(OTHERWISE) } else { finding };
            winning().map(|norm| advise(cite(forbidden.clone(), norm))).collect()
        }
        (_, Reason::NoApplicableNorm) => vec![undecidable("none of them covers it")],
        (_, Reason::IncompleteRequest) => {
            let findings = explanation.doubts.iter().map(|doubt| {
                // The engine may quote the start of a value, which a mask would no longer recognise.
                let is_safe = is_verbatim || !doubt.quotes_value;
                let problem = if is_safe { &doubt.problem } else { "is not a known value" };
                // The rule may not apply at all, so its reason would mislead.
                let in_words = doubt_in_words(request, doubt);
                let finding = match &in_words {
                    Some(why) => undecidable(&Redactor::cutting(hidden).text(why)),
                    None => undecidable(&format!("{} {problem}", doubt.value)),
                };
                let norm = doubt.norm.as_ref();
                Finding { rule: norm.map(place), evidence: evidence(norm), ..finding }.help(
                    if in_words.is_some() {
                        "if you can, find the value first, and then write it out in the command"
                    } else if reads_facts {
                        "if you can, supply what is missing or take the missing step, and then try again"
                    } else {
                        "if you can, give that value in a form that the rule can test"
                    },
                )
            });
            findings.collect()
        }
        _ => {
            let bans = explanation.conflicting.iter().filter(|norm| norm.modality() == Modality::Forbidden);
            bans.map(|norm| cite(undecidable("one allows it, and another forbids it"), norm)).collect()
        }
    };
    if findings.is_empty() { vec![undecidable(verdict.reason().as_str())] } else { findings }
}

fn worded(reason: &[ReasonPart], hidden: Hidden<'_>) -> Option<String> {
    (!reason.is_empty()).then(|| Redactor::cutting(hidden).reason(reason))
}

pub(crate) fn of_objection(objection: &Objection, secrets: &Secrets) -> Finding {
    match objection {
        Objection::Check(Source { form, rule, because, screened }, result) => Finding {
            rule: Some(rule.clone()),
            because: worded(because, Hidden { kinds: screened, secrets }),
            ..of_check(form, result, Hidden { kinds: screened, secrets })
        },
        Objection::Forbidden(cause) => Finding::new("forbidden", cause).help(OTHERWISE),
        Objection::Invalid(cause) => Finding::new("invalid_request", *cause),
        Objection::LookupFailed { table, key, cause } => {
            let mut redactor = Redactor::cutting(Hidden { kinds: Pii::ALL, secrets });
            let [table, key, cause] = [table, key, cause].map(|text| redactor.text(text));
            Finding::new("lookup", format!("the record `{key}` in `{table}` cannot be looked up: {cause}"))
                .help("try again later, or tell the user")
        }
        Objection::TooManyEffects => Finding::new(
            "invalid_request",
            "the call has too many effects that the rules compare with each other",
        )
        .help("do it in smaller steps"),
        Objection::TooManyLookups => {
            let message =
                format!("the rules need over {MAX_RECORDS} records, or over {MAX_ROUNDS} rounds of lookups");
            Finding::new("lookup", message).help("do it in smaller steps")
        }
        Objection::KeyInOtherCase(key) => Finding::new(
            "invalid_request",
            format!("the key `{key}` differs only in case from one that the rules test"),
        ),
        Objection::NameTooLongToCount => {
            let size = MAX_COUNTED_NAME_BYTES >> 10;
            Finding::new(
                "invalid_request",
                format!("a limit cannot count for an agent whose name is over {size} KiB"),
            )
        }
        Objection::TooLargeToHold => {
            let size = MAX_HOLD_BYTES >> 10;
            let message = format!(
                "the call needs a person's approval, and at over {size} KiB it is too large to show whole"
            );
            Finding::new("hold_limit", message).help("do it in smaller steps")
        }
        Objection::TooManyWaiting => {
            let message = format!(
                "the call needs a person's approval, and {MAX_WAITING} calls of this agent wait already"
            );
            Finding::new("hold_limit", message).help("ask the user to answer those first")
        }
        Objection::Paused { agent, rule } => {
            let finding = Finding::new("paused", format!("`{agent}` is paused, since its budget is spent"));
            Finding { rule: rule.clone(), ..finding }.help("stop, and ask the user for `meldc budget reset`")
        }
        Objection::TurnedDown { approval, by, because } => {
            let by = by.as_deref().unwrap_or_default();
            let finding =
                Finding::new("refused", format!("`{by}` has turned this call down, as approval {approval}"));
            Finding { because: because.clone(), ..finding }
                .help("do not make it again; ask the user what to do")
        }
    }
}

fn of_check(form: &str, result: &CheckResult, hidden: Hidden<'_>) -> Finding {
    match result {
        CheckResult::NeedsApproval(None) => Finding::new(form, "a person must approve this"),
        CheckResult::NeedsApproval(Some(words)) => {
            let why = cannot_work_out(&Redactor::cutting(hidden).text(words));
            Finding::new(form, format!("a person must approve this; {why}"))
        }
        CheckResult::NegativeCost => Finding::new(form, "the call's cost is negative"),
        CheckResult::NoCost => Finding::new(form, "the call's cost is missing, or is not a number"),
        // The cost is not named: it may be any argument, and so a screened value.
        CheckResult::NoKey => {
            Finding::new(form, "the limit's `:key` is missing, or is neither text nor a number")
        }
        CheckResult::OverLimit { limit, spent, wait } => {
            let window = limit.seconds.map_or(String::new(), |seconds| format!(" in {seconds} seconds"));
            let (noun, verb) = if limit.is_rate { ("limit", "used") } else { ("budget", "spent") };
            let message =
                format!("the call would pass the {noun} of {}{window}, with {spent} {verb}", limit.max);
            let finding = Finding { retry_after: *wait, ..Finding::new(form, message) };
            match wait {
                Some(seconds) => finding.help(format!("try again in {seconds} seconds")),
                None => finding.help("waiting will not help; tell the user"),
            }
        }
        CheckResult::PersonalData { place, kind } => {
            Finding::new(form, format!("{place} holds personal data of the kind `{}`", kind.as_str()))
                .help("leave that value out, in any spelling")
        }
        CheckResult::OffStyle { place, measurement } => Finding::new(form, format!("{place}: {measurement}")),
        CheckResult::StyleSkipped { place, cause } => {
            Finding::new(form, format!("{place}: skipped, since {cause}"))
        }
        CheckResult::Unsupported => Finding::new(form, "this version of MELD cannot carry out the check"),
    }
}

const OTHERWISE: &str = "do not try to get the same effect another way; tell the user what you needed";

/// A parser's message may quote a piece of its input, cut anywhere. Quotes that could be part of a
/// screened value are left out.
pub(crate) fn without_values(message: &str) -> String {
    let could_be_data =
        |quote: &str| quote.contains('@') || quote.chars().filter(|c| c.is_numeric()).count() >= 4;
    let parts = message.split('`').enumerate();
    let parts = parts.map(|(index, part)| if index % 2 == 1 && could_be_data(part) { "…" } else { part });
    mask(&parts.collect::<Vec<_>>().join("`"), Pii::ALL).into_owned()
}
