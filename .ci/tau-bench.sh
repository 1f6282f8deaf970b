# The airline and retail policies, on the labelled conversations in the folder $TAU_BENCH. Run it before a release.
cargo build --locked -p meld-cli
python3 tests/tau_bench/run.py "${TAU_BENCH:?name the folder of the conversations}"
