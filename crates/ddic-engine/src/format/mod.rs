//! The bundle format: a header, a section table, the sections, and a digest.
//!
//! Tables that grow with the rule base are read in place. The rest is in the [`catalog`]. All sections say what
//! the rules are, and are stable, except the [`accelerator`], which an engine can build for itself.

pub(crate) mod accelerator;
pub(crate) mod catalog;
pub(crate) mod codec;
pub(crate) mod hashing;
pub(crate) mod ids;
pub(crate) mod records;
#[cfg(feature = "signature")]
pub(crate) mod signature;
pub(crate) mod validate;
pub(crate) mod version_1;

use std::ops::Range;

use sha2::{Digest, Sha256};
use xxhash_rust::xxh3::xxh3_128;

use crate::BundleError;
use records::Record;

/// The high bit and the line ending show a transfer that treated the bundle as text.
const MAGIC: [u8; 8] = *b"\x89MELDB\r\n";
pub(crate) const VERSION: u32 = 2;
/// The feature bit of a bundle with a `Path` or `Host` parameter. An engine without it would miss bans.
pub(crate) const TEXT_TYPES: u32 = 1;
/// The feature bit of a bundle whose conditions [compute](crate::expr::Expr::computes).
pub(crate) const COMPUTING: u32 = 2;
/// The feature bit of a bundle with `calls` or `called`.
pub(crate) const HISTORY: u32 = 4;
/// The feature bit of a bundle with `lookup`.
pub(crate) const LOOKUPS: u32 = 8;
/// The feature bit of a bundle with a limit that has a `:key`.
pub(crate) const KEYED_LIMITS: u32 = 16;
/// The feature bit of a bundle with values in a `:because`.
pub(crate) const REASON_VALUES: u32 = 32;
/// The required-feature bits that this engine implements.
const KNOWN_FEATURES: u32 = TEXT_TYPES | COMPUTING | HISTORY | LOOKUPS | KEYED_LIMITS | REASON_VALUES;
const TABLE_START: usize = 20;
const DIGEST_BYTES: usize = 16;

/// The sections, in the order in which they are stored, and then the two parts of the accelerator.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Section {
    Catalog,
    Text,
    Names,
    Parents,
    Profiles,
    Blocks,
    Lists,
    ListItems,
    Details,
    Overrides,
    Conjuncts,
    Norms,
    Accelerator,
    Signature,
    NamePilots,
    NameSlots,
}

pub(crate) const STORED_SECTIONS: usize = Section::Signature as usize + 1;
const ALL_SECTIONS: usize = Section::NameSlots as usize + 1;

/// A bundle's bytes, with its frame checked.
#[derive(Clone)]
pub(crate) struct Image {
    /// The bytes as they are stored, and after them any section that was rebuilt.
    bytes: Vec<u8>,
    stored_length: usize,
    /// The start and length of each section.
    sections: [(usize, usize); ALL_SECTIONS],
    pub(crate) version: u32,
    pub(crate) features: u32,
}

impl Image {
    pub(crate) fn open(bytes: Vec<u8>) -> Result<Image, BundleError> {
        if !bytes.starts_with(&MAGIC) {
            return Err(BundleError::NotABundle);
        }
        let word = |offset: usize| {
            let chunk = bytes.get(offset..).and_then(<[u8]>::first_chunk);
            chunk.map(|chunk| u32::from_le_bytes(*chunk)).ok_or(BundleError::Damaged("it is cut short"))
        };
        let (version, features) = (word(8)?, word(12)?);
        let stored: Vec<Option<usize>> = match version {
            1 => version_1::SECTIONS.iter().map(|section| section.map(|section| section as usize)).collect(),
            VERSION => (0..STORED_SECTIONS).map(Some).collect(),
            _ => return Err(BundleError::UnknownVersion(version)),
        };
        let body = match bytes.split_last_chunk::<DIGEST_BYTES>() {
            Some((body, digest)) if xxh3_128(body) == u128::from_le_bytes(*digest) => body,
            _ => return Err(BundleError::Damaged("its digest does not match its content")),
        };
        if features & !KNOWN_FEATURES != 0 {
            return Err(BundleError::UnknownFeatures(features & !KNOWN_FEATURES));
        }
        let mut sections = [(0, 0); ALL_SECTIONS];
        let mut end = (TABLE_START + 8 * stored.len()) as u64;
        let mut in_order = word(16)? as usize == stored.len();
        for (index, section) in stored.into_iter().enumerate() {
            let (start, length) = (word(TABLE_START + 8 * index)?, word(TABLE_START + 8 * index + 4)?);
            in_order &= u64::from(start) >= end;
            end = u64::from(start) + u64::from(length);
            if let Some(place) = section.and_then(|section| sections.get_mut(section)) {
                *place = (start as usize, length as usize);
            }
        }
        if !in_order || end != body.len() as u64 {
            return Err(BundleError::Damaged("its section table does not fit it"));
        }
        Ok(Image { stored_length: bytes.len(), bytes, sections, version, features })
    }

    pub(crate) fn stored_bytes(&self) -> &[u8] {
        self.bytes.get(..self.stored_length).unwrap_or_default()
    }

    pub(crate) fn digest(&self) -> u128 {
        self.stored_bytes().last_chunk().map_or(0, |digest| u128::from_le_bytes(*digest))
    }

    /// The SHA-256 of the version, the features, and the length and bytes of each section before the accelerator.
    pub(crate) fn sha256(&self) -> [u8; 32] {
        let mut hash = Sha256::new();
        hash.update([self.version, self.features].map(u32::to_le_bytes).as_flattened());
        for &(start, length) in self.sections.iter().take(Section::Accelerator as usize) {
            hash.update((length as u32).to_le_bytes());
            hash.update(self.bytes.get(start..start + length).unwrap_or_default());
        }
        hash.finalize().into()
    }

    /// Reads a section from other bytes from now on. The stored ones stay, to be saved or signed.
    fn replace(&mut self, section: Section, bytes: &[u8]) {
        self.set_place(section, self.bytes.len(), bytes.len());
        self.bytes.reserve_exact(bytes.len());
        self.bytes.extend_from_slice(bytes);
    }

    fn set_place(&mut self, section: Section, start: usize, length: usize) {
        if let Some(place) = self.sections.get_mut(section as usize) {
            *place = (start, length);
        }
    }

    #[inline]
    fn place(&self, section: Section) -> (usize, usize) {
        self.sections.get(section as usize).copied().unwrap_or_default()
    }

    pub(crate) fn section(&self, section: Section) -> &[u8] {
        self.part(section, 0..self.place(section).1)
    }

    /// Bytes of a section. The validator has checked every range that reaches this.
    #[inline]
    pub(crate) fn part(&self, section: Section, range: Range<usize>) -> &[u8] {
        let start = self.place(section).0;
        self.bytes.get(start + range.start..start + range.end).unwrap_or_default()
    }

    #[inline]
    pub(crate) fn count<R: Record>(&self) -> u32 {
        (self.place(R::SECTION).1 / R::BYTES) as u32
    }

    #[inline(always)]
    pub(crate) fn try_get<R: Record>(&self, index: u32) -> Option<R> {
        let start = self.place(R::SECTION).0 + index as usize * R::BYTES;
        self.bytes.get(start..start + R::BYTES).map(R::read)
    }

    #[inline]
    pub(crate) fn get<R: Record>(&self, index: u32) -> R {
        self.try_get(index).unwrap_or_default()
    }

    #[inline]
    pub(crate) fn run<R: Record>(&self, start: u32, length: u32) -> impl ExactSizeIterator<Item = R> {
        let start = start as usize * R::BYTES;
        self.part(R::SECTION, start..start + length as usize * R::BYTES).chunks_exact(R::BYTES).map(R::read)
    }

    pub(crate) fn all<R: Record>(&self) -> impl ExactSizeIterator<Item = R> {
        self.run(0, self.count::<R>())
    }

    /// The first index in a sorted run whose record is not `before` the one sought.
    pub(crate) fn search<R: Record>(&self, start: u32, length: u32, before: impl Fn(R) -> bool) -> u32 {
        let (mut low, mut high) = (start, start + length);
        while low < high {
            let middle = low + (high - low) / 2;
            if before(self.get(middle)) { low = middle + 1 } else { high = middle }
        }
        low
    }

    #[inline]
    pub(crate) fn text_bytes(&self, start: u32, length: u32) -> &[u8] {
        self.part(Section::Text, start as usize..start as usize + length as usize)
    }

    pub(crate) fn text(&self, start: u32, length: u32) -> &str {
        std::str::from_utf8(self.text_bytes(start, length)).unwrap_or_default()
    }
}

/// Lays out the header and the sections. Gives `None` past the format's 4 GiB.
#[cfg(feature = "write")]
pub(crate) fn frame(sections: &[Vec<u8>; STORED_SECTIONS], features: u32) -> Option<Vec<u8>> {
    const ALIGNMENT: usize = 16;
    const HEADER_BYTES: usize = TABLE_START + 8 * STORED_SECTIONS;
    let room: usize = sections.iter().map(|section| section.len() + ALIGNMENT).sum();
    let mut bytes = Vec::with_capacity(HEADER_BYTES + room + DIGEST_BYTES);
    bytes.extend(MAGIC);
    bytes.extend([VERSION, features, STORED_SECTIONS as u32].map(u32::to_le_bytes).as_flattened());
    let mut end = HEADER_BYTES;
    for section in sections {
        let start = end.next_multiple_of(ALIGNMENT);
        end = start + section.len();
        u32::try_from(end).ok()?;
        bytes.extend([start as u32, section.len() as u32].map(u32::to_le_bytes).as_flattened());
    }
    for section in sections {
        bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
        bytes.extend_from_slice(section);
    }
    Some(seal(bytes))
}

/// Appends the digest.
#[cfg(any(feature = "write", feature = "signature"))]
fn seal(mut body: Vec<u8>) -> Vec<u8> {
    body.extend(xxh3_128(&body).to_le_bytes());
    body
}
