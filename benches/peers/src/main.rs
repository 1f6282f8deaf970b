//! Measures MELD beside Cedar, regorus and Casbin. The method is in `docs/speed.md`.

mod casbin;
mod cedar;
mod regorus;
mod slices;

use anyhow::Result;
use meld_benches::{Peer, Peers, locked_version};

const LOCK: &str = include_str!("../Cargo.lock");

fn main() -> Result<()> {
    let engines = vec![
        Peer {
            name: "Cedar",
            version: locked_version(LOCK, "cedar-policy")?,
            prepare: cedar::prepare,
            prepare_policy: cedar::prepare_policy,
        },
        Peer {
            name: "regorus",
            version: locked_version(LOCK, "regorus")?,
            prepare: regorus::prepare,
            prepare_policy: regorus::prepare_policy,
        },
        Peer {
            name: "Casbin",
            version: locked_version(LOCK, "casbin")?,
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
