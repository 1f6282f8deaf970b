//! What an engine provides in order to be measured.

use std::hint::black_box;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::policies::{Call, Policy};
use crate::workload::{Answer, Query, Workload};

/// An engine with a workload's rules loaded.
pub trait Contender {
    /// Builds the engine's own request from the query's strings, and decides it.
    fn permits(&mut self, query: &Query) -> Result<bool>;

    /// Decides every query. Being part of the trait, the loop pays for no dynamic call.
    fn pass(&mut self, queries: &[Query]) -> Result<()> {
        for query in queries {
            black_box(self.permits(black_box(query))?);
        }
        Ok(())
    }

    /// Fails unless every query gets its right answer.
    fn check(&mut self, queries: &[Query]) -> Result<()> {
        for query in queries {
            let permits = self.permits(query)?;
            ensure!(permits == (query.answer == Answer::Permitted), "wrong answer to {query:?}");
        }
        Ok(())
    }
}

/// An engine with a policy loaded. It builds its own request from a call, and says whether the call may run.
pub type Judge = Box<dyn FnMut(&Call) -> Result<bool>>;

/// Another engine.
pub struct Peer {
    /// Its name in tables.
    pub name: &'static str,
    /// Its version.
    pub version: &'static str,
    /// Loads a workload, with all the preparation that makes its decisions faster.
    pub prepare: fn(&Workload) -> Result<Box<dyn Contender>>,
    /// The same for a policy.
    pub prepare_policy: fn(&Policy) -> Result<Judge>,
}

/// The other engines, and the two loads that MELD's compiler and loader are held against.
pub struct Peers {
    /// The engines that decide.
    pub engines: Vec<Peer>,
    /// Times Cedar from policy text to a policy set.
    pub cedar_parse: fn(&str) -> Result<Duration>,
    /// Times regorus from JSON data to a machine that is ready to decide.
    pub regorus_load: fn(&str) -> Result<Duration>,
}

/// The version of `package` in the text of a `Cargo.lock`.
pub fn locked_version(lock: &'static str, package: &str) -> Result<&'static str> {
    let name = format!("name = \"{package}\"");
    let next_line = lock.lines().skip_while(|line| *line != name).nth(1);
    next_line
        .and_then(|line| line.strip_prefix("version = \"")?.strip_suffix('"'))
        .with_context(|| format!("`Cargo.lock` has no version of `{package}`"))
}
