//! The fixed-size records of the tables that are read in place. Every field is a little-endian `u32`.

use super::Section;
use super::ids::{ListId, MatcherId, NumberId};
use crate::Modality;

/// Stands where there is no name or time.
pub(crate) const NONE: u32 = u32::MAX;

/// A row of one table.
pub(crate) trait Record: Copy + Default {
    const SECTION: Section;
    const BYTES: usize;
    fn read(bytes: &[u8]) -> Self;
    fn write(&self, output: &mut Vec<u8>);
}

macro_rules! records {
    ($($(#[$about:meta])* $visibility:vis $name:ident in $section:ident {
        $($(#[$field_about:meta])* $field:ident,)+
    })+) => {$(
        $(#[$about])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name { $($(#[$field_about])* $visibility $field: u32,)+ }

        impl Record for $name {
            const SECTION: Section = Section::$section;
            const BYTES: usize = size_of::<$name>();

            #[inline(always)]
            fn read(bytes: &[u8]) -> $name {
                match bytes.as_chunks::<4>().0 {
                    [$($field),+] => $name { $($field: u32::from_le_bytes(*$field)),+ },
                    _ => $name::default(),
                }
            }

            fn write(&self, output: &mut Vec<u8>) {
                output.extend_from_slice([$(self.$field.to_le_bytes()),+].as_flattened());
            }
        }
    )+};
}

records! {
    /// A place in the names' perfect hash table. An empty one has the name [`NONE`].
    pub(crate) NameSlot in NameSlots { print_0, print_1, print_2, print_3, length, name, profile, }
    /// A name, by its number.
    pub(crate) NameRecord in Names { text_start, text_length, profile, }
    /// An edge of the hierarchy, kept for explanations. Sorted.
    pub(crate) Parent in Parents { child, parent, vocabulary, }
    /// What one vocabulary says of a name. Names that are alike share their profiles.
    pub Profile in Profiles {
        /// The first block of the bitset of the kinds that the name is under.
        row_start,
        /// How many blocks that bitset has.
        row_length,
        /// How many bits it has set.
        kind_count,
        /// The name's depth.
        depth,
        /// What the name takes and needs as an action.
        signature,
    }
    /// Part of a sparse bitset: the 32-bit words `first..=last`, which all have one value.
    pub Block in Blocks {
        /// The index of the first word.
        first,
        /// The index of the last word.
        last,
        /// The value of each.
        mask,
    }
    /// A list of patterns. Lists lie end to end, and each holds only lists that come before it.
    pub(crate) List in Lists { start, length, }
    pub(crate) ListItem in ListItems { pattern, }
    /// What only some norms have. Record 0 stands for none of it.
    pub(crate) Details in Details {
        source_start, source_length, id_start, id_length, because_start, because_length,
        situation, time, overrides_start, overrides_length, conjuncts_start, conjuncts_length,
    }
    /// An overridden norm, known by its details. Sorted for each norm.
    pub(crate) Override in Overrides { details, }
    /// One of a norm's conditions. Sorted for each norm.
    pub(crate) Conjunct in Conjuncts { condition, }
    /// A norm or a check. `rest` is the list of its argument patterns after the first.
    pub(crate) NormRecord in Norms { agent, action, first, rest, traits, details, place, }
}

/// What a norm asks of one value. The numbers index the bundle's tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Pattern {
    /// A variable, or no pattern at all.
    Any,
    /// A name.
    Name(u32),
    /// A number.
    Number(NumberId),
    /// A glob, among the matchers.
    Glob(MatcherId),
    /// A nested list.
    List(ListId),
}

impl Pattern {
    pub(crate) const TAG_BITS: u32 = 3;

    #[inline(always)]
    pub(crate) fn from_word(word: u32) -> Pattern {
        let index = word >> Pattern::TAG_BITS;
        match word & 7 {
            0 => Pattern::Any,
            1 => Pattern::Name(index),
            2 => Pattern::Number(NumberId(index)),
            3 => Pattern::Glob(MatcherId(index)),
            _ => Pattern::List(ListId(index)),
        }
    }

    #[inline(always)]
    pub(crate) fn to_word(self) -> u32 {
        let (tag, index) = match self {
            Pattern::Any => (0, 0),
            Pattern::Name(index) => (1, index),
            Pattern::Number(NumberId(index)) => (2, index),
            Pattern::Glob(MatcherId(index)) => (3, index),
            Pattern::List(ListId(index)) => (4, index),
        };
        index << Pattern::TAG_BITS | tag
    }
}

/// A norm's `traits`: its modality in bits 0 and 1, whether it is an axiom in bit 2, and its code above.
impl NormRecord {
    /// The order in which norms are stored: those for any action, then by name, then by glob.
    #[inline]
    pub(crate) fn sort_key(&self) -> u32 {
        self.action.rotate_right(Pattern::TAG_BITS)
    }

    /// Its modality and whether it is an axiom, as one number.
    #[inline(always)]
    pub(crate) fn class(&self) -> u8 {
        self.traits as u8 & 7
    }

    #[cfg(feature = "write")]
    pub(crate) fn traits(modality: Modality, is_axiom: bool, code: u32) -> u32 {
        let modality = match modality {
            Modality::Forbidden => 0,
            Modality::Permitted => 1,
            Modality::Obligatory => 2,
        };
        code << 3 | u32::from(is_axiom) << 2 | modality
    }

    #[inline]
    pub(crate) fn modality(&self) -> Modality {
        match self.traits & 3 {
            1 => Modality::Permitted,
            2 => Modality::Obligatory,
            _ => Modality::Forbidden,
        }
    }

    #[inline]
    pub(crate) fn is_axiom(&self) -> bool {
        self.traits & 4 != 0
    }

    #[inline]
    pub(crate) fn code(&self) -> u32 {
        self.traits >> 3
    }
}
