//! Finding a text among a bundle's names, and reading the hierarchy's bitsets.

use crate::format::Section;
use crate::format::catalog::Signature;
use crate::format::hashing::{PRINT_BYTES, hash_name, print_of};
use crate::format::records::{
    Block, List, ListItem, NONE, NameRecord, NameSlot, NormRecord, Pattern, Profile,
};
use crate::{Bundle, normalize};

/// A text that was looked up once, for [`Bundle::decide_names`].
///
/// Another bundle looks it up again, so a name that outlives a change of rules stays right.
#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    text: &'a str,
    known: Known,
    identity: u64,
}

/// What the bundle knows of a text.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Known {
    /// Its number, or [`NONE`] if the rules never name it.
    pub(crate) name: u32,
    /// Its profile in the first vocabulary. Those in later ones follow.
    pub(crate) profile: u32,
    /// Where the first layer's norms for it as an action are found.
    pub(crate) entry: u32,
}

/// A text, with its number and profile.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term<'a> {
    pub(crate) text: &'a str,
    pub(crate) name: u32,
    pub(crate) profile: u32,
}

impl Bundle {
    /// Looks a text up. Any text will do, whether the rules name it or not.
    pub fn name<'a>(&self, text: &'a str) -> Name<'a> {
        Name { text, known: self.known(text), identity: self.identity }
    }

    /// What a name stands for, if it was this bundle that looked it up.
    #[inline(always)]
    pub(crate) fn own(&self, name: &Name<'_>) -> Option<Known> {
        (name.identity == self.identity).then_some(name.known)
    }

    #[inline]
    pub(crate) fn term_of<'a>(&self, name: &Name<'a>) -> Term<'a> {
        match self.own(name) {
            Some(known) => Term { text: name.text, name: known.name, profile: known.profile },
            None => self.term(name.text),
        }
    }

    #[inline]
    pub(crate) fn term<'a>(&self, text: &'a str) -> Term<'a> {
        let Known { name, profile, .. } = self.known(text);
        Term { text, name, profile }
    }

    #[inline(always)]
    pub(crate) fn known(&self, text: &str) -> Known {
        self.find(text.as_bytes()).unwrap_or_else(|| self.find_normalized(text))
    }

    #[inline(always)]
    fn find(&self, text: &[u8]) -> Option<Known> {
        if text.len() > self.layout.longest_name as usize {
            return None;
        }
        let print = print_of(text);
        let slot: NameSlot =
            self.image.probe(Section::NamePilots, hash_name(text, print, self.layout.name_seed))?;
        let is_alike = (slot.length as usize == text.len())
            && slot.print_0 == print[0]
            && slot.print_1 == print[1]
            && slot.print_2 == print[2]
            && slot.print_3 == print[3];
        (is_alike && (text.len() <= PRINT_BYTES || self.is_spelt(slot.name, text))).then_some(Known {
            name: slot.name,
            profile: slot.profile,
            entry: slot.entry,
        })
    }

    #[inline(never)]
    fn is_spelt(&self, name: u32, text: &[u8]) -> bool {
        let record: NameRecord = self.image.get(name);
        self.image.text_bytes(record.text_start, record.text_length) == text
    }

    /// Stored names are in NFC, so only a text that was not found can need normalising.
    #[cold]
    #[inline(never)]
    fn find_normalized(&self, text: &str) -> Known {
        let found = if text.is_ascii() { None } else { self.find(normalize(text).as_bytes()) };
        found.unwrap_or(Known {
            name: NONE,
            profile: 0,
            entry: self.layout.roots.first().copied().unwrap_or(0),
        })
    }

    pub(crate) fn text_of(&self, name: u32) -> &str {
        let record: NameRecord = self.image.get(name);
        self.image.text(record.text_start, record.text_length)
    }

    #[inline]
    pub(crate) fn profile_of(&self, name: u32) -> u32 {
        self.image.get::<NameRecord>(name).profile
    }

    /// Whether the name with this number and profile is under `ancestor`.
    #[inline(always)]
    pub(crate) fn is_under(&self, name: u32, profile: u32, ancestor: u32, vocabulary: u32) -> bool {
        (name == ancestor) | self.has_kind(profile + vocabulary, ancestor)
    }

    /// Whether a name is a kind that a profile is under.
    #[inline(always)]
    pub(crate) fn has_kind(&self, profile: u32, name: u32) -> bool {
        self.matrix.has(profile, name).unwrap_or_else(|| self.has_kind_in_blocks(profile, name))
    }

    #[cold]
    #[inline(never)]
    fn has_kind_in_blocks(&self, profile: u32, name: u32) -> bool {
        name < self.layout.kind_count && {
            let profile: Profile = self.image.get(profile);
            self.row_has(profile.row_start, profile.row_length, name)
        }
    }

    /// What the action with this profile takes and needs.
    #[inline(always)]
    pub(crate) fn signature(&self, profile: u32) -> Option<&Signature> {
        self.catalog.signatures.get(self.image.try_get::<Profile>(profile)?.signature as usize)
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
