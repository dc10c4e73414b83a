// Starts `locx lsp` for Visual Studio Code.
const { LanguageClient } = require("vscode-languageclient/node");

const client = new LanguageClient("locx", { command: "locx", args: ["lsp"] }, { documentSelector: [{ language: "loc" }] });

/** @returns {Promise<void>} */
exports.activate = () => client.start();

/** @returns {Promise<void>} */
exports.deactivate = () => client.stop();
