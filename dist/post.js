let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var __create=Object.create;var __defProp=Object.defineProperty;var __getOwnPropDesc=Object.getOwnPropertyDescriptor;var __getOwnPropNames=Object.getOwnPropertyNames;var __getProtoOf=Object.getPrototypeOf,__hasOwnProp=Object.prototype.hasOwnProperty;var __copyProps=(to,from,except,desc)=>{if(from&&typeof from=="object"||typeof from=="function")for(let key of __getOwnPropNames(from))!__hasOwnProp.call(to,key)&&key!==except&&__defProp(to,key,{get:()=>from[key],enumerable:!(desc=__getOwnPropDesc(from,key))||desc.enumerable});return to};var __toESM=(mod,isNodeMode,target)=>(target=mod!=null?__create(__getProtoOf(mod)):{},__copyProps(isNodeMode||!mod||!mod.__esModule?__defProp(target,"default",{value:mod,enumerable:!0}):target,mod));var import_chunk_RECLATZH=require("./chunk-RECLATZH.js"),import_chunk_OSE7VCZ3=require("./chunk-OSE7VCZ3.js"),import_chunk_2FZ3XU4F=require("./chunk-2FZ3XU4F.js"),import_chunk_KCQY3EUC=require("./chunk-KCQY3EUC.js"),import_chunk_MUIWLNR7=require("./chunk-MUIWLNR7.js"),import_chunk_W4Q6AROG=require("./chunk-W4Q6AROG.js"),import_chunk_LML2TM53=require("./chunk-LML2TM53.js"),import_chunk_ZUJE6HEJ=require("./chunk-ZUJE6HEJ.js");async function post(){const log=new import_chunk_ZUJE6HEJ.RunLogger((0,import_chunk_KCQY3EUC.actionsReporter)());
try{const runRefs=(0,import_chunk_KCQY3EUC.loadRunRefs)(),settings=()=>(0,import_chunk_ZUJE6HEJ.readSettings)((0,import_chunk_LML2TM53.readInputs)(process.env).given);for(const runRef of runRefs)await(0,import_chunk_RECLATZH.cleanUpInPostStep)(settings(),runRef,log);if(runRefs.length===0&&log.info("Nothing is left to clean up"),import_chunk_KCQY3EUC.pullFile.load()){const{reportSavedPull}=await Promise.resolve().then(()=>__toESM(require("./post-step-I7LNJJ6R.js")));await reportSavedPull((0,import_chunk_ZUJE6HEJ.connectionOptionsOf)(
settings()),log)}}catch(error){log.warn((0,import_chunk_ZUJE6HEJ.messageOf)(error))}log.close()}post();
__isImporting = false;
//# sourceMappingURL=post.js.map
