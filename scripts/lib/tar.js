const BLOCK = 512;

/** A ustar archive of executable files (name to content) and symbolic links (name to target). */
export function tar(files, links = {}) {
  const parts = [];
  for (const [name, content] of Object.entries(files)) {
    const data = Buffer.from(content);
    parts.push(header(name, '0', data.length, ''), data, Buffer.alloc((BLOCK - (data.length % BLOCK)) % BLOCK));
  }
  for (const [name, target] of Object.entries(links)) parts.push(header(name, '2', 0, target));
  return Buffer.concat([...parts, Buffer.alloc(2 * BLOCK)]);
}

function header(name, type, size, target) {
  const block = Buffer.alloc(BLOCK);
  const octal = (value, offset, digits) => block.write(`${value.toString(8).padStart(digits, '0')}\0`, offset);
  block.write(name, 0, 100);
  octal(0o755, 100, 7);
  octal(size, 124, 11);
  block.write(type, 156);
  block.write(target, 157, 100);
  block.write('ustar\x0000', 257);
  // The checksum is taken with its own field full of spaces.
  block.fill(' ', 148, 156);
  octal(
    block.reduce((sum, byte) => sum + byte),
    148,
    6,
  );
  return block;
}
