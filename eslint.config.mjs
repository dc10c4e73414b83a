import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  // The page's files share one scope, and tsc checks their names.
  { files: ["web/*.js"], languageOptions: { sourceType: "script" }, rules: { "no-undef": "off" } },
  { files: ["grammar/*.js"], languageOptions: { sourceType: "commonjs", globals: globals.node } },
  { files: ["tests/node/*.mjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
