//! Measures MELD's rules about history beside Dogwood's. The method is in `docs/speed.md`.

mod durable;
mod memory;
mod rules;
mod temporal;

use anyhow::Result;
use meld_benches::{HistoryPeer, locked_version};

fn main() -> Result<()> {
    meld_benches::run_on_history(&HistoryPeer {
        name: "Dogwood",
        version: locked_version(include_str!("../Cargo.lock"), "dogwood-local-engine")?,
        in_memory: vec![
            ("local engine", memory::local),
            ("local engine, partitioned", memory::partitioned),
            ("interpreter", memory::interpreter),
        ],
        in_part: ("temporal engine, no Cedar", temporal::open),
        durable: durable::open,
    })
}
