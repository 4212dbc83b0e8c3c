/** By the file's first bytes, in hexadecimal. */
const imageTypes = [
  [/^89504e470d0a1a0a/, 'image/png'],
  [/^ffd8ff/, 'image/jpeg'],
  [/^474946383[79]61/, 'image/gif'],
  [/^52494646.{8}57454250/, 'image/webp'],
  [/^.{8}6674797061766966/, 'image/avif'],
] as const

export function imageTypeOf(bytes: Buffer): string | undefined {
  return imageTypes.find(([start]) => start.test(bytes.toString('hex', 0, 12)))?.[1]
}
