let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var __create=Object.create;var __defProp=Object.defineProperty;var __getOwnPropDesc=Object.getOwnPropertyDescriptor;var __getOwnPropNames=Object.getOwnPropertyNames;var __getProtoOf=Object.getPrototypeOf,__hasOwnProp=Object.prototype.hasOwnProperty;var __copyProps=(to,from,except,desc)=>{if(from&&typeof from=="object"||typeof from=="function")for(let key of __getOwnPropNames(from))!__hasOwnProp.call(to,key)&&key!==except&&__defProp(to,key,{get:()=>from[key],enumerable:!(desc=__getOwnPropDesc(from,key))||desc.enumerable});return to};var __toESM=(mod,isNodeMode,target)=>(target=mod!=null?__create(__getProtoOf(mod)):{},__copyProps(isNodeMode||!mod||!mod.__esModule?__defProp(target,"default",{value:mod,enumerable:!0}):target,mod));var import_chunk_5EI3WBTA=require("./chunk-5EI3WBTA.js"),import_chunk_UFKQTX4Z=require("./chunk-UFKQTX4Z.js"),import_chunk_2FZ3XU4F=require("./chunk-2FZ3XU4F.js"),import_chunk_GST2DLKV=require("./chunk-GST2DLKV.js"),import_chunk_HHYGFXVB=require("./chunk-HHYGFXVB.js"),import_chunk_RIDAVZHT=require("./chunk-RIDAVZHT.js"),import_chunk_XQLFCZJ4=require("./chunk-XQLFCZJ4.js"),import_chunk_WM2MKCX7=require("./chunk-WM2MKCX7.js");async function post(){const log=new import_chunk_WM2MKCX7.RunLogger((0,import_chunk_GST2DLKV.actionsReporter)());
try{const runRefs=(0,import_chunk_GST2DLKV.loadRunRefs)(),settings=()=>(0,import_chunk_WM2MKCX7.readSettings)((0,import_chunk_XQLFCZJ4.readInputs)(process.env).given);for(const runRef of runRefs)await(0,import_chunk_5EI3WBTA.cleanUpInPostStep)(settings(),runRef,log);if(runRefs.length===0&&log.info("Nothing is left to clean up"),import_chunk_GST2DLKV.pullFile.load()){const{reportSavedPull}=await Promise.resolve().then(()=>__toESM(require("./post-step-HSILZSI5.js")));await reportSavedPull((0,import_chunk_WM2MKCX7.connectionOptionsOf)(
settings()),log)}}catch(error){log.warn((0,import_chunk_WM2MKCX7.messageOf)(error))}log.close()}post();
__isImporting = false;
//# sourceMappingURL=post.js.map
