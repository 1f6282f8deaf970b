//! Warning of a name that is used once and is one slip away from a known name.
//!
//! Numbered names such as `ward7` and `ward8` are not slips, so names are compared by their stem: their
//! lower-case text without digits. Near stems are found through the texts that one deletion leaves,
//! which takes linear time.

use std::borrow::Cow;
use std::hash::BuildHasher;

use ddic_engine::Quoted;
use foldhash::HashMap;
use foldhash::fast::FixedState;
use meld_syntax::Diagnostic;
use smallvec::SmallVec;

use crate::problems::Problems;
use crate::program::{Part, Table, Usage};

/// Shorter words are often one letter apart by chance. Longer ones are not typed.
const LENGTHS: std::ops::RangeInclusive<usize> = 4..=64;
/// The most stems kept for one text, which bounds the work for each name.
const MOST_NEIGHBOURS: usize = 4;
const VOCABULARY: &[Part] = &[Part::Child, Part::Parent, Part::Signed, Part::Type, Part::Ranked];

pub(crate) fn warn_of_near_misses(names: &Table<Cow<'_, str>>, usages: &[Usage], problems: &mut Problems) {
    let is_typed = |&name: &usize| LENGTHS.contains(&names[name].len());
    let suspects: Vec<usize> =
        (0..names.len()).filter(|&name| usages[name].count == 1).filter(is_typed).collect();
    if suspects.is_empty() {
        return;
    }
    let mut stems = Stems::default();
    let mut known: HashMap<(usize, u64), SmallVec<[u32; 2]>> = HashMap::default();
    for name in (0..names.len())
        .filter(|&name| usages[name].count > 1 || usages[name].plays(VOCABULARY))
        .filter(is_typed)
    {
        let alike = known.entry(stems.split(&names[name])).or_default();
        if alike.len() < MOST_NEIGHBOURS {
            alike.push(name as u32);
        }
    }
    let mut known_stems: HashMap<u64, SmallVec<[u32; 2]>> = HashMap::default();
    for (stem, text) in (0..).zip(&stems.table) {
        for variant in variants(text) {
            let sharing = known_stems.entry(variant).or_default();
            if sharing.len() < MOST_NEIGHBOURS && sharing.last() != Some(&stem) {
                sharing.push(stem);
            }
        }
    }

    let mut neighbours: HashMap<usize, Vec<u32>> = HashMap::default();
    for suspect in suspects {
        let (stem, digits) = stems.split(&names[suspect]);
        let near = neighbours.entry(stem).or_insert_with(|| {
            let mut near: Vec<u32> = variants(&stems.table[stem])
                .filter_map(|variant| known_stems.get(&variant))
                .flatten()
                .copied()
                .collect();
            near.sort_unstable();
            near.dedup();
            near
        });
        let candidates = near.iter().filter_map(|&stem| known.get(&(stem as usize, digits))).flatten();
        let is_meant = |&meant: &usize| {
            meant != suspect
                && is_established(&usages[meant], &usages[suspect])
                && is_slip(&names[suspect], &names[meant])
        };
        let meant = candidates
            .map(|&name| name as usize)
            .filter(is_meant)
            .max_by_key(|&name| (usages[name].count, &names[name]));
        if let Some(meant) = meant {
            let (span, text, meant_text) = (usages[suspect].first, &names[suspect], &names[meant]);
            problems.report(
                Diagnostic::warning(
                    "near-miss",
                    span,
                    format!("`{text}` is used only once, and is very like `{meant_text}`"),
                )
                .label(span, "used only here")
                .label(usages[meant].first, format!("`{meant_text}` is used here"))
                .did_you_mean(&Quoted(meant_text).to_string()),
            );
        }
    }
}

/// Whether `known` is the likelier spelling, given how the two names are used.
fn is_established(known: &Usage, suspect: &Usage) -> bool {
    if !suspect.plays(VOCABULARY) {
        return known.plays(VOCABULARY) || known.shares_a_part(suspect);
    }
    // Two names that are both declared, such as `anna` and `anne`, are two things.
    let declarations = [Part::Child, Part::Signed, Part::Ranked];
    known.count > 1 && !declarations.iter().any(|&part| suspect.plays(&[part]) && known.plays(&[part]))
}

fn is_slip(written: &str, meant: &str) -> bool {
    strsim::osa_distance(&written.to_lowercase(), &meant.to_lowercase()) <= 1
}

#[derive(Default)]
struct Stems {
    table: Table<String>,
    buffer: String,
}

impl Stems {
    /// The number of a name's stem, and a hash of its digits.
    fn split(&mut self, name: &str) -> (usize, u64) {
        self.buffer.clear();
        let mut digits: u64 = 0;
        for character in name.chars() {
            match character {
                '0'..='9' => digits = digits.wrapping_mul(11).wrapping_add(character as u64 - '0' as u64 + 1),
                _ if character.is_ascii() => self.buffer.push(character.to_ascii_lowercase()),
                _ => self.buffer.extend(character.to_lowercase()),
            }
        }
        let stem = self
            .table
            .get_index_of(&self.buffer)
            .unwrap_or_else(|| self.table.insert_full(self.buffer.clone()).0);
        (stem, digits)
    }
}

/// The hashes of a stem, and of each text that deleting one character leaves of it.
fn variants(stem: &str) -> impl Iterator<Item = u64> {
    let mut buffer = String::new();
    let cuts = stem.char_indices().map(|(start, character)| (start, start + character.len_utf8()));
    cuts.chain([(0, 0)]).map(move |(start, end)| {
        buffer.clear();
        buffer.extend([&stem[..start], &stem[end..]]);
        FixedState::default().hash_one(&buffer)
    })
}
