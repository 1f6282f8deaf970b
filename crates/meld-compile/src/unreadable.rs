//! Warnings about conditions that read what no request will hold, or another value than was meant.

use std::collections::BTreeSet;

use foldhash::HashSet;
use meld_syntax::{Diagnostic, Span, closest};

use crate::problems::{Problems, abridged};
use crate::program::{Expr, Parameter, Part, Pattern, Program};

/// An `arg` in a definition is compared with so many parameters, which bounds the work for each.
const MOST_COMPARED: usize = 1_000;

/// A place where a condition reads the request.
#[derive(Clone, Debug)]
pub(crate) struct Reading {
    /// The action of the norm or check.
    pub(crate) action: Pattern,
    pub(crate) operand: Expr,
    pub(crate) span: Span,
    pub(crate) purpose: Purpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// The span is an `arg`'s or a `context`'s key, written without quotes.
    Key,
    /// The same for an `arg` in a definition, which any action's norms may use.
    SharedKey,
    /// The value is searched by `matches` or `mentions`.
    Search,
    /// The span is a variable for the argument at this position. The operand is the `arg` of the same name.
    Variable(u32),
}

/// `parameters_of` gives an action's parameters, inherited ones included.
pub(crate) fn warn_of_unreadable<'a>(
    program: &'a Program<'_>,
    parameters_of: impl Fn(u32) -> &'a [Parameter],
    problems: &mut Problems,
) {
    let declared: BTreeSet<&str> =
        program.parameters.values().flatten().map(|parameter| parameter.name.as_str()).collect();
    let required: HashSet<&str> =
        program.requirements.iter().map(|requirement| requirement.key.as_str()).collect();
    for Reading { action, operand, span, purpose } in &program.readings {
        let action = if let Pattern::Name(action) = *action { Some(action) } else { None };
        let parameters = action.map_or(&[][..], &parameters_of);
        let parameter = match operand {
            Expr::Argument(name) => parameters.iter().find(|parameter| parameter.name == *name),
            Expr::Position(position, items) if items.is_empty() => parameters.get(*position as usize),
            _ => None,
        };
        // An action under this one may add parameters.
        let has_heirs = action.is_none_or(|action| program.usages[action as usize].plays(&[Part::Parent]));
        problems.extend(match (purpose, operand, parameter) {
            (Purpose::Search, _, Some(parameter)) if program.text(parameter.kind) == "List" => {
                Some(searched_list(*span, parameter))
            }
            (Purpose::Variable(position), _, Some(named)) => parameters
                .get(*position as usize)
                .filter(|matched| matched.name != named.name)
                .map(|matched| misplaced_variable(*span, named, matched)),
            (Purpose::Key, Expr::Context(key), _) if !required.contains(key.as_str()) => {
                dotted_key("context", key, *span)
            }
            (Purpose::Key, Expr::Argument(name), None)
                if !(has_heirs && declared.contains(name.as_str())) =>
            {
                let known = parameters.iter().map(|parameter| parameter.name.as_str());
                dotted_key("arg", name, *span)
                    .or_else(|| misspelt_argument(name, *span, known, "the action has no"))
            }
            (Purpose::SharedKey, Expr::Argument(name), _) if !declared.contains(name.as_str()) => {
                let known = declared.iter().copied().take(MOST_COMPARED);
                dotted_key("arg", name, *span)
                    .or_else(|| misspelt_argument(name, *span, known, "no action has a"))
            }
            _ => None,
        });
    }
}

fn searched_list(span: Span, parameter: &Parameter) -> Diagnostic {
    Diagnostic::warning(
        "searched-list",
        span,
        format!("`{}` is a list, and only text can be searched", parameter.name),
    )
    .label(span, "a list here puts the test in doubt")
    .label(parameter.span, "it is declared here")
    .help("ask `(in value list)`, or match single items with a list pattern")
}

fn misplaced_variable(span: Span, named: &Parameter, matched: &Parameter) -> Diagnostic {
    let (name, other) = (abridged(&named.name), abridged(&matched.name));
    let message = format!("`?{name}` has the value of the argument `{other}`");
    Diagnostic::warning("misplaced-variable", span, message)
        .label(span, "a variable matches by its position, and not by its name")
        .label(named.span, format!("`{name}` is declared here"))
        .help(format!("write `*` for each argument before it in the pattern, or use `(arg {name})`"))
}

fn dotted_key(function: &str, key: &str, span: Span) -> Option<Diagnostic> {
    let (first, rest) = key.split_once('.').filter(|(first, rest)| !first.is_empty() && !rest.is_empty())?;
    let meant = abridged(&format!("(field ({function} {first}) {rest})"));
    let warning = Diagnostic::warning("dotted-key", span, format!("`{function}` does not follow dots"))
        .label(span, "this is read as one key")
        .help(format!("write `{meant}`, or put the key in quotes if it really has a dot"));
    Some(warning)
}

/// A request may carry arguments that are not declared, so only a near miss is reported.
fn misspelt_argument<'a>(
    name: &str,
    span: Span,
    known: impl Iterator<Item = &'a str>,
    opening: &str,
) -> Option<Diagnostic> {
    let meant = closest(name, known)?;
    let warning =
        Diagnostic::warning("unknown-argument", span, format!("{opening} parameter `{}`", abridged(name)));
    Some(warning.label(span, "no such parameter").did_you_mean(meant))
}

/// A warning for a dotted path, written without quotes, with a step that can only be taken for a key.
pub(crate) fn odd_step(path: &str, span: Span) -> Option<Diagnostic> {
    path.split('.').find_map(|step| {
        let help = if step.starts_with('?') {
            "a path cannot hold a variable"
        } else if !step.is_empty() && step.bytes().all(|byte| byte.is_ascii_digit()) {
            "a path does not index a list; `(at list 0)` does"
        } else {
            return None;
        };
        let warning = Diagnostic::warning(
            "odd-path",
            span,
            format!("`{}` is read as the key of a map", abridged(step)),
        );
        Some(
            warning
                .label(span, "in this path")
                .help(format!("{help}. Put the path in quotes if the key is meant")),
        )
    })
}
