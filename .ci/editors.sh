# The VS Code extension, and the language server under a real Neovim.
cargo build --locked --workspace --all-targets
export MELDC=$PWD/target/debug/meldc
(cd editors/vscode && npm ci && npm run lint && npm test && npm run package)

tools=$PWD/target/conda
[[ -d $tools ]] || micromamba create --yes --quiet --prefix "$tools" --channel conda-forge nvim selene shellcheck
(cd editors/neovim && "$tools/bin/selene" .)
"$tools/bin/shellcheck" --shell bash .ci/run .ci/*.sh fuzz/run.sh
PATH=$PWD/target/debug:$PATH "$tools/bin/nvim" --headless --clean -l editors/neovim/test.lua
