let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_R5TY3DVB=require("./chunk-R5TY3DVB.js"),import_chunk_L5FLDPAQ=require("./chunk-L5FLDPAQ.js"),import_chunk_YFXCHTRJ=require("./chunk-YFXCHTRJ.js"),import_chunk_UH46OI6P=require("./chunk-UH46OI6P.js"),import_chunk_A2HISLPP=require("./chunk-A2HISLPP.js"),import_chunk_J4KHEZJQ=require("./chunk-J4KHEZJQ.js"),import_chunk_QANCGJAX=require("./chunk-QANCGJAX.js"),import_chunk_ANIHCZ5M=require("./chunk-ANIHCZ5M.js");module.exports={__esModule:!0,renderChartOption:import_chunk_R5TY3DVB.renderChartOption};
__isImporting = false;
//# sourceMappingURL=chart-option-KJAFNQFM.js.map
