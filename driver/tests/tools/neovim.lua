-- Edits program.mlir as a person would, and checks what Neovim shows after each step.
local function await(what, condition)
  assert(vim.wait(60000, condition, 10), "gave up waiting for " .. what)
end

local function line(number)
  return vim.fn.getline(number)
end

local passed, failure = pcall(function()
  await("the server", vim.lsp.buf.server_ready or function()
    return #vim.lsp.get_clients() > 0
  end)
  vim.cmd("11s/muli/mult/")
  await("an error on line 11", function()
    return (vim.diagnostic.get(0)[1] or {}).lnum == 10
  end)
  vim.cmd("undo")
  await("the error to go", function()
    return #vim.diagnostic.get(0) == 0
  end)

  vim.fn.cursor(18, 20)
  vim.lsp.buf.definition()
  await("the jump to @kept", function()
    return vim.fn.line(".") == 8
  end)
  vim.lsp.buf.rename("held")
  await("the new name", function()
    return line(8):find("@held") and line(18):find("@held")
  end)

  vim.cmd("WeirShow vm")
  await("the VM's code", function()
    return line(1):find("vm.func @held")
  end)
end)
io.stderr:write(passed and "all steps passed" or failure)
vim.cmd(passed and "qall!" or "cquit")
