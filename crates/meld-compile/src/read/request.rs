//! Requests written as MELD: in `expect` forms, and on a command line.

use ddic_engine::{Decision, Entry, Reason, Request, Value, seconds_of};
use foldhash::HashMap;
use meld_syntax::{Diagnostic, FileId, Kind, Node, Sources, Span, parse};

use super::shape::{Call, each, is_option, misplaced, repeated};
use crate::Expectation;
use crate::problems::Problems;

/// Reads a text that holds one `(action value…)` as a request by `agent`.
pub fn read_action(
    sources: &Sources,
    file: FileId,
    agent: &str,
) -> Result<Request<'static>, Vec<Diagnostic>> {
    let mut problems = Problems::default();
    let tree = parse(sources, file);
    problems.extend(tree.diagnostics);
    let request = match tree.forms.as_slice() {
        _ if problems.has_errors() => None,
        [action] => request(&mut problems, agent.to_owned(), action),
        forms => {
            let span = forms.get(1).map_or(Span::new(file, 0, 0), |second| second.span);
            problems.fail(Diagnostic::error(
                "wrong-argument",
                span,
                "expected one action, such as `(read chart)`",
            ))
        }
    };
    request.filter(|_| !problems.has_errors()).ok_or_else(|| problems.finish())
}

/// Reads a text that holds one `(request agent (action value…) option…)`, with the options of `expect`.
pub fn read_request(sources: &Sources, file: FileId) -> Result<Request<'static>, Vec<Diagnostic>> {
    let mut problems = Problems::default();
    let tree = parse(sources, file);
    problems.extend(tree.diagnostics);
    let call = tree.forms.first().filter(|_| tree.forms.len() == 1).and_then(Call::of);
    let request = match call.filter(|call| call.name == "request").map(Call::split_options) {
        _ if problems.has_errors() => None,
        Some((call, options)) => {
            let options = problems.options(options, [":roles", ":context", ":args"]);
            let arguments = problems.exactly(call, "agent action");
            arguments.and_then(|[agent, action]| full_request(&mut problems, agent, action, options))
        }
        None => {
            problems.fail(Diagnostic::error("wrong-argument", Span::new(file, 0, 0), "expected one request"))
        }
    };
    request.filter(|_| !problems.has_errors()).ok_or_else(|| problems.finish())
}

pub(super) fn expectation(problems: &mut Problems, call: Call<'_, '_>) -> Option<Expectation> {
    let (call, options) = call.split_options();
    let [roles, context, named, reason, time] =
        problems.options(options, [":roles", ":context", ":args", ":reason", ":time"]);
    let [decision, agent, action] = problems.exactly(call, "verdict agent action")?;
    let decisions = [
        ("permitted", Decision::Permitted),
        ("forbidden", Decision::Forbidden),
        ("undecidable", Decision::Undecidable),
    ];
    let decision = choose(problems, decision, ("unknown-verdict", "verdict"), &decisions);
    let reasons: Vec<(&str, Reason)> = Reason::ALL.iter().map(|&reason| (reason.as_str(), reason)).collect();
    let reason = reason.map(|reason| choose(problems, reason, ("unknown-reason", "reason"), &reasons));
    let request = full_request(problems, agent, action, [roles, context, named]);
    let request = at_time(problems, request, time)?;
    Some(Expectation {
        span: call.span,
        scenario: None,
        request,
        decision: decision?,
        reason: reason.map_or(Some(None), |reason| reason.map(Some))?,
    })
}

pub(super) fn at_time(
    problems: &mut Problems,
    request: Option<Request<'static>>,
    time: Option<&Node<'_>>,
) -> Option<Request<'static>> {
    let Some(node) = time else { return request };
    let error = || misplaced(node, "a time").help("write one such as `\"2026-01-31T09:30:00Z\"`");
    let seconds = node.text().and_then(seconds_of).or_else(|| problems.fail(error()))?;
    Some(request?.time(seconds))
}

pub(super) fn choose<T: Copy>(
    problems: &mut Problems,
    node: &Node<'_>,
    fault: (&'static str, &str),
    choices: &[(&str, T)],
) -> Option<T> {
    let written = problems.text(node, &format!("a {}", fault.1))?;
    choices.iter().find(|(name, _)| *name == written).map(|&(_, choice)| choice).or_else(|| {
        let names: Vec<&str> = choices.iter().map(|&(name, _)| name).collect();
        let help = format!("write one of `{}`", names.join("`, `"));
        problems.fail(problems.unknown(fault, (&written, node.span), names, help))
    })
}

pub(super) fn full_request(
    problems: &mut Problems,
    agent: &Node<'_>,
    action: &Node<'_>,
    [roles, context, named]: [Option<&Node<'_>>; 3],
) -> Option<Request<'static>> {
    let agent = plain_text(problems, agent, "an agent");
    let request = request(problems, agent.clone().unwrap_or_default(), action);
    let roles = roles.map_or(&[][..], |roles| roles.list().unwrap_or(std::slice::from_ref(roles)));
    let roles: Option<Vec<String>> = each(roles, |role| plain_text(problems, role, "a role"));
    let mut pairs = |node: Option<&Node<'_>>| match node.map(|node| (node, node.list())) {
        None => Some(Vec::new()),
        Some((_, Some(pairs))) => entries(problems, pairs),
        Some((node, None)) => problems.fail(misplaced(node, "a list of `(key value)` pairs")),
    };
    let (context, named_entries) = (pairs(context), pairs(named));
    let (request, named_entries) = (agent.and(request)?, named_entries?);
    if let Some(named) = named.filter(|_| !named_entries.is_empty() && !request.arguments().is_empty()) {
        let error =
            Diagnostic::error("mixed-arguments", named.span, "arguments are given by position and by name");
        return problems
            .fail(error.label(action.span, "by position").label(named.span, "by name").help("use one way"));
    }
    let request = roles?.into_iter().fold(request, Request::role);
    let request = context?.into_iter().fold(request, |request, (key, value)| request.context(key, value));
    Some(named_entries.into_iter().fold(request, |request, (name, value)| request.named(name, value)))
}

fn request(problems: &mut Problems, agent: String, action: &Node<'_>) -> Option<Request<'static>> {
    let Some((name, arguments)) = action.list().unwrap_or(std::slice::from_ref(action)).split_first() else {
        return problems.fail(misplaced(action, "an action"));
    };
    let name = plain_text(problems, name, "the name of an action");
    let arguments: Vec<Value<'static>> = each(arguments, |argument| value(problems, argument))?;
    Some(arguments.into_iter().fold(Request::new(agent, name?), Request::arg))
}

/// An atom's text. In a request `*` and `?x` are text like any other.
pub(super) fn plain_text(problems: &mut Problems, node: &Node<'_>, wanted: &str) -> Option<String> {
    match &node.kind {
        Kind::Variable(text) => Some(text.to_string()),
        Kind::Wildcard => Some("*".to_owned()),
        _ => problems.text(node, wanted).map(Into::into),
    }
}

pub(super) fn value(problems: &mut Problems, node: &Node<'_>) -> Option<Value<'static>> {
    match (&node.kind, node.call()) {
        (_, Some(("map", pairs))) => entries(problems, pairs).map(Value::Map),
        (Kind::List(items), _) => each(items.iter(), |item| value(problems, item)).map(Value::List),
        (Kind::Number(text), _) => problems.number(text, node.span).map(Value::Number),
        (Kind::Name(text), _) if is_option(node) && !OPTIONS.contains(&&**text) => {
            Some(text.to_string().into())
        }
        _ => plain_text(problems, node, "a value").map(Value::from),
    }
}

/// Inside an action, one of these is a misplaced bracket. Any other word with a `:` is a value.
const OPTIONS: [&str; 4] = [":roles", ":context", ":args", ":reason"];

fn entries(problems: &mut Problems, pairs: &[Node<'_>]) -> Option<Vec<Entry<'static>>> {
    let mut seen: HashMap<String, Span> = HashMap::default();
    each(pairs, |pair| {
        let Some([key, given]) = pair.list() else {
            return problems
                .fail(misplaced(pair, "a `(key value)` pair").help("pairs are written `((key value) …)`"));
        };
        let text = plain_text(problems, key, "a key")?;
        if let Some(first) = seen.insert(text.clone(), key.span) {
            return problems.fail(repeated(
                "duplicate-key",
                format!("the key `{text}` is given twice"),
                first,
                key.span,
            ));
        }
        Some((text.into(), value(problems, given)?))
    })
}
