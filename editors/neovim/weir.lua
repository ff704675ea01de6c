-- Starts `weir lsp` for MLIR files, and adds `:WeirShow flow|hal|vm|machine`. Needs Neovim 0.7 or later.
-- Target flags go in `vim.g.weir_flags`, such as { "--vm-extensions=i64,f32" }.
local client

local function show(command)
  local at = vim.lsp.util.make_position_params(0, "utf-16")
  local request = { command = "weir.showIr", arguments = { at.textDocument.uri, at.position, command.args } }
  vim.lsp.buf_request(0, "workspace/executeCommand", request, function(failure, text)
    if failure then
      return vim.notify(failure.message, vim.log.levels.ERROR)
    end
    vim.cmd("vnew | setlocal buftype=nofile bufhidden=wipe")
    vim.api.nvim_buf_set_lines(0, 0, -1, false, vim.split(text, "\n"))
  end)
end

vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile" }, {
  pattern = "*.mlir",
  callback = function(event)
    local settings = { flags = vim.g.weir_flags }
    client = client or vim.lsp.start_client({ name = "weir", cmd = { "weir", "lsp" }, init_options = settings })
    vim.lsp.buf_attach_client(event.buf, client)
    local levels = function()
      return { "flow", "hal", "vm", "machine" }
    end
    vim.api.nvim_buf_create_user_command(event.buf, "WeirShow", show, { nargs = 1, complete = levels })
  end,
})
