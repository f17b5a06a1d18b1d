let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_VWZ5VOA6=require("./chunk-VWZ5VOA6.js"),import_chunk_7636M3SM=require("./chunk-7636M3SM.js"),import_chunk_SKVO252A=require("./chunk-SKVO252A.js"),import_chunk_R6JBLQ7Z=require("./chunk-R6JBLQ7Z.js"),import_chunk_HXEBSYIE=require("./chunk-HXEBSYIE.js"),import_chunk_IXFAMMSI=require("./chunk-IXFAMMSI.js"),import_chunk_ANIHCZ5M=require("./chunk-ANIHCZ5M.js");module.exports={__esModule:!0,reportDeploy:import_chunk_VWZ5VOA6.reportDeploy};
__isImporting = false;
//# sourceMappingURL=after-deploy-CSTZ2KE4.js.map
