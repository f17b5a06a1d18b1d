let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_ZUJE6HEJ=require("./chunk-ZUJE6HEJ.js"),LEAVING_TAINTS=new Set(["ToBeDeletedByClusterAutoscaler","karpenter.sh/disrupted","karpenter.sh/disruption","cloud.google.com/impending-node-termination","aws-node-termination-handler/spot-itn","aws-node-termination-handler/asg-lifecycle-termination"]),POOL_LABELS=["karpenter.sh/nodepool","eks.amazonaws.com/nodegroup","alpha.eksctl.io/nodegroup-name","cloud.google.com/gke-nodepool","kubernetes.azure.com/agentpool","agentpool","doks.digital\
ocean.com/node-pool","lke.linode.com/pool-id","k8s.scaleway.com/pool-name","ibm-cloud.kubernetes.io/worker-pool-name","alibabacloud.com/nodepool-id","kops.k8s.io/instancegroup","worker.gardener.cloud/pool","magnum.openstack.org/nodegroup","capi.stackhpc.com/node-group","hypershift.openshift.io/nodePool","nodepool","node-pool","pool","hub.jupyter.org/node-purpose","node.kubernetes.io/instance-type"];function poolOf({labels}){return POOL_LABELS.map(key=>labels[key]).find(Boolean)??null}var intern=(0,import_chunk_ZUJE6HEJ.memoised)(
text=>text);function toNodeInfo({metadata,spec,status},matchListedImages){const is=type=>status?.conditions?.some(one=>one.type===type&&one.status==="True")??!1,offered=Object.entries({...status?.allocatable,...status?.capacity}).filter(([name,amount])=>name.includes("/")&&amount!=="0"),labels=metadata?.labels??{};for(const[key,value]of Object.entries(labels))labels[key]=intern(value);const node={name:metadata?.name??"",uid:metadata?.uid??"",labels,taints:(0,import_chunk_ZUJE6HEJ.compact)(spec?.
taints),resources:(0,import_chunk_ZUJE6HEJ.compact)(offered.map(([name])=>name)),createdAt:new Date(metadata?.creationTimestamp??0).getTime(),isReady:is("Ready"),isLeaving:!!(metadata?.deletionTimestamp||spec?.taints?.some(({key})=>LEAVING_TAINTS.has(key))),hasDiskPressure:is("DiskPressure"),listedImages:(0,import_chunk_ZUJE6HEJ.compact)([])};return node.listedImages=(0,import_chunk_ZUJE6HEJ.compact)(matchListedImages?.((status?.images??[]).map(image=>image.names??[]),node)),node}function listNodes(ctx,cluster,matchListedImages){
return cluster.list(ctx,"nodes",import_chunk_ZUJE6HEJ.CLUSTER_SCOPE,{},node=>toNodeInfo(node,matchListedImages)).catch(import_chunk_ZUJE6HEJ.ignoreForbidden)}module.exports={__esModule:!0,listNodes,poolOf,toNodeInfo};
__isImporting = false;
//# sourceMappingURL=cluster-nodes.js.map
