let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_ZUJE6HEJ=require("./chunk-ZUJE6HEJ.js"),import_node_fs=require("node:fs"),import_node_os=require("node:os"),import_node_path=require("node:path"),TempDir=class{folder;writeFile(name,content){return this.create(name,path=>(0,import_node_fs.writeFileSync)(path,content,{mode:384}))}makeFolder(name){return this.create(name,path=>(0,import_node_fs.mkdirSync)(path,{recursive:!0}))}remove(){this.folder&&(0,import_node_fs.rmSync)(this.folder,{recursive:!0,force:!0})}create(name,make){const parent=process.
env.RUNNER_TEMP||(0,import_node_os.tmpdir)();try{return this.folder??=(0,import_node_fs.mkdtempSync)((0,import_node_path.join)(parent,"kube-prepull-")),make((0,import_node_path.join)(this.folder,name)),(0,import_node_path.join)(this.folder,name)}catch(error){throw(0,import_chunk_ZUJE6HEJ.badInput)(`the temporary folder ${(0,import_chunk_ZUJE6HEJ.quote)(parent)} cannot be written to: ${(0,import_chunk_ZUJE6HEJ.systemReason)(error)}`,`set ${process.env.RUNNER_TEMP?"RUNNER_TEMP":"TMPDIR"} to a fold\
er that exists and has room`)}}};module.exports={__esModule:!0,TempDir};
__isImporting = false;
//# sourceMappingURL=chunk-FWOYOLOK.js.map
