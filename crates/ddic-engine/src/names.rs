//! Finding a text among a bundle's names, and reading the hierarchy's bitsets.

use crate::format::Section;
use crate::format::hashing::hash_name;
use crate::format::records::{
    Block, List, ListItem, NONE, NameSlot, NormRecord, Pattern, Profile, SlotOfName,
};
use crate::{Bundle, normalize};

/// A text that was looked up once, for [`Bundle::decide_names`].
///
/// Another bundle looks it up again, so a name that outlives a change of rules stays right.
#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    pub(crate) term: Term<'a>,
    identity: u64,
}

/// A text, and what the bundle knows of it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term<'a> {
    pub(crate) text: &'a str,
    /// Its number, or [`NONE`] if the rules never name it.
    pub(crate) name: u32,
    /// Its profile in the first vocabulary. Those in later ones follow.
    pub(crate) profile: u32,
}

impl Bundle {
    /// Looks a text up. Any text will do, whether the rules name it or not.
    pub fn name<'a>(&self, text: &'a str) -> Name<'a> {
        Name { term: self.term(text), identity: self.identity }
    }

    #[inline]
    pub(crate) fn term_of<'a>(&self, name: &Name<'a>) -> Term<'a> {
        if name.identity == self.identity { name.term } else { self.name(name.term.text).term }
    }

    #[inline]
    pub(crate) fn term<'a>(&self, text: &'a str) -> Term<'a> {
        // Stored names are in NFC, so only a text that was not found can need normalising.
        let found =
            self.find(text).or_else(|| if text.is_ascii() { None } else { self.find_normalized(text) });
        let (name, profile) = found.unwrap_or((NONE, 0));
        Term { text, name, profile }
    }

    #[inline]
    fn find(&self, text: &str) -> Option<(u32, u32)> {
        if text.len() > self.layout.longest_name as usize {
            return None;
        }
        let slot: NameSlot =
            self.image.probe(Section::NamePilots, hash_name(text.as_bytes(), self.layout.name_seed));
        (self.image.text_bytes(slot.text_start, slot.text_length) == text.as_bytes())
            .then_some((slot.name, slot.profile))
    }

    #[cold]
    fn find_normalized(&self, text: &str) -> Option<(u32, u32)> {
        self.find(&normalize(text))
    }

    #[inline]
    fn slot_of(&self, name: u32) -> NameSlot {
        self.image.get(self.image.get::<SlotOfName>(name).slot)
    }

    pub(crate) fn text_of(&self, name: u32) -> &str {
        let slot = self.slot_of(name);
        self.image.text(slot.text_start, slot.text_length)
    }

    #[inline]
    pub(crate) fn profile_of(&self, name: u32) -> u32 {
        self.slot_of(name).profile
    }

    /// Whether the name with this number and profile is under `ancestor`.
    #[inline]
    pub(crate) fn is_under(&self, name: u32, profile: u32, ancestor: u32, vocabulary: u32) -> bool {
        name == ancestor
            || ancestor < self.layout.kind_count && {
                let profile: Profile = self.image.get(profile + vocabulary);
                self.row_has(profile.row_start, profile.row_length, ancestor)
            }
    }

    /// Whether a term is under the name with this text.
    pub(crate) fn is_under_text(&self, term: Term<'_>, ancestor: &str, vocabulary: u32) -> bool {
        term.name != NONE && self.is_under(term.name, term.profile, self.term(ancestor).name, vocabulary)
    }

    /// Whether a sparse bitset has a bit.
    #[inline]
    pub(crate) fn row_has(&self, start: u32, length: u32, bit: u32) -> bool {
        /// Up to here a scan beats a search.
        const SHORT: u32 = 8;
        let word = bit / 32;
        let (start, length) = if length <= SHORT {
            (start, length)
        } else {
            (self.image.search(start, length - 1, |block: Block| block.last < word), 1)
        };
        let holds =
            |block: Block| (block.first <= word) & (word <= block.last) & (block.mask >> (bit % 32) & 1 != 0);
        self.image.run(start, length).fold(false, |found, block| found | holds(block))
    }

    /// Visits each kind that a profile is under.
    #[inline]
    pub(crate) fn for_each_kind(&self, profile: &Profile, mut visit: impl FnMut(u32)) {
        for block in self.image.run::<Block>(profile.row_start, profile.row_length) {
            for word in block.first..block.last + 1 {
                let mut mask = block.mask;
                while mask != 0 {
                    visit(word * 32 + mask.trailing_zeros());
                    mask &= mask - 1;
                }
            }
        }
    }

    /// The patterns of a list.
    #[inline]
    pub(crate) fn items(&self, list: u32) -> impl ExactSizeIterator<Item = Pattern> {
        let list: List = self.image.get(list);
        self.image.run::<ListItem>(list.start, list.length).map(|item| Pattern::from_word(item.pattern))
    }

    pub(crate) fn argument_patterns(&self, norm: &NormRecord) -> impl Iterator<Item = Pattern> {
        std::iter::once(Pattern::from_word(norm.first)).chain(self.items(norm.rest))
    }
}
