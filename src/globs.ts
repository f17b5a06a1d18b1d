// Matches globs. They may come from a pull request, so no pattern backtracks further than its last star.

/** Matches item by item, where the `star` token stands for any number of items. */
function matchesSequence(
  tokens: ArrayLike<string>,
  items: ArrayLike<string>,
  star: string,
  matchesItem: (token: string, item: string) => boolean,
): boolean {
  let [inTokens, inItems] = [0, 0];
  let lastStar: { readonly inTokens: number; inItems: number } | undefined;
  while (inItems < items.length) {
    const token = tokens[inTokens];
    if (token === star) {
      inTokens += 1;
      lastStar = { inTokens, inItems };
    } else if (token !== undefined && matchesItem(token, items[inItems] ?? '')) {
      inTokens += 1;
      inItems += 1;
    } else if (lastStar) {
      // Try again, with the star taking one more item.
      lastStar.inItems += 1;
      ({ inTokens, inItems } = lastStar);
    } else return false;
  }
  while (tokens[inTokens] === star) inTokens += 1;
  return inTokens === tokens.length;
}

/** The options' dialect: `*` is any text, `/` included, and `?` one character. */
export function globMatches(glob: string, text: string): boolean {
  return matchesSequence(glob, text, '*', (token, character) => token === '?' || token === character);
}

function matchesCharacter(token: string, character: string): boolean {
  if (token.length <= 2 || !token.startsWith('[')) return token === '?' || token.replace(/^\\(?=.)/s, '') === character;
  const isNegated = /^\[[!^]/.test(token);
  const ranges = [...token.slice(isNegated ? 2 : 1, -1).matchAll(/\\?(.)(?:-\\?(.))?/gsu)];
  return isNegated !== ranges.some(([, low = '', high = low]) => low <= character && character <= high);
}

/** Go's dialect, which adds `[a-z]` and escapes. Here too `*` crosses `/`. */
export function matchesText(glob: string, text: string): boolean {
  return matchesSequence(glob.match(/\\.|\[[!^]?[^\]]+\]|./gsu) ?? [], [...text], '*', matchesCharacter);
}

/** In Go's dialect, where `*` stops at `/`, and `**` is any number of folders. */
export function matchesPath(glob: string, path: string): boolean {
  return matchesSequence(glob.split('/'), path.split('/'), '**', matchesText);
}
