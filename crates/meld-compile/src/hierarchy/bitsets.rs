//! Sparse bitsets of ancestors. Equal ones are stored once, and a long run of bits takes one block.

use ddic_engine::write::Block;
use smallvec::SmallVec;

use super::Graph;
use crate::program::{Table, intern};

/// The most blocks in all bitsets together: 192 MiB.
const MAX_BLOCKS: usize = 16 << 20;

pub(super) struct Bitsets {
    rows: Table<Box<[Block]>>,
    /// Where each row starts when they are laid end to end, and where the last ends.
    starts: Vec<u32>,
}

impl Bitsets {
    const EMPTY: u32 = 0;

    pub(super) fn new() -> Bitsets {
        Bitsets { rows: Table::from_iter([Box::default()]), starts: vec![0, 0] }
    }

    /// For each node, the row of the bits of itself and its ancestors. `None` past the limit.
    pub(super) fn close(&mut self, graph: &Graph<'_>, layer: u32, bits: &[Option<u32>]) -> Option<Vec<u32>> {
        let mut row_of = vec![Bitsets::EMPTY; bits.len()];
        for &node in &graph.downward {
            let inherited = graph.parents(node, layer).map(|parent| row_of[parent as usize]);
            let mut inherited: SmallVec<[u32; 4]> = inherited.filter(|&row| row != Bitsets::EMPTY).collect();
            inherited.sort_unstable();
            inherited.dedup();
            row_of[node as usize] = match (inherited.as_slice(), bits[node as usize]) {
                ([], None) => Bitsets::EMPTY,
                (&[only], None) => only,
                (_, own) => {
                    let own = own.map(|bit| Block { first: bit / 32, last: bit / 32, mask: 1 << (bit % 32) });
                    self.add(union(&self.union_of(&inherited), own.as_slice()))?
                }
            };
        }
        Some(row_of)
    }

    /// Merges in halves, so that many parents do not cost the square of their number.
    fn union_of(&self, rows: &[u32]) -> Vec<Block> {
        match rows {
            [] => Vec::new(),
            [only] => self.rows[*only as usize].to_vec(),
            _ => {
                let (left, right) = rows.split_at(rows.len() / 2);
                union(&self.union_of(left), &self.union_of(right))
            }
        }
    }

    fn add(&mut self, blocks: Vec<Block>) -> Option<u32> {
        let end = self.starts[self.rows.len()] as usize + blocks.len();
        let row = intern(&mut self.rows, blocks.into());
        if self.rows.len() == self.starts.len() {
            self.starts.push(end as u32);
        }
        (end <= MAX_BLOCKS).then_some(row)
    }

    /// A row's first block and its number of blocks.
    pub(super) fn place(&self, row: u32) -> (u32, u32) {
        (self.starts[row as usize], self.rows[row as usize].len() as u32)
    }

    pub(super) fn bit_count(&self, row: u32) -> u32 {
        self.rows[row as usize]
            .iter()
            .map(|block| (block.last - block.first + 1) * block.mask.count_ones())
            .sum()
    }

    pub(super) fn into_blocks(self) -> Vec<Block> {
        self.rows.into_iter().flatten().collect()
    }
}

fn union<'a>(mut left: &'a [Block], mut right: &'a [Block]) -> Vec<Block> {
    let mut merged: Vec<Block> = Vec::with_capacity(left.len() + right.len());
    let mut first = 0;
    while !(left.is_empty() && right.is_empty()) {
        // Each side has one value from `first` up to some word: that of a block, or zero up to the next.
        let stretch = |blocks: &[Block]| match blocks.first() {
            Some(block) if block.first <= first => (block.last, block.mask),
            Some(block) => (block.first - 1, 0),
            None => (u32::MAX, 0),
        };
        let ((left_last, left_mask), (right_last, right_mask)) = (stretch(left), stretch(right));
        let (last, mask) = (left_last.min(right_last), left_mask | right_mask);
        match merged.last_mut() {
            _ if mask == 0 => {}
            Some(previous) if previous.mask == mask && previous.last + 1 == first => previous.last = last,
            _ => merged.push(Block { first, last, mask }),
        }
        for side in [&mut left, &mut right] {
            if side.first().is_some_and(|block| block.last == last) {
                side.split_off_first();
            }
        }
        first = last + 1;
    }
    merged
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blocks(words: &[u32]) -> Vec<Block> {
        let mut first = 0;
        let runs = words.chunk_by(|left, right| left == right).map(|run| {
            first += run.len() as u32;
            Block { first: first - run.len() as u32, last: first - 1, mask: run[0] }
        });
        runs.filter(|block| block.mask != 0).collect()
    }

    #[test]
    fn a_union_has_the_bits_of_both_in_the_fewest_blocks() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut words =
                || -> Vec<u32> { (0..12).map(|_| [0, 0, 1, 2, 3, u32::MAX][random.usize(..6)]).collect() };
            let (left, right) = (words(), words());
            let both: Vec<u32> = left.iter().zip(&right).map(|(left, right)| left | right).collect();
            assert_eq!(union(&blocks(&left), &blocks(&right)), blocks(&both));
        }
    }
}
