let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_ZUJE6HEJ=require("./chunk-ZUJE6HEJ.js");function hasLabel(key){return{key,operator:"Exists"}}function gpuVendorLabels(vendor){return["karpenter.k8s.aws/instance-gpu-manufacturer","eks.amazonaws.com/instance-gpu-manufacturer","kubernetes.azure.com/accelerator","karpenter.azure.com/sku-gpu-manufacturer","doks.digitalocean.com/gpu-brand"].map(key=>(0,import_chunk_ZUJE6HEJ.labelEquals)(key,vendor))}var NVIDIA=[...gpuVendorLabels("nvidia"),hasLabel("cloud.google.com/gke-accelerator"),
hasLabel("k8s.amazonaws.com/accelerator"),(0,import_chunk_ZUJE6HEJ.labelEquals)("accelerator","nvidia"),(0,import_chunk_ZUJE6HEJ.labelEquals)("nvidia.com/gpu.present","true")],NEURON=[(0,import_chunk_ZUJE6HEJ.labelEquals)("karpenter.k8s.aws/instance-accelerator-manufacturer","aws"),{key:"eks.amazonaws.com/instance-category",operator:"In",values:["inf","trn"]}],LABELS=[[/^nvidia\.com\/(?:gpu|mig-)/,NVIDIA],[/^amd\.com\/gpu$/,gpuVendorLabels("amd")],[/^google\.com\/tpu$/,[hasLabel("cloud.google.co\
m/gke-tpu-accelerator")]],[/^aws\.amazon\.com\/neuron/,NEURON]];function sharesMaker(offered,wanted){const makerOf=resource=>resource.split("/")[0];return offered.some(resource=>wanted.map(makerOf).includes(makerOf(resource)))}function acceleratorTerms(resources){const[,labels=[]]=LABELS.find(([pattern])=>resources.some(name=>pattern.test(name)))??[];return labels.map(label=>({matchExpressions:[label]}))}module.exports={__esModule:!0,sharesMaker,acceleratorTerms};
__isImporting = false;
//# sourceMappingURL=chunk-4BG24KT2.js.map
