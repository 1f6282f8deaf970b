//! Arguments of type `Path` and `Host`, which match however they and the rules spell them.

use std::sync::OnceLock;

use foldhash::HashMap;

use super::Truth;
use super::fault::Problem;
use crate::format::ids::MatcherId;
use crate::format::records::NameRecord;
use crate::names::Symbol;
use crate::{Bundle, TextType};

/// For each canonical text, the names that spell it otherwise, and how sure that is.
type Spellings = HashMap<String, Vec<(u32, Truth)>>;

/// Built on first use, as only the action of a request says which names serve as paths or hosts.
#[derive(Default)]
pub(crate) struct Aliases {
    paths: OnceLock<Spellings>,
    hosts: OnceLock<Spellings>,
}

impl Bundle {
    fn spellings_of(&self, text_type: TextType) -> &Spellings {
        let cell = if text_type == TextType::Host { &self.aliases.hosts } else { &self.aliases.paths };
        cell.get_or_init(|| {
            let mut spellings = Spellings::default();
            for name in 0..self.image.count::<NameRecord>() {
                let text = self.text_of(name);
                if let Some(canonical) = text_type.canonical(text).filter(|canonical| canonical != text) {
                    // A word such as `Internal` may name a kind of host, and not the host `internal`.
                    let is_word =
                        text_type == TextType::Host && !text.contains(['.', ':']) && canonical != "localhost";
                    let truth = if is_word { Truth::Doubt } else { Truth::Yes };
                    spellings.entry(canonical.into_owned()).or_default().push((name, truth));
                }
            }
            spellings
        })
    }

    /// Whether some name spells a canonical text otherwise.
    #[inline]
    pub(crate) fn has_alias(&self, text_type: TextType, canonical: &str) -> bool {
        self.spellings_of(text_type).contains_key(canonical)
    }

    /// Whether any name that a text stands for passes a test. `None` if none does, but there may be others.
    pub(crate) fn any_alias(
        &self,
        text_type: TextType,
        text: &str,
        passes: impl Fn(Symbol) -> bool,
    ) -> Option<Truth> {
        if passes(self.symbol(text)) {
            return Some(Truth::Yes);
        }
        if text_type == TextType::Plain {
            return Some(Truth::No);
        }
        let canonical = text_type.canonical(text)?;
        if canonical != text && passes(self.symbol(&canonical)) {
            return Some(Truth::Yes);
        }
        let aliases = self.spellings_of(text_type).get(canonical.as_ref()).into_iter().flatten();
        let passing = aliases.filter(|&&(name, _)| passes(self.symbol_of(name)));
        Some(passing.map(|&(_, truth)| truth).max().unwrap_or(Truth::No))
    }

    /// The matcher that stands for a glob at a parameter of this type.
    #[inline]
    pub(crate) fn canonical_glob(&self, text_type: TextType, glob: MatcherId) -> MatcherId {
        match (text_type, self.catalog.canonical_globs.get(glob.index())) {
            (TextType::Path, Some(&(path, _))) => path,
            (TextType::Host, Some(&(_, host))) => host,
            _ => glob,
        }
    }

    /// Runs a glob on the canonical spelling of a text in NFC.
    pub(crate) fn run_glob(
        &self,
        text_type: TextType,
        glob: MatcherId,
        text: &str,
    ) -> Result<bool, Problem<'static>> {
        if text_type == TextType::Plain {
            return self.run_matcher(glob, text);
        }
        if let Some(canonical) = text_type.canonical(text) {
            return self.run_matcher(self.canonical_glob(text_type, glob), &canonical);
        }
        // A host with a port matches a glob that has one. Other characters could hide the real host.
        let is_tame = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".:-_".contains(&byte));
        if is_tame && self.run_matcher(glob, text).is_ok_and(|matches| matches) {
            Ok(true)
        } else {
            Err(Problem::Unresolved(text_type))
        }
    }
}

/// Searches the canonical spelling of a text. What only the given spelling holds is in doubt.
pub(super) fn search(
    text_type: TextType,
    text: &str,
    finds: impl Fn(&str) -> Result<bool, Problem<'static>>,
) -> Result<bool, Problem<'static>> {
    if text_type == TextType::Plain {
        return finds(text);
    }
    match text_type.canonical(text) {
        Some(canonical) if finds(&canonical)? => Ok(true),
        Some(canonical) if canonical != text && finds(text)? => Err(Problem::Spelling),
        Some(_) => Ok(false),
        None if finds(text)? => Ok(true),
        None => Err(Problem::Unresolved(text_type)),
    }
}
