# The linters and type checkers of all that is not Rust.
PATH=$PWD/target/python/bin:$PWD/target/conda/bin:$PWD/editors/vscode/node_modules/.bin:$PATH
shellcheck --shell bash .ci/run .ci/clippy .ci/*.sh fuzz/run.sh packaging/*.sh tests/*/*.sh
actionlint
cargo-deny --locked --log-level error check licenses bans sources
ruff check
ruff format --check
mypy
(cd editors/neovim && selene .)
for folder in editors/vscode crates/meld-service/assets; do
    (cd "$folder" && biome ci --error-on-warnings . && tsc)
done
cppcheck --quiet --error-exitcode=1 --enable=warning,style,portability --std=c11 -I crates/meld-c/include crates/meld-c
