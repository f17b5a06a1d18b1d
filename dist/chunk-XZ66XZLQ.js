let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_ZUJE6HEJ=require("./chunk-ZUJE6HEJ.js"),CLAIM={group:"resource.k8s.io",kind:"ResourceClaim"},TEMPLATE={group:"resource.k8s.io",kind:"ResourceClaimTemplate"},CLAIM_LOOKUPS=[CLAIM,TEMPLATE];function claimKey({resource,name}){return`${resource}/${name}`}function claimsOf(pod){return(0,import_chunk_ZUJE6HEJ.asList)(pod?.spec.resourceClaims).flatMap(entry=>{const claim=(0,import_chunk_ZUJE6HEJ.asString)((0,import_chunk_ZUJE6HEJ.getPath)(entry,"resourceClaimName")),template=(0,import_chunk_ZUJE6HEJ.asString)(
(0,import_chunk_ZUJE6HEJ.getPath)(entry,"resourceClaimTemplateName"));return claim?[{resource:"resourceclaims",name:claim}]:template?[{resource:"resourceclaimtemplates",name:template}]:[]})}function deviceRequestsOf(claim){const spec=(0,import_chunk_ZUJE6HEJ.getPath)(claim,"spec","spec")??(0,import_chunk_ZUJE6HEJ.getPath)(claim,"spec");return(0,import_chunk_ZUJE6HEJ.asList)((0,import_chunk_ZUJE6HEJ.getPath)(spec,"devices","requests")).map(request=>[request,(0,import_chunk_ZUJE6HEJ.getPath)(request,
"exactly"),...(0,import_chunk_ZUJE6HEJ.asList)((0,import_chunk_ZUJE6HEJ.getPath)(request,"firstAvailable"))].flatMap(one=>(0,import_chunk_ZUJE6HEJ.asString)((0,import_chunk_ZUJE6HEJ.getPath)(one,"deviceClassName"))??[]))}function resolveClaims(needs,{allSources,rendering}){return needs.map(need=>{const found=claimsOf(need.pod).flatMap(claim=>{const kind=claim.resource==="resourceclaims"?CLAIM:TEMPLATE,object=(0,import_chunk_ZUJE6HEJ.nearest)(allSources.getAll(kind,{name:claim.name,namespace:need.
pod?.namespace}),rendering);return object?[[claimKey(claim),deviceRequestsOf(object.body)]]:[]});return found.length>0?{...need,claims:Object.fromEntries(found)}:need})}module.exports={__esModule:!0,CLAIM_LOOKUPS,claimKey,claimsOf,deviceRequestsOf,resolveClaims};
__isImporting = false;
//# sourceMappingURL=chunk-XZ66XZLQ.js.map
