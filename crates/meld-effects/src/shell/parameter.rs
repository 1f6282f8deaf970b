//! `$name` and `${…}`.

use brush_parser::word::{Parameter, ParameterExpr as Expression, SpecialParameter};

use super::editing::{edited, edited_parameter};
use super::expand::Fields;
use super::state::Shell;
use super::tools;
use crate::files::pattern::matches;
use crate::limit::Step;
use crate::order::{Mark, Shape};
use crate::text::{ANY_WORDS, RANDOM, UNKNOWN, has_gap, known};
use crate::tracer::Tracer;

/// Trimming tries every cut, so a longer value counts as unknown.
const MAX_TRIMMED_BYTES: usize = 4096;

fn value(shell: &Shell, parameter: &Parameter) -> Vec<String> {
    let unknown = || UNKNOWN.to_owned();
    match parameter {
        Parameter::Named(name) => vec![shell.scalar(name).unwrap_or_else(unknown)],
        Parameter::NamedWithAllIndices { name, .. } => shell.get(name).unwrap_or(vec![ANY_WORDS.into()]),
        Parameter::Positional(position @ 1..) => {
            let all = shell.arguments.as_ref().filter(|all| !all.iter().any(|word| word.contains(ANY_WORDS)));
            vec![all.map_or_else(unknown, |all| all.get(*position as usize - 1).cloned().unwrap_or_default())]
        }
        Parameter::Special(SpecialParameter::AllPositionalParameters { .. }) => {
            shell.arguments.clone().unwrap_or(vec![ANY_WORDS.into()])
        }
        Parameter::Special(SpecialParameter::ShellName) => vec![shell.scalar("0").unwrap_or_else(unknown)],
        Parameter::Positional(0) => vec![shell.scalar("0").unwrap_or_else(unknown)],
        Parameter::Special(SpecialParameter::CurrentOptionFlags) | Parameter::NamedWithIndex { .. } => {
            vec![unknown()]
        }
        Parameter::Special(_) => vec![RANDOM.into()],
    }
}

impl Tracer<'_> {
    /// `source` is the expansion as it was written.
    pub(super) fn parameter(
        &mut self,
        shell: &mut Shell,
        expression: &Expression,
        source: &str,
        fields: &mut Fields,
        is_quoted: bool,
    ) -> Step {
        let mut trim = |tracer: &mut Self,
                        parameter: &Parameter,
                        pattern: &Option<String>,
                        from_end: bool,
                        longest: bool| {
            let pattern = tracer.pattern(shell, pattern.as_deref().unwrap_or_default())?;
            Ok(value(shell, parameter)
                .iter()
                .map(|text| trimmed(text, &pattern, from_end, longest))
                .collect())
        };
        let is_plain = |parameter: &Parameter| !matches!(parameter, Parameter::NamedWithIndex { .. });
        let values: Vec<String> = match expression {
            Expression::RemoveSmallestSuffixPattern { parameter, indirect: false, pattern }
                if is_plain(parameter) =>
            {
                trim(self, parameter, pattern, true, false)?
            }
            Expression::RemoveLargestSuffixPattern { parameter, indirect: false, pattern }
                if is_plain(parameter) =>
            {
                trim(self, parameter, pattern, true, true)?
            }
            Expression::RemoveSmallestPrefixPattern { parameter, indirect: false, pattern }
                if is_plain(parameter) =>
            {
                trim(self, parameter, pattern, false, false)?
            }
            Expression::RemoveLargestPrefixPattern { parameter, indirect: false, pattern }
                if is_plain(parameter) =>
            {
                trim(self, parameter, pattern, false, true)?
            }
            Expression::Parameter { parameter, indirect: false } if is_plain(parameter) => {
                value(shell, parameter)
            }
            Expression::UseDefaultValues { parameter, indirect: false, default_value, .. }
                if source.contains(":-") && value(shell, parameter).concat().is_empty() =>
            {
                return self.word(shell, default_value.as_deref().unwrap_or_default(), fields, is_quoted);
            }
            Expression::UseDefaultValues { parameter, indirect: false, default_value, .. }
                if tools::is_folder(&value(shell, parameter).concat()) =>
            {
                let folder = value(shell, parameter).concat();
                let default = default_value.as_deref().unwrap_or_default();
                let fallback = self.within(Shape::Unchecked, |tracer| tracer.one_word(shell, default))?;
                vec![if source.contains(":-") {
                    tools::with_fallback(&folder, &fallback)
                } else {
                    UNKNOWN.to_owned()
                }]
            }
            _ => {
                // `${x?}` and the like end the shell.
                self.outline.mark(Mark::Stops);
                // Whatever the operator, the words after it may run commands.
                self.document(shell, source.get(1..).unwrap_or_default())?;
                // `${x@P}` expands the value once more, as a prompt.
                if source.ends_with("@P}") {
                    self.unknown_program()?;
                }
                match expression {
                    Expression::UseDefaultValues { parameter, indirect: false, .. }
                    | Expression::IndicateErrorIfNullOrUnset { parameter, indirect: false, .. }
                        if !value(shell, parameter).concat().is_empty() =>
                    {
                        value(shell, parameter)
                    }
                    Expression::AssignDefaultValues { parameter: Parameter::Named(name), .. } => {
                        shell.set(name, None);
                        vec![UNKNOWN.to_owned()]
                    }
                    Expression::ParameterLength { .. } => vec![RANDOM.into()],
                    _ => {
                        let before = edited_parameter(expression).map(|parameter| value(shell, parameter));
                        let after = before.and_then(|before| edited(expression, &before.concat()));
                        vec![after.unwrap_or_else(|| UNKNOWN.to_owned())]
                    }
                }
            }
        };
        fields.values(&values, is_quoted);
        Ok(())
    }
}

fn trimmed(text: &str, pattern: &str, from_end: bool, longest: bool) -> String {
    if has_gap(text) || known(pattern).is_none() || text.len() > MAX_TRIMMED_BYTES {
        return UNKNOWN.to_owned();
    }
    let cuts = (0..=text.len()).filter_map(|at| text.split_at_checked(at));
    let kept = cuts.filter_map(|(start, end)| {
        if from_end { matches(pattern, end).then_some(start) } else { matches(pattern, start).then_some(end) }
    });
    let kept = if longest { kept.min_by_key(|kept| kept.len()) } else { kept.max_by_key(|kept| kept.len()) };
    kept.unwrap_or(text).to_owned()
}
