let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_ZUJE6HEJ=require("./chunk-ZUJE6HEJ.js"),MAX_LINES=20;function admissionLines(admission){const changes=(admission?.changes??[]).flatMap(({from,added,rewritten,placement,pullSecrets,runtimeClass})=>[...added.map(image=>`adds ${image}`),...rewritten.map(({image,to})=>`rewrites ${image} to ${to}`),...placement?[`puts pods on ${(0,import_chunk_ZUJE6HEJ.describePlacement)(placement)}`]:[],...pullSecrets.map(name=>`adds the pull secret ${name}`),...runtimeClass?[`sets the runtime class\
 ${runtimeClass}`]:[]].map(what=>({what,from}))),lines=[...(0,import_chunk_ZUJE6HEJ.groupBy)(changes,({what})=>what)].map(([what,same])=>`Admission ${what}, for ${(0,import_chunk_ZUJE6HEJ.formatList)(same.map(({from})=>from))}`),more=lines.length-MAX_LINES;return more>1?[...lines.slice(0,MAX_LINES),`Admission makes ${more} more changes, which the report lists`]:lines}module.exports={__esModule:!0,admissionLines};
__isImporting = false;
//# sourceMappingURL=report-admission.js.map
