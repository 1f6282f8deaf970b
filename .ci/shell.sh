# What the hook predicts, against what real commands do in a sandbox and what the programs' help says.
MELD_SEEDS=1000 cargo test --locked --workspace --test real -- --ignored
