-- Drives `meldc lsp` from a real client: nvim --headless --clean -l editors/neovim/test.lua
-- `meldc` must be on the path.

dofile(vim.fs.joinpath(vim.fs.dirname(debug.getinfo(1, "S").source:sub(2)), "meld.lua"))
vim.cmd("filetype on")

---@param what string
---@param holds fun(): boolean
local function wait_until(what, holds)
  assert(vim.wait(30000, holds, 20), "gave up waiting until " .. what)
end

-- Neovim offers UTF-8 first. Most clients know only UTF-16, so both are tried.
for _, encoding in ipairs({ "utf-16", "utf-8" }) do
  vim.lsp.config("meld", { capabilities = { general = { positionEncodings = { encoding } } } })
  local folder = vim.fn.tempname() .. " ü"
  vim.fn.mkdir(folder .. "/rules", "p")
  vim.fn.writefile({ "[[layer]]", 'name = "ward"', 'rules = ["rules"]' }, folder .. "/meld.toml")
  vim.fn.writefile({ "; Roles.", "(genls nurse staff)" }, folder .. "/rules/roles.meld")
  vim.fn.writefile({}, folder .. "/rules/norms.meld")
  vim.cmd.edit(vim.fn.fnameescape(folder .. "/rules/norms.meld"))

  -- The line is never saved.
  local line = '(forbiddenToDo nurse (send "😀😀" ?x) :wehn (> ?x 5))'
  vim.api.nvim_buf_set_lines(0, 0, -1, false, { line })
  wait_until("there is a diagnostic", function()
    return #vim.diagnostic.get(0) > 0
  end)
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  assert(client.offset_encoding == encoding, client.offset_encoding)
  local diagnostic = vim.diagnostic.get(0)[1]
  assert(diagnostic.code == "unknown-option", diagnostic.message)
  assert(line:sub(diagnostic.col + 1, diagnostic.end_col) == ":wehn", vim.inspect(diagnostic))

  vim.api.nvim_win_set_cursor(0, { 1, diagnostic.col })
  vim.lsp.buf.code_action({ apply = true })
  wait_until("the quick fix has mended it", function()
    return #vim.diagnostic.get(0) == 0
  end)
  assert(vim.api.nvim_get_current_line() == line:gsub(":wehn", ":when"), vim.api.nvim_get_current_line())

  vim.api.nvim_win_set_cursor(0, { 1, (line:find("nurse")) })
  vim.lsp.buf.definition()
  wait_until("the other file is open", function()
    return vim.api.nvim_buf_get_name(0):match("roles.meld$") ~= nil
  end)
  assert(vim.deep_equal(vim.api.nvim_win_get_cursor(0), { 2, 7 }), vim.inspect(vim.api.nvim_win_get_cursor(0)))
  print(encoding .. ": diagnostic, quick fix and definition are right\n")
end
