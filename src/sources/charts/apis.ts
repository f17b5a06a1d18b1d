// The APIs that the sources' own CustomResourceDefinitions add, for the charts that ask for them.
import { Failure } from '../../errors.ts';
import { asList, asMap, getPath } from '../../yaml/fields.ts';
import { parseObjects } from '../objects.ts';
import type { Workspace } from '../workspace.ts';

export const CRD_KIND = 'CustomResourceDefinition';

function apisIn(text: string): string[] {
  try {
    return [...parseObjects(text, CRD_KIND)]
      .filter(({ kind }) => kind === CRD_KIND)
      .flatMap(({ body: { spec } }) =>
        asList(getPath(spec, 'versions'))
          .map(asMap)
          .filter(({ served }) => served !== false)
          .map(({ name }) => `${getPath(spec, 'group')}/${name}`)
          .flatMap((api) => [api, `${api}/${getPath(spec, 'names', 'kind')}`]),
      );
  } catch (error) {
    if (error instanceof Failure) return [];
    throw error;
  }
}

function groupOf(api: string): string {
  return api.slice(0, api.indexOf('/'));
}

/** A definition may come from any rendering, earlier or later. So charts learn of it only in another pass over all. */
export class SourceApis {
  /** Texts that hold definitions. They are large, and are parsed only if a chart asks for their group. */
  readonly definitions = new Set<string>();
  private readonly known = new Set<string>();
  private readonly questions: { groups: ReadonlySet<string>; given: ReadonlySet<string> }[] = [];

  static of(workspace: Workspace): SourceApis {
    return workspace.once(['APIs'], () => new SourceApis());
  }

  /** The APIs for a chart that may ask for these groups, beginning with the cluster's. */
  answer(groups: ReadonlySet<string>, ofCluster: readonly string[]): string[] {
    const given = new Set([...ofCluster, ...[...this.known].filter((api) => groups.has(groupOf(api))).sort()]);
    this.questions.push({ groups, given });
    return [...given];
  }

  /** Ends a pass. Returns true if some chart would now get another answer. */
  learn(): boolean {
    const questions = this.questions.splice(0);
    const asked = new Set(questions.flatMap(({ groups }) => [...groups]));
    for (const text of asked.size > 0 ? this.definitions : []) {
      const groups = [...text.matchAll(/\bgroup["']?:\s*["']?([\w.-]+)/g)];
      if (groups.some(([, group = '']) => asked.has(group))) for (const api of apisIn(text)) this.known.add(api);
    }
    const known = [...this.known];
    return questions.some(({ groups, given }) => known.some((api) => groups.has(groupOf(api)) && !given.has(api)));
  }
}
