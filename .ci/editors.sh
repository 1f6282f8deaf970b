# The VS Code extension, and the language server under a real Neovim.
(cd editors/vscode && npm test && npm run package)
PATH=$PWD/target/debug:$PATH target/conda/bin/nvim --headless --clean -l editors/neovim/test.lua
