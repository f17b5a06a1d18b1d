let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_6TT2F6YT=require("./chunk-6TT2F6YT.js"),import_chunk_ZUJE6HEJ=require("./chunk-ZUJE6HEJ.js");function stateOf({status}){const condition=type=>status?.conditions?.find(one=>one.type===type&&one.status==="True"),failed=condition("Failed")??condition("FailureTarget");return failed?{kind:"failed",why:`${failed.reason}: ${failed.message}`}:{kind:condition("Complete")?"complete":"running"}}function jobFailure(message,fix,detail){return new import_chunk_ZUJE6HEJ.Failure({cause:"job-fai\
led",message:`wait-for-jobs: ${message}`,detail,fix})}async function waitForSelector(ctx,cluster,namespace,selector){const jobs=new Map,running=()=>[...jobs].filter(([,state])=>state.kind==="running").map(([name])=>name),changes=new import_chunk_ZUJE6HEJ.Changes;try{const{ended}=await(0,import_chunk_6TT2F6YT.listAndWatch)(ctx,cluster,"jobs",namespace,{labelSelector:`${selector},${import_chunk_ZUJE6HEJ.MANAGED_BY_LABEL}!=${import_chunk_ZUJE6HEJ.FIELD_MANAGER}`},{changed(job){jobs.set(job.metadata?.
name??"",stateOf(job)),changes.note()},deleted(name){jobs.get(name)?.kind==="running"&&jobs.set(name,{kind:"failed",why:"it was deleted unfinished"}),changes.note()}});if(jobs.size===0)throw jobFailure(`no Job in namespace ${namespace} matches ${(0,import_chunk_ZUJE6HEJ.quote)(selector)}`,"create the Job first, or correct the selector");await(0,import_chunk_ZUJE6HEJ.waitUntil)(ctx,()=>{for(const[name,state]of jobs)if(state.kind==="failed")throw jobFailure(`the Job ${name} failed`,`see kubectl lo\
gs job/${name}`,state.why);return running().length>0&&ctx.log.progress({groups:[],line:`Waiting for Jobs: ${(0,import_chunk_ZUJE6HEJ.formatList)(running())}`}),running()},{isDone:names=>names.length===0,pause:()=>changes.next(()=>ended)})}catch(error){const[problem]=error instanceof import_chunk_ZUJE6HEJ.Failure?error.problems:[];throw problem?.cause!=="timeout"?error:new import_chunk_ZUJE6HEJ.Failure({...problem,message:`${problem.message}, waiting for the Jobs ${(0,import_chunk_ZUJE6HEJ.formatList)(
running())}`})}}async function waitForJobs(ctx,cluster,namespace,selectors){await(0,import_chunk_ZUJE6HEJ.withCancellation)(ctx.signal,void 0,signal=>Promise.all(selectors.map(selector=>waitForSelector({...ctx,signal},cluster,namespace,(0,import_chunk_ZUJE6HEJ.formatSelector)(selector)))))}module.exports={__esModule:!0,waitForJobs};
__isImporting = false;
//# sourceMappingURL=jobs-YYDFUUR3.js.map
