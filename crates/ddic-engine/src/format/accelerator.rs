//! The one section that says nothing about the rules: a hash table that finds a name by its text.
//!
//! It is stored since building it takes longer than all the rest of opening a bundle. It has a version of its own,
//! and an engine that does not know that version builds the table anew. So it can change in any release.

use super::hashing::{hash_name, place, print_of};
use super::records::{NONE, NameRecord, NameSlot, Record};
use super::{Image, Section};
use crate::BundleError;

const VERSION: u32 = 1;
/// The version, the seed, and the bytes of pilots. The pilots follow, and then the slots.
const HEADER_BYTES: usize = 12;
const MALFORMED: BundleError = BundleError::Damaged("its table of names is malformed");

/// What a look-up needs besides the table.
#[derive(Clone, Copy)]
pub(crate) struct NameTable {
    pub(crate) seed: u32,
    pub(crate) longest_name: usize,
}

/// The section for names that are given in the order of their numbers, each with its profile.
pub(crate) fn build(names: &[(&str, u32)]) -> Option<Vec<u8>> {
    let hash = |name: usize, seed: u32| {
        names.get(name).map_or(0, |(text, _)| hash_name(text.as_bytes(), print_of(text.as_bytes()), seed))
    };
    let placement = place(names.len(), hash)?;
    let header = [VERSION, placement.seed, placement.pilots.len() as u32];
    let mut bytes = [header.map(u32::to_le_bytes).as_flattened(), &placement.pilots].concat();
    for &name in &placement.keys {
        let slot = match names.get(name as usize) {
            Some(&(text, profile)) => slot_of(text.as_bytes(), name, profile),
            None => NameSlot { length: NONE, name: NONE, ..NameSlot::default() },
        };
        slot.write(&mut bytes);
    }
    Some(bytes)
}

#[inline]
fn slot_of(text: &[u8], name: u32, profile: u32) -> NameSlot {
    let [print_0, print_1, print_2, print_3] = print_of(text);
    NameSlot { print_0, print_1, print_2, print_3, length: text.len() as u32, name, profile }
}

/// Readies the table of a bundle whose names are valid.
pub(crate) fn open(image: &mut Image) -> Result<NameTable, BundleError> {
    if !image.section(Section::Accelerator).starts_with(&VERSION.to_le_bytes()) {
        let names: Vec<(&str, u32)> = image
            .all()
            .map(|name: NameRecord| (image.text(name.text_start, name.text_length), name.profile))
            .collect();
        let section = build(&names).ok_or(MALFORMED)?;
        image.replace(Section::Accelerator, &section);
    }
    let [_, seed, pilot_bytes, ..] = image.section(Section::Accelerator).as_chunks::<4>().0 else {
        return Err(MALFORMED);
    };
    let (seed, pilot_bytes) = (u32::from_le_bytes(*seed), u32::from_le_bytes(*pilot_bytes) as usize);
    let (start, length) = image.place(Section::Accelerator);
    let slot_bytes = (length - HEADER_BYTES).checked_sub(pilot_bytes).ok_or(MALFORMED)?;
    if pilot_bytes < 2 || slot_bytes < NameSlot::BYTES {
        return Err(MALFORMED);
    }
    image.set_place(Section::NamePilots, start + HEADER_BYTES, pilot_bytes);
    image.set_place(Section::NameSlots, start + HEADER_BYTES + pilot_bytes, slot_bytes);
    verify(image, seed)
}

/// Checks that the table finds each name and nothing else. The rules' SHA-256 leaves the table out, so it must
/// have no say in any verdict.
fn verify(image: &Image, seed: u32) -> Result<NameTable, BundleError> {
    let filled = image.all().filter(|slot: &NameSlot| slot.length != NONE).count();
    let (mut is_right, mut longest_name) = (filled == image.count::<NameRecord>() as usize, 0);
    for (name, record) in (0..).zip(image.all::<NameRecord>()) {
        let text = image.text_bytes(record.text_start, record.text_length);
        let found: Option<NameSlot> = image.probe(Section::NamePilots, hash_name(text, print_of(text), seed));
        is_right &= found == Some(slot_of(text, name, record.profile));
        longest_name = longest_name.max(text.len());
    }
    if is_right { Ok(NameTable { seed, longest_name }) } else { Err(MALFORMED) }
}
