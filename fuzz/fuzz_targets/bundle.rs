//! Any bytes, given a true digest, are refused or make a bundle that answers everything.

#![no_main]

use ddic_engine::Bundle;
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use xxhash_rust::xxh3::xxh3_128;

const SECTION_COUNT_OFFSET: usize = 16;
const TABLE_OFFSET: usize = 20;
const DIGEST_BYTES: usize = 16;

fuzz_target!(|bytes: &[u8]| check(bytes));

fuzz_mutator!(|bytes: &mut [u8], size: usize, room: usize, seed: u32| {
    match mutate_section(&bytes[..size], seed as usize).filter(|mutant| mutant.len() <= room) {
        Some(mutant) => {
            bytes[..mutant.len()].copy_from_slice(&mutant);
            mutant.len()
        }
        None => fuzzer_mutate(bytes, size, room),
    }
});

fn check(bytes: &[u8]) {
    let body = &bytes[..bytes.len().saturating_sub(DIGEST_BYTES)];
    match Bundle::from_bytes([body, &xxh3_128(body).to_le_bytes()].concat()) {
        Ok(bundle) => meld_fuzz::exercise(&bundle, meld_fuzz::Origin::Forged),
        Err(error) => assert!(!error.to_string().is_empty()),
    }
}

/// Changes one section and mends the section table, which nearly any other change of length would break.
/// Three seeds in four do this.
fn mutate_section(bytes: &[u8], seed: usize) -> Option<Vec<u8>> {
    let word = |offset: usize| Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?) as usize);
    let count =
        word(SECTION_COUNT_OFFSET).filter(|count| (1..64).contains(count) && !seed.is_multiple_of(4))?;
    let entries = (0..count).map(|index| TABLE_OFFSET + 8 * index);
    let mut sections: Vec<Vec<u8>> = entries
        .map(|entry| Some(bytes.get(word(entry)?..)?.get(..word(entry + 4)?)?.to_vec()))
        .collect::<Option<_>>()?;

    let section = &mut sections[seed / 4 % count];
    let size = section.len();
    section.resize(size + 64, 0);
    let size = fuzzer_mutate(section, size, size + 64);
    section.truncate(size);

    let mut mutant = bytes[..TABLE_OFFSET].to_vec();
    let mut start = TABLE_OFFSET + 8 * count;
    for section in &sections {
        mutant.extend([start as u32, section.len() as u32].map(u32::to_le_bytes).as_flattened());
        start += section.len();
    }
    mutant.extend(sections.concat());
    mutant.extend([0; DIGEST_BYTES]);
    Some(mutant)
}
