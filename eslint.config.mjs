const readonly = (names) => Object.fromEntries(names.map((name) => [name, "readonly"]));

const provided = ["document", "window", "location", "SVGElement", "innerHeight", "innerWidth", "require", "module", "exports"];

export default [
  { ignores: ["target/"] },
  {
    languageOptions: { globals: { ...readonly(provided), onresize: "writable" } },
    rules: { eqeqeq: "error", "no-undef": "error", "no-unused-vars": "error", "no-var": "error", "prefer-const": "error" },
  },
];
