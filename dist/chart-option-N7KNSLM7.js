let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_KZNHE6OZ=require("./chunk-KZNHE6OZ.js"),import_chunk_H6IHGYGQ=require("./chunk-H6IHGYGQ.js"),import_chunk_O7I2EHP5=require("./chunk-O7I2EHP5.js"),import_chunk_THSPUN7V=require("./chunk-THSPUN7V.js"),import_chunk_5VPJCEGH=require("./chunk-5VPJCEGH.js"),import_chunk_QANCGJAX=require("./chunk-QANCGJAX.js"),import_chunk_FWOYOLOK=require("./chunk-FWOYOLOK.js"),import_chunk_ZUJE6HEJ=require("./chunk-ZUJE6HEJ.js");module.exports={__esModule:!0,renderChartOption:import_chunk_KZNHE6OZ.renderChartOption};
__isImporting = false;
//# sourceMappingURL=chart-option-N7KNSLM7.js.map
