let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_L24QJ6J2=require("./chunk-L24QJ6J2.js"),import_chunk_QANCGJAX=require("./chunk-QANCGJAX.js"),import_chunk_WM2MKCX7=require("./chunk-WM2MKCX7.js");module.exports={__esModule:!0,confineOptions:import_chunk_L24QJ6J2.confineOptions,entriesInside:import_chunk_L24QJ6J2.entriesInside,filesInside:import_chunk_L24QJ6J2.filesInside,findInside:import_chunk_L24QJ6J2.findInside,isFolder:import_chunk_L24QJ6J2.isFolder,isInside:import_chunk_WM2MKCX7.isInside,pathInside:import_chunk_L24QJ6J2.pathInside,
realPathOf:import_chunk_WM2MKCX7.realPathOf,rootAround:import_chunk_L24QJ6J2.rootAround,shownPath:import_chunk_WM2MKCX7.shownPath};
__isImporting = false;
//# sourceMappingURL=confine-2PJSOUDB.js.map
