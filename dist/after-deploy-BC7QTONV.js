let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_TFEMNIU4=require("./chunk-TFEMNIU4.js"),import_chunk_D5KUHV2V=require("./chunk-D5KUHV2V.js"),import_chunk_WVVQBJ43=require("./chunk-WVVQBJ43.js"),import_chunk_2FZ3XU4F=require("./chunk-2FZ3XU4F.js"),import_chunk_WJVK4646=require("./chunk-WJVK4646.js"),import_chunk_W7ERCZGK=require("./chunk-W7ERCZGK.js"),import_chunk_WM2MKCX7=require("./chunk-WM2MKCX7.js");module.exports={__esModule:!0,reportDeploy:import_chunk_TFEMNIU4.reportDeploy};
__isImporting = false;
//# sourceMappingURL=after-deploy-BC7QTONV.js.map
