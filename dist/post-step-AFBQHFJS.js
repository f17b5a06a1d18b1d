let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_VWZ5VOA6=require("./chunk-VWZ5VOA6.js"),import_chunk_7636M3SM=require("./chunk-7636M3SM.js"),import_chunk_SKVO252A=require("./chunk-SKVO252A.js"),import_chunk_R6JBLQ7Z=require("./chunk-R6JBLQ7Z.js"),import_chunk_NMSWBNRR=require("./chunk-NMSWBNRR.js"),import_chunk_55ORLULR=require("./chunk-55ORLULR.js"),import_chunk_APQRWFZ5=require("./chunk-APQRWFZ5.js"),import_chunk_HXEBSYIE=require("./chunk-HXEBSYIE.js"),import_chunk_IXFAMMSI=require("./chunk-IXFAMMSI.js"),import_chunk_ANIHCZ5M=require("./chunk-ANIHCZ5M.js"),
import_node_crypto=require("node:crypto"),import_node_fs=require("node:fs"),import_node_os=require("node:os"),import_node_path=require("node:path");function savePull(report){const path=(0,import_node_path.join)(process.env.RUNNER_TEMP||(0,import_node_os.tmpdir)(),`kube-prepull-${(0,import_node_crypto.randomUUID)()}.state`);try{(0,import_node_fs.writeFileSync)(path,JSON.stringify((0,import_chunk_HXEBSYIE.finishedPull)(report,Date.now()))),import_chunk_NMSWBNRR.pullFile.save(path)}catch{}}async function reportSavedPull(connection,log){
const path=import_chunk_NMSWBNRR.pullFile.load();if(!(0,import_node_fs.existsSync)(path))return;const pull=JSON.parse((0,import_node_fs.readFileSync)(path,"utf8"));(0,import_node_fs.rmSync)(path);const{line,downloads}=await(0,import_chunk_VWZ5VOA6.reportDeploy)(pull,connection,log),details=downloads.length>0?(0,import_chunk_55ORLULR.list)(downloads.map(log.redact),downloads.length):"";await(0,import_chunk_NMSWBNRR.appendSummary)(`<p>\u{1F680} <b>kube-prepull</b> \xB7 ${(0,import_chunk_55ORLULR.escapeHtml)(
log.redact(line))}</p>${details}
`)}module.exports={__esModule:!0,reportSavedPull,savePull};
__isImporting = false;
//# sourceMappingURL=post-step-AFBQHFJS.js.map
