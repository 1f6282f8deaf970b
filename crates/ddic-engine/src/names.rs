//! Finding a text among a bundle's names, and reading the hierarchy's bitsets.

use crate::format::Section;
use crate::format::catalog::Signature;
use crate::format::hashing::{PRINT_BYTES, hash_name, print_of};
use crate::format::ids::ListId;
use crate::format::records::{
    Block, List, ListItem, NONE, NameRecord, NameSlot, NormRecord, Pattern, Profile,
};
use crate::{Bundle, normalize};

/// A text, for [`Bundle::decide_names`]. It serves any bundle, so a name that outlives a change of rules stays right.
#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    pub(crate) text: &'a str,
}

/// What the bundle knows of a text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Symbol {
    /// Its number, or [`NONE`] if the rules never name it.
    pub(crate) name: u32,
    /// Its profile in the first vocabulary. Those in later ones follow.
    pub(crate) profile: u32,
}

impl Symbol {
    pub(crate) const UNKNOWN: Symbol = Symbol { name: NONE, profile: 0 };

    /// Its number, if the rules name it.
    pub(crate) fn known(self) -> Option<u32> {
        (self.name != NONE).then_some(self.name)
    }
}

impl Bundle {
    /// Makes a name of a text. Any text will do, whether the rules name it or not.
    pub fn name<'a>(&self, text: &'a str) -> Name<'a> {
        Name { text }
    }

    #[inline(always)]
    pub(crate) fn symbol(&self, text: &str) -> Symbol {
        self.find(text.as_bytes()).unwrap_or_else(|| self.find_normalized(text))
    }

    pub(crate) fn symbol_of(&self, name: u32) -> Symbol {
        Symbol { name, profile: self.image.get::<NameRecord>(name).profile }
    }

    #[inline(always)]
    fn find(&self, text: &[u8]) -> Option<Symbol> {
        if text.len() > self.name_table.longest_name {
            return None;
        }
        let print = print_of(text);
        let slot: NameSlot =
            self.image.probe(Section::NamePilots, hash_name(text, print, self.name_table.seed))?;
        let is_alike = (slot.length as usize == text.len())
            && slot.print_0 == print[0]
            && slot.print_1 == print[1]
            && slot.print_2 == print[2]
            && slot.print_3 == print[3];
        (is_alike && (text.len() <= PRINT_BYTES || self.is_spelt(slot.name, text)))
            .then_some(Symbol { name: slot.name, profile: slot.profile })
    }

    #[inline(never)]
    fn is_spelt(&self, name: u32, text: &[u8]) -> bool {
        let record: NameRecord = self.image.get(name);
        self.image.text_bytes(record.text_start, record.text_length) == text
    }

    /// Stored names are in NFC, so only a text that was not found can need normalising.
    #[inline(never)]
    fn find_normalized(&self, text: &str) -> Symbol {
        let found = if text.is_ascii() { None } else { self.find(normalize(text).as_bytes()) };
        found.unwrap_or(Symbol::UNKNOWN)
    }

    pub(crate) fn text_of(&self, name: u32) -> &str {
        let record: NameRecord = self.image.get(name);
        self.image.text(record.text_start, record.text_length)
    }

    /// Whether a name is `ancestor`, or is under it in a vocabulary.
    #[inline(always)]
    pub(crate) fn is_under(&self, symbol: Symbol, ancestor: u32, vocabulary: u32) -> bool {
        (symbol.name == ancestor) | self.has_kind(symbol.profile + vocabulary, ancestor)
    }

    /// Like [`Bundle::is_under`], for an ancestor that the rules may not name.
    pub(crate) fn is_under_symbol(&self, symbol: Symbol, ancestor: Symbol, vocabulary: u32) -> bool {
        symbol.name != NONE && self.is_under(symbol, ancestor.name, vocabulary)
    }

    /// Whether a name is a kind that a profile is under.
    #[inline(always)]
    pub(crate) fn has_kind(&self, profile: u32, name: u32) -> bool {
        self.matrix.has(profile, name).unwrap_or_else(|| self.has_kind_in_blocks(profile, name))
    }

    #[cold]
    #[inline(never)]
    fn has_kind_in_blocks(&self, profile: u32, name: u32) -> bool {
        name < self.catalog.kind_count && {
            let profile: Profile = self.image.get(profile);
            self.row_has(profile.row_start, profile.row_length, name)
        }
    }

    /// What an action takes and needs in a vocabulary.
    #[inline]
    pub(crate) fn signature(&self, action: Symbol, vocabulary: u32) -> &Signature {
        self.signature_at(self.profile(action, vocabulary).signature)
    }

    #[inline]
    pub(crate) fn signature_at(&self, index: u32) -> &Signature {
        static EMPTY: Signature =
            Signature { declared_by: None, parameters: Vec::new(), required: Vec::new() };
        self.catalog.signatures.get(index as usize).unwrap_or(&EMPTY)
    }

    #[inline]
    pub(crate) fn profile(&self, symbol: Symbol, vocabulary: u32) -> Profile {
        self.image.get(symbol.profile + vocabulary)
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
    pub(crate) fn items(&self, list: ListId) -> impl ExactSizeIterator<Item = Pattern> {
        let list: List = self.image.get(list.0);
        self.image.run::<ListItem>(list.start, list.length).map(|item| Pattern::from_word(item.pattern))
    }

    pub(crate) fn argument_patterns(&self, norm: &NormRecord) -> impl Iterator<Item = Pattern> {
        std::iter::once(Pattern::from_word(norm.first)).chain(self.items(ListId(norm.rest)))
    }
}
