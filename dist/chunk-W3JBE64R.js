let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_ZUJE6HEJ=require("./chunk-ZUJE6HEJ.js");function runtimeClassOf(need){return need.pod?.spec.runtimeClassName}function runtimeClassesOf(needs){return(0,import_chunk_ZUJE6HEJ.unique)(needs.flatMap(need=>runtimeClassOf(need)??[])).sort()}async function readRuntimes(ctx,cluster,needs){const runtimes=new Map,read=async className=>{const found=await cluster.get(ctx,"runtimeclasses",import_chunk_ZUJE6HEJ.CLUSTER_SCOPE,className).catch(import_chunk_ZUJE6HEJ.ignoreForbidden);found?runtimes.
set(className,{className,handler:found.handler}):ctx.log.info(`RuntimeClass ${className} does not exist yet or may not be read, so the default runtime pulls`)};return await Promise.all(runtimeClassesOf(needs).map(read)),runtimes}module.exports={__esModule:!0,runtimeClassOf,runtimeClassesOf,readRuntimes};
__isImporting = false;
//# sourceMappingURL=chunk-W3JBE64R.js.map
