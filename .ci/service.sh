# The store's tests again on PostgreSQL; a fleet, real clients and Chromium; and the manual's pages that need other
# programs. The step `python` has installed the wheel.
PATH=$PWD/target/python/bin:$PATH
python tests/service/cluster.py cargo test --locked --workspace --test guard
pytest --quiet tests/service
cargo test --locked --workspace --test docs -- --ignored --skip=typescript
