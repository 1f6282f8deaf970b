//! A request on the command line.

use std::collections::HashSet;

use clap::Args;
use ddic_engine::{Quoted, Request, Value, normalize, seconds_of};
use meld_compile::read_action;
use meld_syntax::Sources;

use crate::outcome::Failure;
use crate::output::{Format, print_diagnostics_aside};

const HOW: &str = "write it as MELD, in the shell's quotes: '(pay 250 \"ACME Ltd\")'";

#[derive(Args)]
pub(super) struct RequestArguments {
    /// Who asks
    #[arg(required_unless_present = "batch")]
    agent: Option<String>,
    /// What they want to do: '(action value…)', or a name alone
    #[arg(required_unless_present = "batch")]
    action: Option<String>,
    /// A role that the agent has for this request (repeatable)
    #[arg(long = "role", value_name = "ROLE")]
    roles: Vec<String>,
    /// A fact about the circumstances (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    context: Vec<String>,
    /// An argument by its parameter's name (repeatable)
    #[arg(long = "arg", value_name = "NAME=VALUE")]
    named: Vec<String>,
    /// The time of the request, such as 2026-01-31T09:30:00Z; without it, (now) is unknown
    #[arg(long, value_parser = read_time)]
    time: Option<i64>,
}

fn read_time(text: &str) -> Result<i64, &'static str> {
    seconds_of(text).ok_or("write a date or a time, such as 2026-01-31T09:30:00Z")
}

impl RequestArguments {
    pub(super) fn read(&self, format: Format) -> Result<Request<'static>, Failure> {
        let (Some(agent), Some(action)) = (&self.agent, &self.action) else {
            return Err(Failure::new("a request needs an agent and an action"));
        };
        let is_word = !action.is_empty()
            && !action.contains(|character: char| character.is_whitespace() || "()\";".contains(character));
        if !is_word && !action.contains('(') {
            return Err(Failure::new("the request cannot be read: its action has no brackets").help(HOW));
        }
        let mut request =
            read_meld("ACTION", agent, if is_word { format!("({action})") } else { action.clone() }, format)?;
        if !self.named.is_empty() && !request.arguments().is_empty() {
            return Err(Failure::new("arguments are given both by position and with `--arg`")
                .help("give them all in the action, or all by name"));
        }
        if let Some(time) = self.time {
            request = request.time(time);
        }
        for role in &self.roles {
            request = request.role(role.clone());
        }
        for (key, value) in read_pairs("--context", &self.context, format)? {
            request = request.context(key.to_owned(), value.into_owned());
        }
        for (name, value) in read_pairs("--arg", &self.named, format)? {
            request = request.named(name.to_owned(), value.into_owned());
        }
        Ok(request)
    }
}

/// Reads one `(name value…)`. `origin` stands for its file in diagnostics.
fn read_meld(origin: &str, agent: &str, text: String, format: Format) -> Result<Request<'static>, Failure> {
    let mut sources = Sources::default();
    let file = sources.add(origin, text);
    read_action(&sources, file, agent).map_err(|diagnostics| {
        print_diagnostics_aside(format, &sources, &diagnostics);
        Failure::new("the request cannot be read").help(HOW)
    })
}

pub(crate) fn read_pairs<'a>(
    option: &str,
    pairs: &'a [String],
    format: Format,
) -> Result<Vec<(&'a str, Value<'a>)>, Failure> {
    let mut seen = HashSet::new();
    let read_pair = |pair: &'a String| {
        let Some((key, text)) = pair.split_once('=').filter(|(key, _)| !key.is_empty()) else {
            return Err(Failure::new(format!("`{option}` takes `KEY=VALUE`, not `{pair}`")));
        };
        if !seen.insert(normalize(key)) {
            return Err(Failure::new(format!("`{option}` gives `{key}` twice")));
        }
        Ok((key, read_value(option, key, text, format)?))
    };
    pairs.iter().map(read_pair).collect()
}

/// Text stays as the shell passed it. Only what may be a number, a list or a string is read as MELD.
fn read_value<'a>(option: &str, key: &str, text: &'a str, format: Format) -> Result<Value<'a>, Failure> {
    let may_be_number =
        !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit() || b"-.".contains(&byte));
    if !may_be_number && !text.starts_with(['(', '"']) {
        return Ok(text.into());
    }
    match read_meld(option, "", format!("({} {text})", Quoted(key)), format)?.arguments() {
        [value] => Ok(value.clone()),
        _ => Err(Failure::new(format!("`{option}` gives `{key}` more than one value"))
            .help("put a list in brackets, and text that starts with a bracket in double quotes")),
    }
}
