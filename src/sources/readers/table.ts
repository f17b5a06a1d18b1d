// The table of readers, by project. To read a new kind, add a row to a file in this folder, or a file and its entry here.
import { KindTable } from '../kinds.ts';
import { chartPullerReader, hubReader } from './jupyterhub/hub.ts';
import { inferenceServiceReaders } from './kserve/inference-service.ts';
import { llmServiceReaders } from './kserve/llm-service.ts';
import { imageStreamReaders } from './openshift/image-streams.ts';
import { triggerReader } from './openshift/triggers.ts';
import { cloudNativePgReaders } from './operators/cloudnative-pg.ts';
import { elasticReaders } from './operators/elastic.ts';
import { flinkReader } from './operators/flink.ts';
import { installerReader, olmReader } from './operators/installers.ts';
import { istioReaders } from './operators/istio.ts';
import { kruiseReaders } from './operators/kruise.ts';
import { kueueReader } from './operators/kueue.ts';
import { nimReaders } from './operators/nim.ts';
import { nvidiaReaders } from './operators/nvidia.ts';
import { openYurtReader } from './operators/openyurt.ts';
import { jobSetReader, knativeReaders, kubeflowReaders, leaderWorkerSetReader } from './operators/pod-templates.ts';
import { prometheusReaders } from './operators/prometheus.ts';
import { rabbitMqReader } from './operators/rabbitmq.ts';
import { rayReaders } from './operators/ray.ts';
import { rookReaders } from './operators/rook.ts';
import { sparkReaders } from './operators/spark.ts';
import { strimziReaders } from './operators/strimzi.ts';
import { trainJobReaders } from './operators/train-job.ts';
import { workspaceReaders } from './operators/workspaces.ts';
import type { Reader } from './reader.ts';
import { argoWorkflowsReader } from './workflows/argo.ts';
import { tektonReader } from './workflows/tekton.ts';
import { cronJobReader, podControllerReader, podReader, podTemplateReader } from './workloads.ts';

/** The manual's list of kinds is generated from this. */
export const READERS_BY_PROJECT: Readonly<Record<string, readonly Reader[]>> = {
  Kubernetes: [podReader, podTemplateReader, podControllerReader, cronJobReader],
  'Argo Workflows': [argoWorkflowsReader],
  CloudNativePG: cloudNativePgReaders,
  'Elastic (ECK)': elasticReaders,
  Flink: [flinkReader],
  "Flux's, Istio's and Knative's installers": [installerReader],
  Istio: istioReaders,
  JobSet: [jobSetReader],
  JupyterHub: [hubReader, chartPullerReader],
  Knative: knativeReaders,
  KServe: [...inferenceServiceReaders, ...llmServiceReaders],
  Kubeflow: [...kubeflowReaders, ...trainJobReaders, ...workspaceReaders],
  KubeRay: rayReaders,
  Kueue: [kueueReader],
  LeaderWorkerSet: [leaderWorkerSetReader],
  'NVIDIA GPU operator': nvidiaReaders,
  'NVIDIA NIM operator': nimReaders,
  OpenKruise: kruiseReaders,
  OpenShift: [triggerReader, ...imageStreamReaders],
  OpenYurt: [openYurtReader],
  'Operator Lifecycle Manager': [olmReader],
  'Prometheus operator': prometheusReaders,
  RabbitMQ: [rabbitMqReader],
  Rook: rookReaders,
  'Spark operator': sparkReaders,
  Strimzi: strimziReaders,
  Tekton: [tektonReader],
};

export const READERS = new KindTable<Reader>(Object.values(READERS_BY_PROJECT).flat());
