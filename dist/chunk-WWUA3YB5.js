let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_ZUJE6HEJ=require("./chunk-ZUJE6HEJ.js"),EVENT_BURST=25,PULL_EVENTS="involvedObject.kind=Pod,reason!=Scheduled,reason!=Created,reason!=Killing",UNIT_SECONDS={h:3600,m:60,s:1,ms:.001,\u00B5s:1e-6,ns:1e-9};function goSeconds(text){return[...text.matchAll(/(\d+(?:\.\d+)?)([hms]s?|[µn]s)/g)].reduce((sum,[,amount,unit=""])=>sum+Number(amount)*(UNIT_SECONDS[unit]??0),0)}function containerOf({involvedObject}){return/\{(.*)\}/.exec(involvedObject.fieldPath??"")?.[1]??""}function isCombined({
message=""}){return message.startsWith("(combined from similar events)")}function isPastPull(event){const{reason,message=""}=event;return!isCombined(event)&&(reason==="Started"||reason==="Failed"&&message.includes(import_chunk_ZUJE6HEJ.NO_CONTAINER))}function readPullEvent(event){const{reason,message=""}=event,about={ref:/image "([^"]*)"/.exec(message)?.[1]??"",container:containerOf(event),isCombined:isCombined(event)};if(reason==="Pulling")return{...about,kind:"pulling"};if(reason==="Failed"&&message.
includes("Failed to pull image"))return{...about,kind:"failed"};if(reason!=="Pulled")return;const seconds=goSeconds(/" in (\S{1,40})/.exec(message)?.[1]??""),bytes=Number(/Image size: (\d{1,15}) bytes/.exec(message)?.[1])||void 0,queued=Math.max(0,goSeconds(/\((\S{1,40}) including waiting/.exec(message)?.[1]??"")-seconds);return{...about,kind:"pulled",seconds,queued,bytes}}module.exports={__esModule:!0,EVENT_BURST,PULL_EVENTS,containerOf,isPastPull,readPullEvent};
__isImporting = false;
//# sourceMappingURL=chunk-WWUA3YB5.js.map
