// Starts `meldc lsp`. All that the editor shows comes from there.

import { type ExtensionContext, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

export async function activate(context: ExtensionContext): Promise<void> {
  const command: string = workspace.getConfiguration("meld").get("path", "meldc");
  const watcher = workspace.createFileSystemWatcher("**/{*.meld,meld.toml,*.yaml,*.yml}");
  const client = new LanguageClient(
    "meld",
    "MELD",
    { command, args: ["lsp"] },
    {
      documentSelector: [{ language: "meld" }, { scheme: "file", pattern: "**/meld.toml" }],
      synchronize: { fileEvents: watcher },
    },
  );
  context.subscriptions.push(watcher, client);
  await client.start();
}
