// The limits on the size of inputs.

/** Each is far above real use. docs/reference.md lists them. */
export const LIMITS = {
  inputBytes: 128 * 2 ** 20,
  documentBytes: 32 * 2 ** 20,
  depth: 100,
  aliasValues: 1_000_000,
  images: 1000,
  /** Before include and exclude, so that reading can stop early. */
  imagesRead: 5000,
  placements: 1000,
  profileCombinations: 10_000,
  /** How many objects may be rendered one from another, as when a chart installs a k3s HelmChart. */
  renderDepth: 20,
  renderings: 5000,
  substitutedBytes: 16 * 2 ** 20,
  variableDepth: 50,
} as const;
