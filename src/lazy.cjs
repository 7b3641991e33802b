// Libraries that are loaded on first use by code that cannot await. A `require` in a CommonJS file is the one
// form that Node runs late and that an app's bundler can still follow, so this file ships as it is.
exports.loadAjv = () => require("ajv/dist/2020.js");
exports.loadAjvFormats = () => require("ajv-formats");
exports.loadRe2 = () => require("re2js");
exports.loadValibotConverter = () => require("@valibot/to-json-schema");
exports.loadZod3Converter = () => require("zod-to-json-schema");
exports.loadZodCore = () => require("zod/v4/core");
exports.loadFileReader = () => require("../dist/files/reader.json");
