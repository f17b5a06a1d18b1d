// Parses the values of source and replace-images, which say what stands for a name.
import { findPlaceholder } from '../placeholders.ts';
import { parseReference } from '../plan/reference.ts';
import type { SourceFolder } from '../sources/options.ts';
import { rejectValue } from './values.ts';

export function sourceFolder(value: string): SourceFolder {
  const [, key = '', folder = ''] = /^([^=]*)=(.*)$/s.exec(value)?.map((part) => part.trim()) ?? [];
  if (/[/:]/.test(key) && folder !== '') return { key, folder };
  return rejectValue(
    value.replace(/(?<=:\/\/)[^/]*@/, ''),
    'NAME_OR_URL=DIR',
    'write it as flux-system/apps=../apps or https://github.com/acme/apps=../apps',
  );
}

export interface ImageReplacement {
  /** Its tag, if it has one, does not count. */
  readonly name: string;
  readonly image: string;
}

export function imageReplacement(value: string): ImageReplacement {
  const [, name, image = ''] = /^(?:([^=]+)=)?(.*)$/s.exec(value) ?? [];
  const isValid = findPlaceholder(image) || typeof parseReference(image) !== 'string';
  if (isValid && /[:@][^/]*$/.test(image)) return { name: name ?? image, image };
  return rejectValue(
    value.replace(/[^/=]*:[^/]*@(?=.*\/)/, '***@'),
    'an image with a tag or digest',
    'list the new images here, as ghcr.io/acme/web:1.4 or web=ghcr.io/acme/web:1.4',
  );
}
