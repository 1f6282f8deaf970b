//! Measures MELD beside Cedar, regorus and Casbin. The method is in `docs/speed.md`.

mod casbin;
mod cedar;
mod regorus;
mod slices;

use anyhow::{Context, Result};
use meld_benches::{Peer, Peers};

fn main() -> Result<()> {
    let engines = vec![
        Peer {
            name: "Cedar",
            version: locked_version("cedar-policy")?,
            prepare: cedar::prepare,
            prepare_policy: cedar::prepare_policy,
        },
        Peer {
            name: "regorus",
            version: locked_version("regorus")?,
            prepare: regorus::prepare,
            prepare_policy: regorus::prepare_policy,
        },
        Peer {
            name: "Casbin",
            version: locked_version("casbin")?,
            prepare: casbin::prepare,
            prepare_policy: casbin::prepare_policy,
        },
    ];
    meld_benches::run(Some(&Peers {
        engines,
        cedar_parse: cedar::time_parse,
        regorus_load: regorus::time_load,
    }))
}

/// The version of `package` that this program was built with.
fn locked_version(package: &str) -> Result<&'static str> {
    let name = format!("name = \"{package}\"");
    let next_line = include_str!("../Cargo.lock").lines().skip_while(|line| *line != name).nth(1);
    next_line
        .and_then(|line| line.strip_prefix("version = \"")?.strip_suffix('"'))
        .with_context(|| format!("`Cargo.lock` has no version of `{package}`"))
}
