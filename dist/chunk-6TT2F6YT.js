let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_ZUJE6HEJ=require("./chunk-ZUJE6HEJ.js"),WATCH_SECONDS=10,SILENT_SECONDS=15;async function*linesOf(response){const watchdog=setTimeout(()=>response.destroy(new import_chunk_ZUJE6HEJ.IdleTimeoutError),SILENT_SECONDS*1e3);let rest="";try{response.setTimeout(0);for await(const chunk of response.setEncoding("utf8")){watchdog.refresh();const lines=(rest+chunk).split(`
`);rest=lines.pop()??"",yield lines}return"ended"}catch{return"lost"}finally{clearTimeout(watchdog),response.destroy()}}async function listAndWatch(ctx,cluster,resource,namespace,selectors,handler){const{signal,clock}=ctx;let known=new Set,version="";const list=async()=>{const listed=new Set;for await(const page of cluster.pages(ctx,resource,namespace,selectors)){if(version=page.metadata.resourceVersion,handler.changesOnly)return;for(const object of page.items??[])listed.add(object.metadata?.name??
""),handler.changed(object)}for(const name of known)listed.has(name)||handler.deleted(name);known=listed},dispatch=({type,object})=>{const name=object.metadata?.name??"";version=object.metadata?.resourceVersion??version,type==="DELETED"?(known.delete(name),handler.changesOnly||handler.changed(object),handler.deleted(name)):type!=="BOOKMARK"&&(handler.changesOnly||known.add(name),handler.changed(object))},watch=async()=>{const started=clock.now(),from=version,query={...selectors,allowWatchBookmarks:"\
true",timeoutSeconds:String(WATCH_SECONDS),resourceVersion:from},stream=linesOf(await cluster.watch(ctx,resource,namespace,query));try{for(let next=await stream.next();;next=await stream.next()){if(next.done)return next.value==="ended"&&(version!==from||clock.now()-started>1);for(const line of next.value.filter(Boolean)){const message=(0,import_chunk_ZUJE6HEJ.tryParseJson)(line);if(!message?.object||message.type==="ERROR")return!1;dispatch(message)}}}finally{await stream.return("lost")}},keepWatching=async()=>{
for(let isCurrent=!0,pause=.2;;){try{isCurrent||await list(),isCurrent=await watch()}catch(error){if(!(0,import_chunk_ZUJE6HEJ.hasStatus)(error,410))throw error;isCurrent=!1}signal.throwIfAborted(),isCurrent||cluster.notePossibleRestart(ctx),pause=isCurrent?.2:Math.min(pause*1.5,2),await clock.sleep(isCurrent?0:pause,signal)}};await list();const ended=keepWatching();return ended.catch(()=>{}),{ended}}module.exports={__esModule:!0,listAndWatch};
__isImporting = false;
//# sourceMappingURL=chunk-6TT2F6YT.js.map
