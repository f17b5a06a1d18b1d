let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_42JJOHPS=require("./chunk-42JJOHPS.js"),import_chunk_7G3N6O4Y=require("./chunk-7G3N6O4Y.js"),import_chunk_WWUA3YB5=require("./chunk-WWUA3YB5.js"),import_chunk_2FZ3XU4F=require("./chunk-2FZ3XU4F.js"),import_chunk_KCQY3EUC=require("./chunk-KCQY3EUC.js"),import_chunk_MUIWLNR7=require("./chunk-MUIWLNR7.js"),import_chunk_W4Q6AROG=require("./chunk-W4Q6AROG.js"),import_chunk_PYXCBG32=require("./chunk-PYXCBG32.js"),import_chunk_LIDOWBH7=require("./chunk-LIDOWBH7.js"),import_chunk_ZUJE6HEJ=require("./chunk-ZUJE6HEJ.js"),
import_node_crypto=require("node:crypto"),import_node_fs=require("node:fs"),import_node_os=require("node:os"),import_node_path=require("node:path");function savePull(report){const path=(0,import_node_path.join)(process.env.RUNNER_TEMP||(0,import_node_os.tmpdir)(),`kube-prepull-${(0,import_node_crypto.randomUUID)()}.state`);try{(0,import_node_fs.writeFileSync)(path,JSON.stringify((0,import_chunk_PYXCBG32.finishedPull)(report,Date.now()))),import_chunk_KCQY3EUC.pullFile.save(path)}catch{}}async function reportSavedPull(connection,log){
const path=import_chunk_KCQY3EUC.pullFile.load();if(!(0,import_node_fs.existsSync)(path))return;const pull=JSON.parse((0,import_node_fs.readFileSync)(path,"utf8"));(0,import_node_fs.rmSync)(path);const{line,downloads}=await(0,import_chunk_42JJOHPS.reportDeploy)(pull,connection,log),details=downloads.length>0?(0,import_chunk_MUIWLNR7.list)(downloads.map(log.redact),downloads.length):"";await(0,import_chunk_KCQY3EUC.appendSummary)(`<p>\u{1F680} <b>kube-prepull</b> \xB7 ${(0,import_chunk_MUIWLNR7.escapeHtml)(
log.redact(line))}</p>${details}
`)}module.exports={__esModule:!0,reportSavedPull,savePull};
__isImporting = false;
//# sourceMappingURL=post-step-I7LNJJ6R.js.map
