//! Reading globs and regular expressions, written out or taken from settings.

use ddic_engine::Value;
use ddic_engine::write::{Matcher, MatcherId, can_build_regex};
use meld_syntax::{Diagnostic, Node, Span};

use super::Reader;
use super::shape::{Call, one_line};
use crate::glob::{Glob, GlobError};
use crate::settings::Setting;

/// The longest regular expression, in bytes.
const MAX_REGEX_BYTES: usize = 16 * 1024;

/// The text of one pattern, and where it is written: in the rules, or in the settings.
struct Written {
    text: String,
    span: Span,
}

impl<'run, 'text> Reader<'run, 'text> {
    /// Reads `(setting a.b)`.
    pub(super) fn setting(&mut self, call: Call<'_, 'text>) -> Option<(String, &'run Setting)> {
        let [node] = self.problems.exactly(call, "a.b")?;
        let key = self.problems.text(node, "a dotted key")?;
        let setting = self.settings.get(&key);
        // After an error in the YAML the key may be missing for that reason, and the run fails anyway.
        if setting.is_none() && self.settings.is_complete() {
            let help = "settings come from the YAML files that `[settings]` in `meld.toml` lists";
            let known = self.settings.keys();
            let known = known.iter().map(String::as_str);
            self.problems.report(self.problems.unknown(
                ("unknown-setting", "setting"),
                (&key, node.span),
                known,
                help,
            ));
        }
        Some((key.into_owned(), setting?))
    }

    /// Reads `(glob …)`, and gives its matcher.
    pub(super) fn glob(&mut self, node: &Node<'text>) -> Option<MatcherId> {
        let [argument] = self.problems.exactly(Call::of(node)?, "\"pattern\"")?;
        let source = match argument.text() {
            Some(text) => format!(
                "(glob {})",
                one_line(&Node { kind: meld_syntax::Kind::String(text.into()), ..*argument })
            ),
            None => one_line(node),
        };
        self.matcher((true, source.clone()), |reader| {
            let written = reader.written(argument, true)?;
            let globs: Vec<Option<Glob>> =
                written.iter().map(|written| reader.one_glob(written, argument.span)).collect();
            let glob = Glob::union(globs.into_iter().collect::<Option<_>>()?);
            // Only a union can outgrow the engine's limit, as the length of one glob is capped.
            if written.len() > 1 {
                reader.check_size(glob.regex(), node.span)?;
            }
            Some((Matcher::Glob(source, glob.regex().to_owned(), glob.literal().to_owned()), Some(glob)))
        })
    }

    /// Reads a regular expression, and gives its matcher.
    pub(super) fn regex(&mut self, node: &Node<'text>) -> Option<MatcherId> {
        let key = node.text().map_or_else(|| one_line(node), |text| format!("\"{text}"));
        self.matcher((false, key), |reader| {
            let written = reader.written(node, false)?.pop()?;
            if written.text.len() > MAX_REGEX_BYTES {
                let message = format!("this regular expression is over {MAX_REGEX_BYTES} bytes long");
                return reader.problems.fail(Diagnostic::error("too-large", written.span, message));
            }
            if let Err(error) = regex_syntax::parse(&written.text) {
                let (cause, place) = match &error {
                    regex_syntax::Error::Parse(error) => (error.kind().to_string(), Some(error.span())),
                    regex_syntax::Error::Translate(error) => (error.kind().to_string(), Some(error.span())),
                    other => (other.to_string(), None),
                };
                let range = place.map_or(0..written.text.len(), |place| place.start.offset..place.end.offset);
                let span = reader.narrow(&written, range);
                let error = Diagnostic::error(
                    "bad-regex",
                    span,
                    format!("invalid regular expression: {cause}"),
                )
                .label(span, "here")
                .help(
                    "the syntax is that of Rust's `regex` crate, which has no look-around or back-references",
                );
                return reader.problems.fail(used_at(error, node.span));
            }
            reader.check_size(&written.text, node.span)?;
            Some((Matcher::Regex(written.text), None))
        })
    }

    /// The matcher that was written as `key`, built if it is new.
    fn matcher(
        &mut self,
        key: (bool, String),
        build: impl FnOnce(&mut Self) -> Option<(Matcher, Option<Glob>)>,
    ) -> Option<MatcherId> {
        if let Some(known) = self.matcher_keys.get_index_of(&key) {
            return Some(MatcherId(known as u32));
        }
        let (matcher, glob) = build(self)?;
        self.program.matchers.push(matcher);
        self.program.globs.push(glob);
        Some(MatcherId(crate::program::intern(&mut self.matcher_keys, key)))
    }

    /// The texts that `node` stands for. Only a setting can hold several.
    fn written(&mut self, node: &Node<'text>, may_be_list: bool) -> Option<Vec<Written>> {
        let Some(call) = Call::of(node).filter(|call| call.name == "setting") else {
            let text = self.problems.text(node, "a pattern in quotes, or a `(setting …)`")?;
            return Some(vec![Written { text: text.into_owned(), span: node.span }]);
        };
        let (key, setting) = self.setting(call)?;
        let items = setting.items().filter(|_| may_be_list).unwrap_or(std::slice::from_ref(setting));
        let written = items.iter().map(|item| match item.to_value() {
            Value::Text(text) => Some(Written { text: text.into_owned(), span: item.span() }),
            other => self.problems.fail(
                Diagnostic::error(
                    "wrong-kind",
                    node.span,
                    format!("the setting `{key}` cannot be a pattern"),
                )
                .label(node.span, "this needs text")
                .label(item.span(), format!("this is {}", other.kind())),
            ),
        });
        written.collect()
    }

    fn one_glob(&mut self, written: &Written, used: Span) -> Option<Glob> {
        let diagnose =
            |reader: &Self, new: fn(&'static str, Span, String) -> Diagnostic, code, fault: GlobError| {
                let span = reader.narrow(written, fault.range);
                let mut diagnostic = used_at(new(code, span, fault.message).label(span, "here"), used);
                diagnostic.help = fault.help;
                diagnostic
            };
        match Glob::parse(&written.text) {
            Ok(glob) => {
                let doubt = Glob::lint(&written.text);
                self.problems
                    .extend(doubt.map(|doubt| diagnose(self, Diagnostic::warning, "suspect-glob", doubt)));
                Some(glob)
            }
            Err(fault) => self.problems.fail(diagnose(self, Diagnostic::error, "bad-glob", fault)),
        }
    }

    fn check_size(&mut self, regex: &str, span: Span) -> Option<()> {
        let error = Diagnostic::error("too-large", span, "this pattern needs too large an automaton")
            .label(span, "over 10 MiB")
            .help("split it, or lower its counted repetitions");
        if can_build_regex(regex) { Some(()) } else { self.problems.fail(error) }
    }

    /// The place of some bytes of a pattern. Where escapes have shifted them, it is the whole pattern's.
    fn narrow(&self, written: &Written, range: std::ops::Range<usize>) -> Span {
        let offset = self.sources.text(written.span).find(&written.text).filter(|_| !range.is_empty());
        offset.map_or(written.span, |offset| {
            let start = written.span.start as usize + offset;
            Span::new(written.span.file, start + range.start, start + range.end)
        })
    }
}

/// Points from a fault in the settings back to the rule that uses them.
fn used_at(diagnostic: Diagnostic, used: Span) -> Diagnostic {
    if diagnostic.span.file == used.file {
        diagnostic
    } else {
        diagnostic.label(used, "it is used as a pattern here")
    }
}
