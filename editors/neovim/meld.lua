vim.filetype.add({ extension = { meld = "meld" } })
vim.lsp.config("meld", { cmd = { "meldc", "lsp" }, filetypes = { "meld" }, root_markers = { "meld.toml", ".git" } })
vim.lsp.enable("meld")
