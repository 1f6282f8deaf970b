//! The rows of the speed table that need no peer.

fn main() -> anyhow::Result<()> {
    meld_benches::run(None)
}
