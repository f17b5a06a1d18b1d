let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var __create=Object.create;var __defProp=Object.defineProperty;var __getOwnPropDesc=Object.getOwnPropertyDescriptor;var __getOwnPropNames=Object.getOwnPropertyNames;var __getProtoOf=Object.getPrototypeOf,__hasOwnProp=Object.prototype.hasOwnProperty;var __copyProps=(to,from,except,desc)=>{if(from&&typeof from=="object"||typeof from=="function")for(let key of __getOwnPropNames(from))!__hasOwnProp.call(to,key)&&key!==except&&__defProp(to,key,{get:()=>from[key],enumerable:!(desc=__getOwnPropDesc(from,key))||desc.enumerable});return to};var __toESM=(mod,isNodeMode,target)=>(target=mod!=null?__create(__getProtoOf(mod)):{},__copyProps(isNodeMode||!mod||!mod.__esModule?__defProp(target,"default",{value:mod,enumerable:!0}):target,mod));var import_chunk_3O4STJ22=require("./chunk-3O4STJ22.js"),import_chunk_PSMFELOX=require("./chunk-PSMFELOX.js"),import_chunk_R6JBLQ7Z=require("./chunk-R6JBLQ7Z.js"),import_chunk_NMSWBNRR=require("./chunk-NMSWBNRR.js"),import_chunk_55ORLULR=require("./chunk-55ORLULR.js"),import_chunk_APQRWFZ5=require("./chunk-APQRWFZ5.js"),import_chunk_NXO6XBOU=require("./chunk-NXO6XBOU.js"),import_chunk_ANIHCZ5M=require("./chunk-ANIHCZ5M.js");async function post(){const log=new import_chunk_ANIHCZ5M.RunLogger((0,import_chunk_NMSWBNRR.actionsReporter)());
try{const runRefs=(0,import_chunk_NMSWBNRR.loadRunRefs)(),settings=()=>(0,import_chunk_ANIHCZ5M.readSettings)((0,import_chunk_NXO6XBOU.readInputs)(process.env).given);for(const runRef of runRefs)await(0,import_chunk_3O4STJ22.cleanUpInPostStep)(settings(),runRef,log);if(runRefs.length===0&&log.info("Nothing is left to clean up"),import_chunk_NMSWBNRR.pullFile.load()){const{reportSavedPull}=await Promise.resolve().then(()=>__toESM(require("./post-step-AFBQHFJS.js")));await reportSavedPull((0,import_chunk_ANIHCZ5M.connectionOptionsOf)(
settings()),log)}}catch(error){log.warn((0,import_chunk_ANIHCZ5M.messageOf)(error))}log.close()}post();
__isImporting = false;
//# sourceMappingURL=post.js.map
