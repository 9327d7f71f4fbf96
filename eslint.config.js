import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/target/", "dist/", "test-results/"] },
  js.configs.recommended,
  { files: ["www/**", "shared/**"], languageOptions: { sourceType: "script", globals: globals.browser } },
  // Tests and benchmarks run in Node and hand functions to the page.
  { ignores: ["www/**", "shared/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
