let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_UH46OI6P=require("./chunk-UH46OI6P.js"),import_chunk_QANCGJAX=require("./chunk-QANCGJAX.js"),import_chunk_ANIHCZ5M=require("./chunk-ANIHCZ5M.js");module.exports={__esModule:!0,confineOptions:import_chunk_UH46OI6P.confineOptions,entriesInside:import_chunk_UH46OI6P.entriesInside,filesInside:import_chunk_UH46OI6P.filesInside,findInside:import_chunk_UH46OI6P.findInside,isFolder:import_chunk_UH46OI6P.isFolder,isInside:import_chunk_ANIHCZ5M.isInside,pathInside:import_chunk_UH46OI6P.pathInside,
realPathOf:import_chunk_ANIHCZ5M.realPathOf,rootAround:import_chunk_UH46OI6P.rootAround,shownPath:import_chunk_ANIHCZ5M.shownPath};
__isImporting = false;
//# sourceMappingURL=confine-77CU3772.js.map
