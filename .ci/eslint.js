const globals = require("globals");

module.exports = [
  require("@eslint/js").configs.recommended,
  {
    languageOptions: { sourceType: "script", globals: { ...globals.browser, ...globals.node, fcvm: "readonly" } },
    // Scripts that read a page's text have to name control characters.
    rules: { "no-control-regex": "off" },
  },
  { files: ["lib/shot/application/*.js"], languageOptions: { sourceType: "module" } },
];
