//! A place in the audit chain.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::digest::sha256;

/// A record's number and hash, written `NUMBER:HASH`. Kept elsewhere, it vouches for the trail up to there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub(crate) number: u64,
    pub(crate) hash: String,
}

impl Head {
    /// How many records the trail has had up to here, those that are pruned included.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// The head after one more record, whose JSON is `body`.
    pub(crate) fn then(&self, body: &str) -> Head {
        Head { number: self.number.saturating_add(1), hash: sha256(&[&self.hash, body]) }
    }
}

impl fmt::Display for Head {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.number, self.hash)
    }
}

impl FromStr for Head {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Head, &'static str> {
        let read = |(number, hash): (&str, &str)| {
            Some(Head { number: number.parse().ok()?, hash: hash.to_lowercase() })
        };
        let is_whole = |head: &Head| head.hash.len() == if head.number == 0 { 0 } else { 64 };
        text.trim()
            .split_once(':')
            .and_then(read)
            .filter(is_whole)
            .ok_or("a head is a number, a colon and 64 digits")
    }
}

/// What is wrong with a record, by its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum ChainFault {
    #[error("record {0} is missing")]
    Missing(u64),
    #[error("record {0} has been changed")]
    Changed(u64),
    #[error("record {0} lies past the end of the trail")]
    PastTheEnd(u64),
    #[error("record {0} does not have the given hash, so it or one before it has been changed")]
    OtherHash(u64),
    #[error("record {0} is in an archive, if anywhere, so the given head cannot be checked here")]
    Pruned(u64),
    #[error("the records up to {0} are gone, and no record says that they were pruned")]
    UnrecordedPruning(u64),
}
