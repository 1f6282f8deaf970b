# The TLA+ model at its full size. `--workspace` keeps the features, and so the build, of the tests.
nice cargo test --locked --workspace --test model -- --ignored --nocapture
