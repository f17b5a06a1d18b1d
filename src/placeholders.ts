// Recognises text that still stands in for a value, such as a variable or a template.

const PLACEHOLDERS: readonly (readonly [RegExp, string])[] = [
  [/set[-.]by[-.]chartpress/, 'run chartpress first, or use a released chart'],
  [/\$\{[^}]{0,80}\}\}?|\$\([^)]{0,80}\)|\$[A-Za-z_]\w{0,80}/, 'substitute the variable first (with envsubst, say)'],
  [/\{\{.{0,80}?\}\}|<no value>|<nil>/, 'render the template first, with every value set'],
];

/** Names the text that stands in for a value, if there is one. */
export function findPlaceholder(text: string): { readonly name: string; readonly fix: string } | undefined {
  if (text.includes('ENC[')) return { name: 'sops ciphertext (ENC[…])', fix: 'decrypt the file with sops first' };
  for (const [pattern, fix] of PLACEHOLDERS) {
    const found = pattern.exec(text);
    if (found) return { name: `the placeholder ${found[0]}`, fix };
  }
  return undefined;
}
