//! The perfect hash table of names: one probe, whatever a request holds.
//!
//! A key's hash picks a bucket, and the bucket's 16-bit pilot steers its keys to free slots.

use super::records::Record;
use super::{Image, Section};

const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;
const STIR: u64 = 0xd6e8_feb8_6659_fd93;

/// Texts of one length, up to this one, are equal if their prints are.
pub(crate) const PRINT_BYTES: usize = 16;

/// Four words that between them hold each of a text's last [`PRINT_BYTES`] bytes.
///
/// The words overlap as far as they must, so that most lengths take no branch of their own.
#[inline(always)]
pub(crate) fn print_of(text: &[u8]) -> [u32; 4] {
    let tail = text.get(text.len().saturating_sub(PRINT_BYTES)..).unwrap_or_default();
    let word = |start: usize| {
        tail.get(start..start + 4).and_then(<[u8]>::first_chunk).map_or(0, |bytes| u32::from_le_bytes(*bytes))
    };
    match tail.len().checked_sub(4) {
        Some(last) => [word(0), word(last.min(4)), word(last.min(8)), word(last)],
        None => [tail.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)), 0, 0, 0],
    }
}

#[inline(always)]
pub(crate) fn hash_name(text: &[u8], print: [u32; 4], seed: u32) -> u64 {
    let fold = |low: u64, high: u64, state: u64| {
        let product = u128::from(low ^ state ^ SPREAD) * u128::from(high ^ STIR);
        (product >> 64) as u64 ^ product as u64
    };
    let mut state = (u64::from(seed) << 32 ^ text.len() as u64).wrapping_mul(STIR);
    let mut rest = text;
    while let Some((chunk, after @ [_, ..])) = rest.split_first_chunk::<PRINT_BYTES>() {
        let chunk = u128::from_le_bytes(*chunk);
        (state, rest) = (fold(chunk as u64, (chunk >> 64) as u64, state), after);
    }
    let [first, second, third, fourth] = print.map(u64::from);
    fold(first | second << 32, third | fourth << 32, state)
}

/// Maps a hash's high bits onto `0..size`.
#[inline]
fn scale(hash: u64, size: usize) -> usize {
    (((hash >> 32) * size as u64) >> 32) as usize
}

#[inline]
fn slot(hash: u64, pilot: u16, slots: usize) -> usize {
    scale((hash ^ u64::from(pilot).wrapping_mul(STIR)).wrapping_mul(SPREAD), slots)
}

impl Image {
    /// The only slot that can hold the key with this hash. The caller compares the key.
    #[inline(always)]
    pub(crate) fn probe<R: Record>(&self, pilots: Section, hash: u64) -> Option<R> {
        let (start, length) = self.place(pilots);
        let offset = start + 2 * scale(hash, length / 2);
        let pilot = self.bytes.get(offset..offset + 2).and_then(<[u8]>::first_chunk)?;
        self.try_get(slot(hash, u16::from_le_bytes(*pilot), self.count::<R>() as usize) as u32)
    }
}

/// Where each key goes.
pub(crate) struct Placement {
    pub(crate) seed: u32,
    pub(crate) pilots: Vec<u8>,
    /// For each slot, the index of its key, or `NONE`.
    pub(crate) keys: Vec<u32>,
}

/// Places `count` distinct keys, given the hash of each under a seed.
pub(crate) fn place(count: usize, hash: impl Fn(usize, u32) -> u64) -> Option<Placement> {
    (0..64).find_map(|seed| {
        let mut hashes: Vec<(u64, u32)> = (0..count).map(|key| (hash(key, seed), key as u32)).collect();
        hashes.sort_unstable();
        let (bucket_count, slots) = (count / 3 + 1, count + count / 10 + 2);
        let mut buckets: Vec<&[(u64, u32)]> = hashes
            .chunk_by(|left, right| scale(left.0, bucket_count) == scale(right.0, bucket_count))
            .collect();
        // The largest buckets go first, while most slots are free.
        buckets.sort_by_key(|bucket| std::cmp::Reverse(bucket.len()));
        let mut pilots = vec![[0; 2]; bucket_count];
        let mut keys = vec![super::records::NONE; slots];
        let mut taken = vec![false; slots];
        for bucket in buckets {
            let pilot = (0..=u16::MAX).find(|&pilot| claim(bucket, pilot, &mut taken))?;
            for &(hash, key) in bucket {
                *keys.get_mut(slot(hash, pilot, slots))? = key;
                *pilots.get_mut(scale(hash, bucket_count))? = pilot.to_le_bytes();
            }
        }
        Some(Placement { seed, pilots: pilots.into_flattened(), keys })
    })
}

/// Takes a slot for every key of a bucket, or for none.
fn claim(bucket: &[(u64, u32)], pilot: u16, taken: &mut [bool]) -> bool {
    let mut set = |hash: u64, to: bool| {
        taken.get_mut(slot(hash, pilot, taken.len())).is_some_and(|flag| std::mem::replace(flag, to) != to)
    };
    let claimed = bucket.iter().take_while(|&&(hash, _)| set(hash, true)).count();
    if claimed < bucket.len() {
        for &(hash, _) in bucket.iter().take(claimed) {
            set(hash, false);
        }
    }
    claimed == bucket.len()
}
