//! Globs in the spelling that the engine gives to paths and hosts.

use ddic_engine::TextType;

use super::Glob;
use crate::program::{Matcher, MatcherId, Program};

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// Adds a matcher for each glob that is spelt otherwise at a `Path` or at a `Host`.
pub(crate) fn add_canonical_globs(program: &mut Program<'_>) {
    let is_used = |wanted: TextType| {
        program
            .parameters
            .values()
            .flatten()
            .any(|parameter| TextType::named(program.text(parameter.kind)) == wanted)
    };
    let used = [TextType::Path, TextType::Host]
        .map(|text_type| Some(text_type).filter(|&text_type| is_used(text_type)));
    let count = program.globs.len();
    let mut table = Vec::with_capacity(count);
    for index in 0..count {
        let [path, host] = used.map(|text_type| {
            let glob = program.globs[index]
                .as_ref()
                .zip(text_type)
                .and_then(|(glob, text_type)| glob.respell(text_type));
            let (Some(glob), Matcher::Glob(source, ..)) = (glob, &program.matchers[index]) else {
                return index;
            };
            program.matchers.push(Matcher::Glob(source.clone(), glob.regex.clone(), glob.literal.clone()));
            program.globs.push(Some(glob));
            program.globs.len() - 1
        });
        table.push((MatcherId(path as u32), MatcherId(host as u32)));
    }
    if program.globs.len() > count {
        program.canonical_globs = table;
    }
}

impl Glob {
    /// The glob in a type's canonical spelling, if that is another.
    fn respell(&self, text_type: TextType) -> Option<Glob> {
        let sources: Vec<String> = self.sources.iter().map(|source| respell(source, text_type)).collect();
        if sources == self.sources {
            return None;
        }
        let globs = sources
            .iter()
            .zip(&self.sources)
            .map(|(new, old)| Glob::parse(new).or_else(|_| Glob::parse(old)).ok());
        globs.collect::<Option<Vec<Glob>>>().map(Glob::union)
    }
}

fn respell(source: &str, text_type: TextType) -> String {
    let respelt = match text_type {
        TextType::Path => respell_path(source),
        TextType::Host if !source.contains('/') => Some(respell_host(source)),
        _ => None,
    };
    respelt.unwrap_or_else(|| source.to_owned())
}

fn respell_path(source: &str) -> Option<String> {
    match source.split_once("://") {
        // A scheme with a wildcard keeps its two slashes, as a plain one does.
        Some((scheme, rest)) if scheme.contains(WILDCARDS) && !scheme.contains('/') => {
            Some(TextType::Path.canonical(&format!("any://{rest}"))?.replacen("any", scheme, 1))
        }
        _ => TextType::Path.canonical(source).map(String::from),
    }
}

fn respell_host(source: &str) -> String {
    // A label with a wildcard has no ASCII form, and one of digits alone would be read as an address.
    let label = |label: &str| match TextType::Host.canonical(label) {
        Some(ascii) if !label.is_ascii() => ascii.into_owned(),
        _ => label.to_lowercase(),
    };
    match TextType::Host.canonical(source) {
        Some(host) if !source.contains(WILDCARDS) => host.into_owned(),
        _ => source.strip_suffix('.').unwrap_or(source).split('.').map(label).collect::<Vec<_>>().join("."),
    }
}
