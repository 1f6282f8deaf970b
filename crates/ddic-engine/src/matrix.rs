//! The hierarchy's sparse bitsets written out in full, so that "is it under that?" is one load.
//!
//! It is made when a bundle is opened, and only for a hierarchy so small that this costs next to nothing.

use crate::format::Image;
use crate::format::records::{Block, Profile};

/// 256 KiB, which is enough for some 1,400 kinds.
const MAX_WORDS: usize = 64 << 10;

/// A row of bits for each profile, or no rows at all.
#[derive(Default)]
pub(crate) struct Matrix {
    words: Box<[u32]>,
    row_length: usize,
    kind_count: u32,
}

/// Where a kind's bit is, counted from a name's row in the first vocabulary.
#[derive(Clone, Copy)]
pub(crate) struct Cell {
    word: u32,
    mask: u32,
}

impl Cell {
    #[inline(always)]
    pub(crate) fn is_set(self, rows: &[u32]) -> bool {
        rows.get(self.word as usize).is_some_and(|word| word & self.mask != 0)
    }
}

impl Matrix {
    pub(crate) fn new(image: &Image, kind_count: u32) -> Matrix {
        Matrix::fill(image, kind_count).unwrap_or_default()
    }

    /// Gives `None` if it would be large, or if a bitset is not as the compiler writes them.
    fn fill(image: &Image, kind_count: u32) -> Option<Matrix> {
        // The bit after the last kind's is never set. It answers for every name that is no kind.
        let row_length = kind_count as usize / 32 + 1;
        let size =
            row_length.checked_mul(image.count::<Profile>() as usize).filter(|&size| size <= MAX_WORDS)?;
        let mut words = vec![0; size].into_boxed_slice();
        for (row, profile) in words.chunks_exact_mut(row_length).zip(image.all::<Profile>()) {
            let mut next = 0;
            for block in image.run::<Block>(profile.row_start, profile.row_length) {
                if block.first < next {
                    return None;
                }
                next = block.last + 1;
                row.get_mut(block.first as usize..next as usize)?.fill(block.mask);
            }
            *row.last_mut()? &= !(u32::MAX << (kind_count % 32));
        }
        Some(Matrix { words, row_length, kind_count })
    }

    pub(crate) fn cell(&self, name: u32, vocabulary: u32) -> Cell {
        let bit = name.min(self.kind_count);
        Cell { word: vocabulary * self.row_length as u32 + bit / 32, mask: 1 << (bit % 32) }
    }

    /// The rows of a profile and of all after it, or `None` if there are no rows.
    #[inline(always)]
    pub(crate) fn rows_from(&self, profile: u32) -> Option<&[u32]> {
        self.words.get(profile as usize * self.row_length..).filter(|rows| !rows.is_empty())
    }

    /// Whether a profile has the bit of a name, or `None` if there are no rows.
    #[inline(always)]
    pub(crate) fn has(&self, profile: u32, name: u32) -> Option<bool> {
        let bit = name.min(self.kind_count);
        let word = self.words.get(profile as usize * self.row_length + bit as usize / 32)?;
        Some(word >> (bit % 32) & 1 != 0)
    }
}
