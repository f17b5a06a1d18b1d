let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_O7I2EHP5=require("./chunk-O7I2EHP5.js"),import_chunk_QANCGJAX=require("./chunk-QANCGJAX.js"),import_chunk_ZUJE6HEJ=require("./chunk-ZUJE6HEJ.js");module.exports={__esModule:!0,confineOptions:import_chunk_O7I2EHP5.confineOptions,entriesInside:import_chunk_O7I2EHP5.entriesInside,filesInside:import_chunk_O7I2EHP5.filesInside,findInside:import_chunk_O7I2EHP5.findInside,isFolder:import_chunk_O7I2EHP5.isFolder,isInside:import_chunk_ZUJE6HEJ.isInside,pathInside:import_chunk_O7I2EHP5.pathInside,
realPathOf:import_chunk_ZUJE6HEJ.realPathOf,rootAround:import_chunk_O7I2EHP5.rootAround,shownPath:import_chunk_ZUJE6HEJ.shownPath};
__isImporting = false;
//# sourceMappingURL=confine-ZIJS3OAH.js.map
