let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_42JJOHPS=require("./chunk-42JJOHPS.js"),import_chunk_7G3N6O4Y=require("./chunk-7G3N6O4Y.js"),import_chunk_WWUA3YB5=require("./chunk-WWUA3YB5.js"),import_chunk_2FZ3XU4F=require("./chunk-2FZ3XU4F.js"),import_chunk_PYXCBG32=require("./chunk-PYXCBG32.js"),import_chunk_LIDOWBH7=require("./chunk-LIDOWBH7.js"),import_chunk_ZUJE6HEJ=require("./chunk-ZUJE6HEJ.js");module.exports={__esModule:!0,reportDeploy:import_chunk_42JJOHPS.reportDeploy};
__isImporting = false;
//# sourceMappingURL=after-deploy-JPN2ITYP.js.map
