let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var __create=Object.create;var __defProp=Object.defineProperty;var __getOwnPropDesc=Object.getOwnPropertyDescriptor;var __getOwnPropNames=Object.getOwnPropertyNames;var __getProtoOf=Object.getPrototypeOf,__hasOwnProp=Object.prototype.hasOwnProperty;var __copyProps=(to,from,except,desc)=>{if(from&&typeof from=="object"||typeof from=="function")for(let key of __getOwnPropNames(from))!__hasOwnProp.call(to,key)&&key!==except&&__defProp(to,key,{get:()=>from[key],enumerable:!(desc=__getOwnPropDesc(from,key))||desc.enumerable});return to};var __toESM=(mod,isNodeMode,target)=>(target=mod!=null?__create(__getProtoOf(mod)):{},__copyProps(isNodeMode||!mod||!mod.__esModule?__defProp(target,"default",{value:mod,enumerable:!0}):target,mod));var import_chunk_ZUJE6HEJ=require("./chunk-ZUJE6HEJ.js"),import_node_path=require("node:path");async function expandGlob(pattern,signal){const{glob}=await Promise.resolve().then(()=>__toESM(require("./tinyglobby.js"))),files=pattern.endsWith("/")?[]:await glob(pattern,{expandDirectories:!1,signal}),inside=await glob(`${pattern.replace(/\/+$/,"")}/*`,{expandDirectories:!1,onlyFiles:!1,signal});signal?.throwIfAborted();const folders=(0,import_chunk_ZUJE6HEJ.unique)(inside.map(import_node_path.dirname)).
filter(folder=>!files.some(file=>file.startsWith(`${folder}/`)));return{files:files.sort(),folders:folders.sort()}}async function filesBehind(entry){const stats=(0,import_chunk_ZUJE6HEJ.tryStat)(entry);if(stats?!stats.isDirectory():!/[*?[{]/.test(entry))return[];if(!stats){const{files,folders}=await expandGlob(entry);return files.length>0?files:(await Promise.all(folders.map(filesBehind))).flat()}const{glob}=await Promise.resolve().then(()=>__toESM(require("./tinyglobby.js")));return glob("**",{
cwd:entry,absolute:!0,dot:!0,ignore:["**/node_modules","**/.git"]})}module.exports={__esModule:!0,expandGlob,filesBehind};
__isImporting = false;
//# sourceMappingURL=chunk-VRPZE5IC.js.map
