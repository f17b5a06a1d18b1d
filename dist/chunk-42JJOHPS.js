let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_7G3N6O4Y=require("./chunk-7G3N6O4Y.js"),import_chunk_PYXCBG32=require("./chunk-PYXCBG32.js"),import_chunk_ZUJE6HEJ=require("./chunk-ZUJE6HEJ.js"),import_cluster_nodes=require("./cluster-nodes.js"),LIMIT_SECONDS=15;async function reportDeploy(pull,connection,log){const limit={seconds:LIMIT_SECONDS,reason:new Error(`the cluster was not read within ${LIMIT_SECONDS}s`)},outcome=await(0,import_chunk_ZUJE6HEJ.withCancellation)(void 0,limit,async signal=>{const ctx={log,signal,clock:import_chunk_ZUJE6HEJ.SYSTEM_CLOCK,
deadline:import_chunk_ZUJE6HEJ.SYSTEM_CLOCK.now()+LIMIT_SECONDS},{cluster}=await(0,import_chunk_ZUJE6HEJ.connect)(ctx,{...connection,apiWait:0}),[activity,nodes=[]]=await Promise.all([(0,import_chunk_7G3N6O4Y.readActivity)(ctx,cluster,pull.namespaces),(0,import_cluster_nodes.listNodes)(ctx,cluster)]);return(0,import_chunk_PYXCBG32.explainDeploy)(pull,activity,new Map(nodes.map(({name,createdAt})=>[name,createdAt])),Date.now())}).catch(error=>(0,import_chunk_PYXCBG32.unknownOutcome)((0,import_chunk_ZUJE6HEJ.messageOf)(
error)));log.info(outcome.line);for(const line of outcome.downloads)log.info(`  ${line}`);return outcome}module.exports={__esModule:!0,reportDeploy};
__isImporting = false;
//# sourceMappingURL=chunk-42JJOHPS.js.map
