// The part of js-yaml that reads, for src/yaml/documents.ts and the Kubernetes client.
import float from '../../node_modules/js-yaml/lib/type/float.js';
import int from '../../node_modules/js-yaml/lib/type/int.js';
import merge from '../../node_modules/js-yaml/lib/type/merge.js';

export { default as YAMLException } from '../../node_modules/js-yaml/lib/exception.js';
export { load, loadAll } from '../../node_modules/js-yaml/lib/loader.js';
export { default as CORE_SCHEMA } from '../../node_modules/js-yaml/lib/schema/core.js';
export { default as Type } from '../../node_modules/js-yaml/lib/type.js';
export const types = { float, int, merge };
