let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var SKIP_SCHEMA={name:"skip-schema-validation",value:void 0},SHORT={a:"api-versions",f:"values",g:"generate-name",h:"help",i:"install",l:"labels",n:"namespace",o:"output",s:"show-only"},LOGGING_FLAGS="alsologtostderrthreshold log-backtrace-at log-dir log-file log-file-max-size stderrthreshold v vmodule",TAKES_VALUE=new Set(`api-versions burst-limit ca-file cert-file color colour content-cache description history-max key-file keyring
  kube-apiserver kube-as-group kube-as-user kube-ca-file kube-context kube-tls-server-name kube-token kube-version
  kubeconfig labels name-template namespace output output-dir password post-renderer post-renderer-args qps
  registry-config repo repository-cache repository-config set set-file set-json set-literal set-string show-only
  timeout username values version ${LOGGING_FLAGS}`.split(/\s+/));function readHelmArguments(argv){const words=[],flags=[],rest=[...argv],takesValue=name=>TAKES_VALUE.has(name)||name==="server-side"&&["upgrade","rollback"].includes(words[0]??"");for(let word=rest.shift();word!==void 0;word=rest.shift()){const[,long,inline]=/^--([^=]+)(?:=(.*))?$/s.exec(word)??[];if(word==="--")words.push(...rest.splice(0));else if(long)flags.push({name:long,value:inline??(takesValue(long)?rest.shift():void 0)});else if(!/^-./.
test(word))words.push(word);else{const name=SHORT[word.charAt(1)]??word.charAt(1),tail=word.slice(2),attached=tail.startsWith("=")||takesValue(name);flags.push({name,value:attached?tail.replace(/^=/,"")||rest.shift():void 0}),tail&&!attached&&rest.unshift(`-${tail}`)}}return{words,flags}}function flagValues(flags,...names){return flags.filter(flag=>names.includes(flag.name)).map(flag=>flag.value??"true")}function flagIsOn(flags,name){return!/^(?:false|f|0|none)$/i.test(flagValues(flags,name).at(
-1)??"false")}function flagWords(flags){return flags.map(({name,value})=>value===void 0?`--${name}`:`--${name}=${value}`)}module.exports={__esModule:!0,SKIP_SCHEMA,readHelmArguments,flagValues,flagIsOn,flagWords};
__isImporting = false;
//# sourceMappingURL=chunk-QANCGJAX.js.map
