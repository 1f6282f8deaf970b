//! A loaded bundle, and what can be asked of it besides decisions.

use std::fmt;
use std::sync::OnceLock;

use crate::decide::Aliases;
use crate::format::accelerator::{self, NameTable};
use crate::format::catalog::Catalog;
use crate::format::records::{NameRecord, NormRecord};
use crate::format::validate::validate;
use crate::format::{COMPUTING, Image, Section, VERSION, version_1};
use crate::history::Reads;
use crate::index::Index;
use crate::matrix::Matrix;
use crate::search::Searchers;
use crate::{Entry, Norm, Value, normalize};

/// Compiled rules, checked and ready to decide. Share one between threads.
///
/// ```
/// use ddic_engine::{Bundle, Request};
/// use meld_compile::{RuleBase, compile};
///
/// let rules = RuleBase::from_texts([("shop.meld", "(permittedToDo clerk refund)")]);
/// let bytes = compile(&rules).bundle.ok_or("the rules have errors")?.as_bytes().to_vec();
///
/// let bundle = Bundle::from_bytes(bytes)?;
/// assert!(bundle.decide(&Request::new("clerk", "refund")).is_permitted());
/// assert!(Bundle::from_bytes(b"not a bundle".to_vec()).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Bundle {
    pub(crate) image: Image,
    pub(crate) catalog: Catalog,
    pub(crate) name_table: NameTable,
    pub(crate) matrix: Matrix,
    // These three are filled on first use, so a process that asks once pays for one action's rules.
    pub(crate) index: Index,
    pub(crate) searchers: Searchers,
    pub(crate) aliases: Aliases,
    sha256: OnceLock<String>,
    pub(crate) screened_kinds: OnceLock<Vec<crate::Pii>>,
    pub(crate) reads: OnceLock<Vec<Reads>>,
    pub(crate) context_reads: OnceLock<crate::ContextReads>,
    /// The digest's low half, which tells this bundle's norms from another's.
    pub(crate) identity: u64,
}

/// Why bytes were refused as a bundle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BundleError {
    /// They do not start as a bundle does.
    NotABundle,
    /// They are in a format version that this engine does not know.
    UnknownVersion(u32),
    /// They need features, given as bits, that this engine does not have.
    UnknownFeatures(u32),
    /// They were cut or altered, as the text says.
    Damaged(&'static str),
    /// A signature was asked for, and there is none.
    Unsigned,
    /// No trusted key made the signature, or the bundle changed after it was signed.
    Untrusted,
}

impl Bundle {
    /// Checks all of `bytes`, and keeps them.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Bundle, BundleError> {
        Bundle::from_image(Image::open(bytes)?)
    }

    pub(crate) fn from_image(mut image: Image) -> Result<Bundle, BundleError> {
        let catalog = Catalog::of(&image)?;
        if image.version == 1 {
            version_1::sort_norms(&mut image, catalog.checks.len());
        }
        validate(&image, &catalog)?;
        Ok(Bundle {
            name_table: accelerator::open(&mut image)?,
            matrix: Matrix::new(&image, catalog.kind_count),
            index: Index::new(image.count::<NameRecord>()),
            searchers: Searchers::new(&catalog),
            aliases: Aliases::default(),
            sha256: OnceLock::new(),
            screened_kinds: OnceLock::new(),
            reads: OnceLock::new(),
            context_reads: OnceLock::new(),
            identity: image.digest() as u64,
            image,
            catalog,
        })
    }

    /// The bytes, to store or send.
    pub fn as_bytes(&self) -> &[u8] {
        self.image.stored_bytes()
    }

    /// The version of the format that the bytes are in.
    pub fn format_version(&self) -> u32 {
        self.image.version
    }

    /// The digest of the bytes, in hexadecimal. It detects damage; only a signature detects forgery.
    pub fn digest(&self) -> String {
        format!("{:032x}", self.image.digest())
    }

    /// The SHA-256 of the rules, in hexadecimal. Signing a bundle does not change it.
    pub fn sha256(&self) -> &str {
        self.sha256.get_or_init(|| self.image.sha256().iter().map(|byte| format!("{byte:02x}")).collect())
    }

    /// Whether the bytes carry a signature. This does not check it.
    pub fn is_signed(&self) -> bool {
        !self.image.section(Section::Signature).is_empty()
    }

    /// The names of the layers, first to last. Rules compiled without a `meld.toml` have one, with no name.
    pub fn layers(&self) -> impl ExactSizeIterator<Item = &str> {
        self.catalog.layers.iter().map(|layer| layer.name.as_str())
    }

    /// The names of the rule files.
    pub fn files(&self) -> impl ExactSizeIterator<Item = &str> {
        self.catalog.files.iter().map(|file| file.name.as_str())
    }

    /// How many distinct roles, actions and values the rules name.
    pub fn name_count(&self) -> usize {
        self.image.count::<NameRecord>() as usize
    }

    /// Every norm, in the order of files and lines.
    pub fn norms(&self) -> Vec<Norm<'_>> {
        let mut norms: Vec<Norm<'_>> = (0..self.norm_count()).map(|index| self.norm(index)).collect();
        norms.sort_unstable();
        norms
    }

    pub(crate) fn computes(&self) -> bool {
        self.image.features & COMPUTING != 0
    }

    pub(crate) fn norm_count(&self) -> u32 {
        self.image.count::<NormRecord>() - self.catalog.checks.len() as u32
    }

    /// The merged settings.
    pub fn settings(&self) -> &[Entry<'static>] {
        &self.catalog.settings
    }

    /// The setting under a dotted key, such as `limits.max_files`.
    pub fn setting(&self, key: &str) -> Option<&Value<'static>> {
        let mut entries = self.settings();
        let mut found = None;
        for part in normalize(key).split('.') {
            let (_, value) = entries.iter().find(|(name, _)| name == part)?;
            entries = if let Value::Map(inner) = value { inner } else { &[] };
            found = Some(value);
        }
        found
    }
}

impl fmt::Debug for Bundle {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Bundle").field("digest", &self.digest()).finish_non_exhaustive()
    }
}

impl fmt::Display for BundleError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            BundleError::NotABundle => formatter.write_str("this is not a MELD bundle"),
            BundleError::UnknownVersion(version) => {
                write!(
                    formatter,
                    "the bundle has format {version}, and this engine reads formats 1 to {VERSION}"
                )
            }
            BundleError::UnknownFeatures(bits) => {
                write!(formatter, "the bundle needs features that this engine lacks (bits {bits:#x})")
            }
            BundleError::Damaged(fault) => write!(formatter, "the bundle is damaged: {fault}"),
            BundleError::Unsigned => formatter.write_str("the bundle is not signed"),
            BundleError::Untrusted => {
                formatter.write_str("the bundle was not signed by a trusted key, or has changed since")
            }
        }
    }
}

impl std::error::Error for BundleError {}
