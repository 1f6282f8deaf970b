//! Renaming. After it, a request with the new name gets the verdict that the old name got; a rename
//! that cannot promise that is refused.

use std::collections::HashMap;

use ddic_engine::write::{Matcher, TextMatcher};
use ddic_engine::{Quoted, Status, Value, normalize};
use meld_author::Kind;
use meld_compile::program::ACTION_TYPES;
use meld_compile::program::{Expr, MatcherId, Operator, Pattern, Program, Target};
use meld_compile::{Compiled, RuleBase, compile_program};
use meld_syntax::{FileId, Node, Sources, Span, parse};

use crate::analysis::Analysis;
use crate::index::{Space, Word};
use crate::slot::{Slot, text_of};

/// Names that mean something to the compiler or to JSON.
const RESERVED: [&str; 5] = [ACTION_TYPES[0], ACTION_TYPES[1], "Top", "true", "false"];

/// The space and the uses of a word, or why it cannot be renamed at all.
pub(crate) fn prepare<'a>(analysis: &'a Analysis, word: &Word) -> Result<(Space, Vec<&'a Word>), String> {
    let old = analysis.index().text(word);
    match analysis.index().uses(word, &analysis.vocabulary) {
        (Space::Keyword, _) => Err(format!("`{old}` is a word of the language")),
        (Space::Name, _) if RESERVED.contains(&old) => Err(format!("`{old}` has a fixed meaning")),
        (Space::Parameter | Space::ContextKey | Space::Setting, _) => {
            Err(format!("`{old}` is a key that requests or settings supply, and it would stop matching them"))
        }
        (Space::Table, _) => {
            Err(format!("`{old}` is a table that the host supplies, and it would stop matching"))
        }
        found => Ok(found),
    }
}

pub(crate) fn rename(analysis: &Analysis, word: &Word, written: &str) -> Result<serde_json::Value, String> {
    let index = analysis.index();
    let (old, (space, uses)) = (index.text(word), prepare(analysis, word)?);
    let (new, written) = new_name(written, matches!(space, Space::Variable(..)))?;
    if new == old {
        return Ok(analysis.edit([]));
    }
    let in_hierarchy = uses.iter().any(|word| matches!(word.slot, Slot::Child | Slot::Parent));
    let clashes = |&(other, its): &(&Word, Space)| {
        its == space
            || matches!((its, space), (Space::Variable(one, _), Space::Variable(other, _)) if one == other)
            || in_hierarchy && (its == Space::Name || matches!(other.slot, Slot::Child | Slot::Parent))
    };
    if let Some((other, _)) = index.spelt(&new, &analysis.vocabulary).into_iter().find(clashes) {
        return Err(format!(
            "`{new}` is already used at {}, and the two would merge",
            analysis.place(other.span)
        ));
    }
    if RESERVED.contains(&new.as_str()) && (space == Space::Name || in_hierarchy) {
        return Err(format!("`{new}` has a fixed meaning"));
    }
    let may_hide_a_use = |&&file: &&FileId| {
        let text = normalize(analysis.sources().get(file).text());
        [old, &new].iter().any(|name| text.contains(name) || name.contains(['"', '\\', '\n']))
    };
    if let Some(&file) = index.broken.iter().find(may_hide_a_use) {
        return Err(format!(
            "`{}` has a syntax error, so a use could be missed",
            analysis.sources().get(file).path()
        ));
    }

    let (compiled, program) = compile_program(analysis.rule_base());
    if space == Space::Name {
        refuse_if_in_settings(analysis, [old, &new])?;
        let status = [old, &new].into_iter().find(|name| Status::named(name).is_some());
        if let Some(status) = status.filter(|_| !program.queries.is_empty()) {
            return Err(format!("`{status}` is also the status of an earlier call"));
        }
        let kinds = kinds(analysis, old, &uses);
        let spelling = Spelling { program: &program, kinds: &kinds, names: [old, &new] };
        let rules = program.targets().filter(|(rule, _)| spelling.matters_to(rule)).map(|(_, span)| span);
        let limits = program.checks.iter().filter(|check| {
            check.entry.cost.iter().chain(&check.entry.limit_key).any(|value| spelling.matters_within(value))
        });
        if let Some(span) = rules.chain(limits.map(|check| check.span)).next() {
            let place = analysis.place(span);
            return Err(format!("a pattern at {place} tells `{old}` from `{new}`, so verdicts could change"));
        }
    }
    let spans: Vec<Span> = uses.iter().map(|word| word.span).collect();
    let renamed = replaced(analysis.rule_base(), &spans, &written);
    let (new_compiled, new_program) = compile_program(&renamed);
    if outline(&compiled, &program) != outline(&new_compiled, &new_program) {
        return Err(format!("with `{new}` for `{old}` the rules would mean something else"));
    }
    Ok(analysis.edit(spans.into_iter().map(|span| (span, written.as_str()))))
}

/// The text of the new name, and how to write it.
fn new_name(written: &str, is_variable: bool) -> Result<(String, String), String> {
    let mut sources = Sources::default();
    let file = sources.add("", format!("(rename {written}\n)"));
    let tree = parse(&sources, file);
    let atom: Option<&Node<'_>> = match tree.forms.as_slice() {
        [form] if tree.diagnostics.is_empty() && tree.comments.is_empty() => {
            form.call().and_then(|(_, items)| items.first().filter(|_| items.len() == 1))
        }
        _ => None,
    };
    match atom.map(|atom| (text_of(atom), &atom.kind)) {
        Some((text, meld_syntax::Kind::Variable(_))) if is_variable => Ok((text.to_owned(), text.to_owned())),
        _ if is_variable => Err(format!("`{written}` is not a variable, which is `?` and a name")),
        Some((text, meld_syntax::Kind::Name(_))) if !text.starts_with(':') => {
            Ok((text.to_owned(), Quoted(text).to_string()))
        }
        Some((text, meld_syntax::Kind::String(_))) if !text.is_empty() => {
            Ok((text.to_owned(), Quoted(text).to_string()))
        }
        _ => Err(format!("`{written}` is not one name; put it in quotes if it is meant as one")),
    }
}

/// Conditions compare with settings, which a rename does not touch.
fn refuse_if_in_settings(analysis: &Analysis, names: [&str; 2]) -> Result<(), String> {
    for (key, setting) in analysis.settings.leaves() {
        let value = setting.to_value();
        if let Some(name) = names.iter().find(|&&name| any_text(&value, &|text| text == name)) {
            return Err(format!(
                "the setting `{key}` at {} holds `{name}` too",
                analysis.place(setting.span())
            ));
        }
    }
    Ok(())
}

fn any_text(value: &Value<'_>, fits: &dyn Fn(&str) -> bool) -> bool {
    match value {
        Value::Text(text) => fits(text),
        Value::List(items) => items.iter().any(|item| any_text(item, fits)),
        Value::Map(entries) => entries.iter().any(|(_, item)| any_text(item, fits)),
        Value::Null | Value::Number(_) => false,
    }
}

/// The parts of a request in which a name may stand: those that the rules use it for, or else any.
fn kinds(analysis: &Analysis, name: &str, uses: &[&Word]) -> Vec<Kind> {
    let mut kinds = analysis.vocabulary.kinds(name);
    kinds.extend(uses.iter().filter_map(|word| match word.slot {
        Slot::Role => Some(Kind::Role),
        Slot::Action => Some(Kind::Action),
        Slot::Argument(_) | Slot::Value => Some(Kind::Value),
        _ => None,
    }));
    if kinds.is_empty() { Kind::ALL.to_vec() } else { kinds }
}

/// Finds the globs, regular expressions, terms and functions that look at a name's letters.
struct Spelling<'a> {
    program: &'a Program<'a>,
    kinds: &'a [Kind],
    names: [&'a str; 2],
}

impl Spelling<'_> {
    fn matters_to(&self, rule: &Target) -> bool {
        self.matters_to_action(rule.action, &rule.arguments)
            || self.program.conditions_of(rule).any(|test| self.matters_within(test))
    }

    fn matters_within(&self, expr: &Expr) -> bool {
        expr.walk(&self.program.definitions).any(|part| self.matters_to_part(part))
    }

    fn matters_to_action(&self, action: Pattern, arguments: &[Pattern]) -> bool {
        self.kinds.contains(&Kind::Action) && self.matters_to_pattern(action)
            || self.kinds.contains(&Kind::Value)
                && arguments.iter().any(|&each| self.matters_to_pattern(each))
    }

    fn matters_to_pattern(&self, pattern: Pattern) -> bool {
        match pattern {
            Pattern::Glob(matcher) => self.matters_to_matcher(matcher),
            Pattern::List(list) => {
                self.program.lists[list.index()].iter().any(|&item| self.matters_to_pattern(item))
            }
            _ => false,
        }
    }

    fn matters_to_part(&self, part: &Expr) -> bool {
        if let Expr::Calls(query, _) | Expr::Called(query, _) = part {
            let mut selectors = self.program.queries[query.index()].selectors();
            return selectors.any(|selector| self.matters_to_action(selector.action, &selector.arguments));
        }
        let Some((operator, [text, rest @ ..])) = part.as_call() else { return false };
        let [old, new] = self.names;
        let tells_apart = match (operator, rest) {
            (Operator::Matches, [Expr::Matcher(matcher)]) => self.matters_to_matcher(*matcher),
            (Operator::Mentions, [terms]) => self.matters_to_terms(terms),
            (Operator::Lower, _) => old.to_lowercase() != old || new.to_lowercase() != new,
            (Operator::Length, _) => old.chars().count() != new.chars().count(),
            _ => false,
        };
        tells_apart && self.may_hold_it(text)
    }

    fn may_hold_it(&self, text: &Expr) -> bool {
        let kinds: &[Kind] = match (text, text.as_call()) {
            (Expr::Agent, _) => &[Kind::Role],
            (Expr::Position(..) | Expr::Argument(_) | Expr::Context(_), _) => &[Kind::Value],
            // These are keys of an earlier call.
            (_, Some((Operator::Field, [_, Expr::Keys(keys)]))) => match keys.last().map(String::as_str) {
                Some("agent") => &[Kind::Role, Kind::Value],
                Some("action") => &[Kind::Action, Kind::Value],
                _ => &[Kind::Value],
            },
            _ => &Kind::ALL,
        };
        kinds.iter().any(|kind| self.kinds.contains(kind))
    }

    fn matters_to_terms(&self, terms: &Expr) -> bool {
        let folded = |text: &str| text.to_lowercase().to_uppercase();
        let [old, new] = self.names.map(folded);
        match terms {
            Expr::Constant(constant) => any_text(&self.program.constants[constant.index()], &|term| {
                old.contains(&folded(term)) != new.contains(&folded(term))
            }),
            Expr::Call(Operator::List, items) => items.iter().any(|item| self.matters_to_terms(item)),
            _ => false,
        }
    }

    fn matters_to_matcher(&self, matcher: MatcherId) -> bool {
        let (Matcher::Glob(_, regex, _) | Matcher::Regex(regex)) = &self.program.matchers[matcher.index()];
        let ([old, new], matcher) = (self.names, TextMatcher::new(regex));
        ddic_engine::is_unclear_to_glob(regex, old) != ddic_engine::is_unclear_to_glob(regex, new)
            || matcher.is_match(old).is_none_or(|fits| Some(fits) != matcher.is_match(new))
    }
}

/// The rule base with `text` at each of the `spans`, which are in order. Every file keeps its id.
fn replaced(rule_base: &RuleBase, spans: &[Span], text: &str) -> RuleBase {
    let mut by_file: HashMap<FileId, Vec<Span>> = HashMap::new();
    spans.iter().for_each(|&span| by_file.entry(span.file).or_default().push(span));
    let mut sources = Sources::default();
    for (file, source) in rule_base.sources.iter() {
        let (mut edited, mut kept) = (String::new(), 0);
        for span in by_file.remove(&file).unwrap_or_default() {
            edited.extend([&source.text()[kept..span.start as usize], text]);
            kept = span.end as usize;
        }
        sources.add(source.path(), edited + &source.text()[kept..]);
    }
    RuleBase { sources, ..rule_base.clone() }
}

/// What a rename must leave as it is: how much was read, the errors, and the verdict of each `expect`.
fn outline(compiled: &Compiled, program: &Program<'_>) -> impl PartialEq + use<> {
    let errors = compiled.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
    let requests = compiled.expectations.iter().map(|expectation| &expectation.request);
    let verdicts = requests.map(|request| compiled.bundle.as_ref().map(|bundle| bundle.decide(request)));
    (
        [
            program.names.len(),
            program.edges.len(),
            program.norms.len(),
            program.checks.len(),
            program.codes.len(),
            program.definitions.len(),
            program.queries.len(),
        ],
        errors.map(|error| error.code).collect::<Vec<_>>(),
        verdicts.collect::<Vec<_>>(),
    )
}
