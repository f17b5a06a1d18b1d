let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_FWOYOLOK=require("./chunk-FWOYOLOK.js"),import_chunk_ZUJE6HEJ=require("./chunk-ZUJE6HEJ.js"),import_node_fs=require("node:fs"),Workspace=class{results=new Map;tempDir=new import_chunk_FWOYOLOK.TempDir;folderCount=0;once(key,work){const text=JSON.stringify(key);return this.results.has(text)||this.results.set(text,work()),this.results.get(text)}newFolder(){return this.folderCount+=1,(0,import_node_fs.realpathSync)(this.tempDir.makeFolder(String(this.folderCount)))}fileWith(content){
return this.once(["file",content.toString("base64")],()=>this.tempDir.writeFile(`${++this.folderCount}.file`,content))}remove(){this.tempDir.remove()}};module.exports={__esModule:!0,Workspace};
__isImporting = false;
//# sourceMappingURL=sources-workspace.js.map
