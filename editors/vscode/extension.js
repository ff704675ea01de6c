"use strict";
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

async function show() {
  const editor = vscode.window.activeTextEditor;
  const level = editor && (await vscode.window.showQuickPick(["flow", "hal", "vm", "machine"]));
  if (!level) return;
  const { line, character } = editor.selection.active;
  const where = [editor.document.uri.toString(), { line, character }];
  const content = await client.sendRequest("workspace/executeCommand", { command: "weir.showIr", arguments: [...where, level] });
  const document = await vscode.workspace.openTextDocument({ content, language: level === "machine" ? "plaintext" : "mlir" });
  await vscode.window.showTextDocument(document, vscode.ViewColumn.Beside);
}

exports.activate = (context) => {
  const server = { command: vscode.workspace.getConfiguration("weir").get("path"), args: ["lsp"] };
  const options = { documentSelector: [{ scheme: "file", language: "mlir" }], synchronize: { configurationSection: "weir" } };
  client = new LanguageClient("weir", "Weir", server, options);
  context.subscriptions.push(vscode.commands.registerCommand("weir.show", show));
  return client.start();
};

exports.deactivate = () => client?.stop();
