//! Reads MELD rules from disk: files, folders, `meld.toml` projects and bundles.
//!
//! A rule file is either read or reported; none is passed over in silence, because the one that is
//! lost may hold a prohibition.
//!
//! ```
//! use ddic_engine::Request;
//!
//! # let scratch = tempfile::tempdir()?;
//! # let folder = scratch.path().to_owned();
//! std::fs::write(folder.join("shop.meld"), "(permittedToDo clerk refund)")?;
//! let bundle = meld_project::load(&[folder])?.into_bundle()?;
//! assert!(bundle.decide(&Request::new("clerk", "refund")).is_permitted());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod disk;
mod error;
mod inputs;
mod keys;
mod layers;
mod load;
mod lookup;
mod manifest;
mod names;
mod project;
mod reload;
mod search;
mod secret;
mod store;
mod user;
mod worktrees;
mod write;

pub use error::LoadError;
#[doc(hidden)]
pub use inputs::{Change, Inputs, ResolvedInputs};
#[doc(hidden)]
pub use keys::{Half, TrustedKeys};
#[doc(hidden)]
pub use load::{MAX_BUNDLE_BYTES, load_with, nearest_manifest};
pub use load::{load, load_trusted};
#[doc(hidden)]
pub use lookup::{KEY_MARK, Lookup, LookupSource};
pub use manifest::GuardOptions;
#[doc(hidden)]
pub use manifest::{MANIFEST_NAME, MAX_LAYERS};
pub use project::{Project, Rules};
#[doc(hidden)]
pub use reload::{Reloader, Snapshot};
#[doc(hidden)]
pub use secret::{DEFAULT_SCOPE, Secret};
#[doc(hidden)]
pub use store::project_folder;
pub use store::store_folder;
#[doc(hidden)]
pub use user::{TRUST_LIST_NAME, is_trusted, user_manifest};
#[doc(hidden)]
pub use worktrees::{Checkout, ruling_manifest};
#[doc(hidden)]
pub use write::write_atomically;
