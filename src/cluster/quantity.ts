// Reads Kubernetes' quantities, such as `20Gi`.
import { quantityToScalar } from '@kubernetes/client-node/dist/util.js';

/** 0 if there is none. */
export function amountOf(quantity: string | undefined): number {
  return Number(quantityToScalar(quantity ?? ''));
}
