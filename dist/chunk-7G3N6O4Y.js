let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_WWUA3YB5=require("./chunk-WWUA3YB5.js"),import_chunk_2FZ3XU4F=require("./chunk-2FZ3XU4F.js"),import_chunk_ZUJE6HEJ=require("./chunk-ZUJE6HEJ.js"),millisecondsOf=stamp=>new Date(stamp).getTime();function toImageEvent(event){const told=(0,import_chunk_WWUA3YB5.readPullEvent)(event);if(!told?.ref)return;const{namespace="",name="",uid=name}=event.involvedObject;return{kind:told.kind,namespace,pod:name,podUid:uid,container:told.container,node:event.source?.host||event.reportingInstance||
"",image:(0,import_chunk_ZUJE6HEJ.normaliseReference)(told.ref),at:millisecondsOf(event.firstTimestamp??event.eventTime??event.metadata.creationTimestamp??""),seconds:told.kind==="pulled"?told.seconds:0,bytes:told.kind==="pulled"?told.bytes:void 0}}function toPodSummary({metadata,spec,status}){const statuses=[...status?.initContainerStatuses??[],...status?.containerStatuses??[]],containers=[...spec?.initContainers??[],...spec?.containers??[]].map(container=>{const{state,imageID}=statuses.find(({
name})=>name===container.name)??{};return{image:(0,import_chunk_ZUJE6HEJ.normaliseReference)(container.image??""),alwaysPulls:container.imagePullPolicy==="Always",isBeingCreated:!state||["ContainerCreating","PodInitializing"].includes(state.waiting?.reason??""),digest:imageID?.split("@")[1],runningSince:state?.running?.startedAt&&millisecondsOf(state.running.startedAt)}}),isOurs=metadata?.labels?.[import_chunk_ZUJE6HEJ.MANAGED_BY_LABEL]===import_chunk_ZUJE6HEJ.FIELD_MANAGER;return{uid:metadata?.
uid??"",node:spec?.nodeName??"",isOurs,containers}}async function readActivity(ctx,cluster,namespaces){const found=await(0,import_chunk_2FZ3XU4F.pMap)(namespaces,async namespace=>{const[events,pods]=await Promise.all([cluster.list(ctx,"events",namespace,{fieldSelector:import_chunk_WWUA3YB5.PULL_EVENTS},toImageEvent).catch(import_chunk_ZUJE6HEJ.ignoreForbidden),cluster.list(ctx,"pods",namespace,{},toPodSummary).catch(import_chunk_ZUJE6HEJ.ignoreForbidden)]);return{namespace,events,pods}},{concurrency:8});
return{events:found.flatMap(({events=[]})=>events.filter(event=>event!==void 0)),pods:found.flatMap(({pods=[]})=>pods),unread:found.filter(({events})=>!events).map(({namespace})=>namespace)}}module.exports={__esModule:!0,readActivity};
__isImporting = false;
//# sourceMappingURL=chunk-7G3N6O4Y.js.map
