# The TLA+ model at its full size, which needs optimised code.
cargo test --locked --profile evidence -p meld-model --test model -- --ignored --nocapture
