//! Requests that come close to a given rule, since random ones would meet none.

use ddic_engine::{Bundle, EarlierCall, History, Number, Request, Status, Value};
use meld_syntax::{Kind, Node, Sources, parse};

/// A request for the agent and action of a form. `salt` picks what fills its variables, and what it leaves out.
pub(crate) fn aimed_at(form: &str, salt: usize) -> Option<Request<'static>> {
    let mut sources = Sources::default();
    let file = sources.add("", form);
    let tree = parse(&sources, file);
    let (head, items) = tree.forms.first()?.call()?;
    let (agent, action) = match items {
        [_, agent, action, ..] if head.ends_with("-WRT") => (agent, action),
        [agent, action, ..] if !head.ends_with("ToBe") && !is_plan_constraint(head) => (agent, action),
        _ => (items.first()?, items.first()?),
    };
    let call = action.list().filter(|_| glob(action).is_none()).unwrap_or(std::slice::from_ref(action));
    let (name, patterns) = call.split_first()?;
    let text = |node: &Node<'_>| value(node, 0).as_text().unwrap_or("anyone").to_owned();
    let mut request = Request::new(text(agent), text(name));
    for (pattern, salt) in patterns.iter().zip(salt..).filter(|(_, salt)| salt % 11 != 0) {
        request = request.arg(if salt % 7 == 0 { filler(salt / 7) } else { value(pattern, salt) });
    }
    if salt.is_multiple_of(3) {
        return Some(request);
    }
    // Names among the options are likely to be the keys and values that the conditions ask for.
    let mut words = Vec::new();
    items.iter().for_each(|item| collect_names(item, &mut words));
    words.truncate(12);
    let is_named = request.arguments().is_empty();
    for (word, salt) in words.iter().zip(salt..) {
        request = request.context(word.clone(), filler(salt));
        if is_named {
            request = request.named(word.clone(), filler(salt + 1));
        }
    }
    let word = words.get(salt % words.len().max(1)).cloned().unwrap_or_default();
    Some(request.role(word.clone()).context("ddic_context", word))
}

/// The request with a time, a session, `earlier` as its history, and then the records that the rules ask for.
pub(crate) fn with_facts(
    bundle: &Bundle,
    request: Request<'static>,
    earlier: &[Request<'static>],
    salt: usize,
) -> Request<'static> {
    let call = |(request, salt): (&Request<'_>, usize)| {
        let mut call = EarlierCall::new(request).status(Status::ALL[salt % 5 % 3]);
        call.time = [Some(990), Some(i64::MIN), None, Some(1000), Some(i64::MAX), Some(400)][salt % 6];
        call.end = [0, 0, 2, EarlierCall::RUNNING][salt % 4];
        if salt.is_multiple_of(7) { call } else { call.result(filler(salt)) }
    };
    let history: History = earlier.iter().zip(salt..).map(call).collect();
    let mut request =
        request.time(if salt.is_multiple_of(13) { i64::MIN } else { 1000 }).session("s1").history(history);
    for round in 0..2 {
        for (need, salt) in bundle.explain(&request).needs.into_iter().take(4).zip(salt + round..) {
            request = request.lookup(&need.table, &need.key, filler(salt));
        }
    }
    request
}

/// Calls for the actions that a form's `calls`, `called` and `:since` name.
pub(crate) fn calls_read_by(form: &str, salt: usize) -> Vec<Request<'static>> {
    let starts = ["(calls ", "(called ", ":since "].into_iter().flat_map(|word| form.match_indices(word));
    let actions = starts.filter_map(|(start, word)| first_form(&form[start + word.len()..]));
    actions
        .take(4)
        .zip(salt..)
        .filter_map(|(action, salt)| aimed_at(&format!("(oughtToBe {action})"), salt))
        .collect()
}

/// The start of `text`, up to a space or a closing bracket that is within no brackets.
fn first_form(text: &str) -> Option<&str> {
    let mut depth = 0;
    let end = text.find(|character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        depth < 0 || (depth == 0 && character == ' ')
    })?;
    Some(&text[..end])
}

fn is_plan_constraint(head: &str) -> bool {
    ["obligate", "forbidAggregate", "requirePrecondition"].iter().any(|start| head.starts_with(start))
}

fn glob<'node>(node: &'node Node<'_>) -> Option<&'node str> {
    node.call()
        .filter(|call| call.0 == "glob")
        .map(|(_, items)| items.first().and_then(Node::text).unwrap_or("a/b"))
}

fn value(pattern: &Node<'_>, salt: usize) -> Value<'static> {
    if let Some(glob) = glob(pattern) {
        return glob.replace(['*', '?'], "x").into();
    }
    match &pattern.kind {
        Kind::Name(text) | Kind::String(text) => text.to_string().into(),
        Kind::Number(number) => number.parse::<Number>().ok().into(),
        Kind::List(items) => {
            Value::List(items.iter().zip(salt..).map(|(item, salt)| value(item, salt)).collect())
        }
        Kind::Variable(_) | Kind::Wildcard => filler(salt),
    }
}

fn filler(salt: usize) -> Value<'static> {
    match salt % 8 {
        0 => "nurse".into(),
        1 => 7.into(),
        2 => "docs/../e\u{301}\u{1b}[2J".into(),
        3 => Value::List(vec!["eu".into(), 2.5.into()]),
        4 => Value::Map(vec![("to".into(), Value::Map(vec![("address".into(), "a@clinic.example".into())]))]),
        5 => "STRASSE".into(),
        6 => (-300).into(),
        _ => Value::Null,
    }
}

fn collect_names(node: &Node<'_>, names: &mut Vec<String>) {
    match node.list() {
        Some(items) => items.iter().skip(1).for_each(|item| collect_names(item, names)),
        None => names
            .extend(node.name().filter(|name| !names.iter().any(|known| known == name)).map(str::to_owned)),
    }
}
