let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_TFEMNIU4=require("./chunk-TFEMNIU4.js"),import_chunk_D5KUHV2V=require("./chunk-D5KUHV2V.js"),import_chunk_WVVQBJ43=require("./chunk-WVVQBJ43.js"),import_chunk_2FZ3XU4F=require("./chunk-2FZ3XU4F.js"),import_chunk_GST2DLKV=require("./chunk-GST2DLKV.js"),import_chunk_HHYGFXVB=require("./chunk-HHYGFXVB.js"),import_chunk_RIDAVZHT=require("./chunk-RIDAVZHT.js"),import_chunk_WJVK4646=require("./chunk-WJVK4646.js"),import_chunk_W7ERCZGK=require("./chunk-W7ERCZGK.js"),import_chunk_WM2MKCX7=require("./chunk-WM2MKCX7.js"),
import_node_crypto=require("node:crypto"),import_node_fs=require("node:fs"),import_node_os=require("node:os"),import_node_path=require("node:path");function savePull(report){const path=(0,import_node_path.join)(process.env.RUNNER_TEMP||(0,import_node_os.tmpdir)(),`kube-prepull-${(0,import_node_crypto.randomUUID)()}.state`);try{(0,import_node_fs.writeFileSync)(path,JSON.stringify((0,import_chunk_WJVK4646.finishedPull)(report,Date.now()))),import_chunk_GST2DLKV.pullFile.save(path)}catch{}}async function reportSavedPull(connection,log){
const path=import_chunk_GST2DLKV.pullFile.load();if(!(0,import_node_fs.existsSync)(path))return;const pull=JSON.parse((0,import_node_fs.readFileSync)(path,"utf8"));(0,import_node_fs.rmSync)(path);const{line,downloads}=await(0,import_chunk_TFEMNIU4.reportDeploy)(pull,connection,log),details=downloads.length>0?(0,import_chunk_HHYGFXVB.list)(downloads.map(log.redact),downloads.length):"";await(0,import_chunk_GST2DLKV.appendSummary)(`<p>\u{1F680} <b>kube-prepull</b> \xB7 ${(0,import_chunk_HHYGFXVB.escapeHtml)(
log.redact(line))}</p>${details}
`)}module.exports={__esModule:!0,reportSavedPull,savePull};
__isImporting = false;
//# sourceMappingURL=post-step-HSILZSI5.js.map
