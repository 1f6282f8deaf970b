//! Reading the `style-profile` blocks of a Markdown file.

use std::collections::BTreeMap;

use ddic_engine::{Band, Metric, Number, StyleProfile};
use meld_syntax::{Diagnostic, FileId, Node, Sources, Span, closest, parse_each};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use serde::Deserialize;

const SCHEMA: &str = "covey-style/1";
const LANGUAGES: [&str; 2] = ["de", "en"];
const SHAPE: &str = r#"a profile is a block fenced as `style-profile` that holds {"schema": "covey-style/1", "language": "en", "bands": {"sent_len_mean": [12, 16]}}"#;

/// Other keys are allowed: tools that write profiles add their own.
#[derive(Deserialize)]
struct Written {
    schema: String,
    language: String,
    bands: BTreeMap<String, (f64, f64)>,
}

/// The profiles in a Markdown file, and what is wrong with them.
pub fn read_style_profiles(sources: &Sources, file: FileId) -> (Vec<StyleProfile>, Vec<Diagnostic>) {
    let mut diagnostics = Vec::new();
    let mut profiles: Vec<StyleProfile> = Vec::new();
    let mut events = Parser::new(sources.get(file).text()).into_offset_iter();
    while let Some((event, range)) = events.next() {
        if !matches!(&event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(label))) if label.trim() == "style-profile")
        {
            continue;
        }
        let text = |(event, _)| if let Event::Text(text) = event { Some(text.into_string()) } else { None };
        let json: String = events.by_ref().map_while(text).collect();
        let mut block =
            Block { sources, span: Span::new(file, range.start, range.end), diagnostics: &mut diagnostics };
        match block.profile(&json) {
            Some(profile) if profiles.iter().any(|earlier| earlier.language == profile.language) => {
                block.fail("language", format!("this is a second profile for `{}`", profile.language));
            }
            profile => profiles.extend(profile),
        }
    }
    if profiles.is_empty() && diagnostics.is_empty() {
        let message = "this file holds no style profile, so its gate lets everything pass";
        diagnostics.push(Diagnostic::warning("missing-profile", Span::new(file, 0, 0), message).help(SHAPE));
    }
    (profiles, diagnostics)
}

/// The files that the `styleGate` forms of a rule file name, as they are written.
pub fn style_profile_names(sources: &Sources, file: FileId) -> Vec<String> {
    let mut names = Vec::new();
    // Few files have one, and the others are not parsed twice.
    if sources.get(file).text().contains("styleGate") {
        let _ = parse_each(sources, file, |node: Node<'_>| {
            if let Some(("styleGate", arguments)) = node.call() {
                let value = arguments.iter().skip_while(|node| node.name() != Some(":profile")).nth(1);
                names.extend(value.and_then(Node::text).map(str::to_owned));
            }
        });
    }
    names.sort();
    names.dedup();
    names
}

struct Block<'a> {
    sources: &'a Sources,
    span: Span,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl Block<'_> {
    fn profile(&mut self, json: &str) -> Option<StyleProfile> {
        let Written { schema, language, bands } = serde_json::from_str(json)
            .map_err(|error| {
                self.fail("", format!("this style profile cannot be read: {error} of the block"))
            })
            .ok()?;
        if schema != SCHEMA {
            self.fail("schema", format!("unknown profile schema `{schema}`"));
            return None;
        }
        if !LANGUAGES.contains(&language.as_str()) {
            let message = format!("prose in `{language}` cannot be measured, so this profile is skipped");
            let warning = Diagnostic::warning("missing-profile", self.place("language"), message);
            self.diagnostics.push(warning.help("the languages are `de` and `en`"));
            return None;
        }
        let bands = bands.into_iter().filter_map(|(name, range)| self.band(&name, range)).collect();
        Some(StyleProfile { language, bands })
    }

    fn band(&mut self, name: &str, (low, high): (f64, f64)) -> Option<Band> {
        let Some(&metric) = Metric::ALL.iter().find(|metric| metric.as_str() == name) else {
            let (span, known) = (self.place(name), || Metric::ALL.iter().map(|metric| metric.as_str()));
            let warning = Diagnostic::warning("unknown-metric", span, format!("`{name}` cannot be measured"))
                .label(span, "this band is skipped");
            self.diagnostics.push(match closest(name, known()) {
                Some(nearest) => warning.did_you_mean(nearest),
                None => {
                    warning.help(format!("the metrics are `{}`", known().collect::<Vec<_>>().join("`, `")))
                }
            });
            return None;
        };
        let range = Number::from_f64(low).zip(Number::from_f64(high)).filter(|(low, high)| low <= high);
        if range.is_none() {
            self.fail(name, format!("the band of `{name}` is not a range from low to high"));
        }
        range.map(|(low, high)| Band { metric, low, high })
    }

    fn fail(&mut self, key: &str, message: String) {
        self.diagnostics.push(Diagnostic::error("bad-profile", self.place(key), message).help(SHAPE));
    }

    /// Where a key stands, or else the whole block.
    fn place(&self, key: &str) -> Span {
        self.sources.text(self.span).find(&format!("\"{key}\"")).map_or(self.span, |offset| {
            let start = self.span.start as usize + offset + 1;
            Span::new(self.span.file, start, start + key.len())
        })
    }
}
