let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_ZUJE6HEJ=require("./chunk-ZUJE6HEJ.js");function readPrefixed(env,prefix){const given=new Map;for(const[key,value]of Object.entries(env))key.startsWith(prefix)&&value&&given.set(key.slice(prefix.length).toLowerCase(),[value]);return{given,unknown:[...given.keys()].filter(name=>!import_chunk_ZUJE6HEJ.OPTIONS.has(name))}}var MIN_CHECKED_LENGTH=6,ORDINARY_WORDS=new Set(`content contexts excluded excludes image included includes manifest namespaces released releases reports
  timeouts value workload`.split(/\s+/));function isMistypedOption(input){const name=input.replaceAll("_","-"),option=(0,import_chunk_ZUJE6HEJ.nearChoice)(name,[...import_chunk_ZUJE6HEJ.OPTIONS.keys()])??"";if(option.length<MIN_CHECKED_LENGTH||ORDINARY_WORDS.has(name))return!1;const letters=word=>[...word].sort().join(""),distance=(0,import_chunk_ZUJE6HEJ.leven)(name,option);return distance<=1||distance===2&&letters(name)===letters(option)}function readInputs(env){const{given,unknown}=readPrefixed(
env,"INPUT_"),typo=unknown.find(isMistypedOption);if(typo!==void 0)return{given,mistake:(0,import_chunk_ZUJE6HEJ.unknownOption)(typo,String)};const kubeconfig=env.INPUT_KUBECONFIG?.trim();kubeconfig==="auto"&&given.delete("kubeconfig");const needsNoCluster=/true/i.test(env.INPUT_OFFLINE??"")||/rbac/i.test(env.INPUT_MODE??"");return kubeconfig!==""||needsNoCluster?{given,mistake:void 0}:{given,mistake:(0,import_chunk_ZUJE6HEJ.badInput)("kubeconfig is given, but empty","check the secret's name, an\
d that this job may read it; for the runner's own kubeconfig, write auto")}}function variableFor(name){return`KUBE_PREPULL_${name.toUpperCase().replaceAll("-","_")}`}function readVariables(env){const dashed=Object.entries(env).map(([key,value])=>[key.replaceAll("_","-"),value]),{given,unknown}=readPrefixed(Object.fromEntries(dashed),"KUBE-PREPULL-");return{given,mistake:unknown[0]===void 0?void 0:(0,import_chunk_ZUJE6HEJ.unknownOption)(unknown[0],variableFor)}}module.exports={__esModule:!0,readInputs,
readVariables};
__isImporting = false;
//# sourceMappingURL=chunk-LML2TM53.js.map
