let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_MGCJV7AG=require("./chunk-MGCJV7AG.js"),import_chunk_DV3MTAAG=require("./chunk-DV3MTAAG.js"),import_chunk_F5YY5UB7=require("./chunk-F5YY5UB7.js"),import_chunk_L24QJ6J2=require("./chunk-L24QJ6J2.js"),import_chunk_W35YETT7=require("./chunk-W35YETT7.js"),import_chunk_GQKRYGLV=require("./chunk-GQKRYGLV.js"),import_chunk_QANCGJAX=require("./chunk-QANCGJAX.js"),import_chunk_WM2MKCX7=require("./chunk-WM2MKCX7.js");module.exports={__esModule:!0,renderChartOption:import_chunk_MGCJV7AG.renderChartOption};
__isImporting = false;
//# sourceMappingURL=chart-option-KH6IEQK2.js.map
