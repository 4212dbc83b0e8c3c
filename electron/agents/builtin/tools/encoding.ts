import { isUtf8 } from 'node:buffer'

type Encoding = 'UTF-8' | 'UTF-16LE' | 'UTF-16BE' | 'Latin-1'

/** A file's text, and what it takes to turn that back into the very same bytes. */
export interface TextFile {
  readonly text: string
  readonly encoding: Encoding
  readonly bom: Buffer
}

const boms: readonly (readonly [Encoding, Buffer])[] = [
  ['UTF-8', Buffer.of(0xef, 0xbb, 0xbf)],
  ['UTF-16LE', Buffer.of(0xff, 0xfe)],
  ['UTF-16BE', Buffer.of(0xfe, 0xff)],
]

export const emptyFile: TextFile = { text: '', encoding: 'UTF-8', bom: Buffer.alloc(0) }

export function decode(bytes: Buffer, path: string): TextFile {
  const [marked, bom] = boms.find(([, mark]) => mark.equals(bytes.subarray(0, mark.length))) ?? ['UTF-8', emptyFile.bom]
  const body = bytes.subarray(bom.length)
  // Latin-1 maps each byte to one character, so it carries any unknown 8-bit encoding through unchanged.
  const encoding = marked === 'UTF-8' && !isUtf8(body) ? 'Latin-1' : marked
  const text = encoding.startsWith('UTF-16') && body.length % 2 === 1 ? null : toText(body, encoding)
  if (text === null || text.includes('\0')) {
    throw new Error(`${path} is not text in UTF-8, an 8-bit encoding or UTF-16 with a BOM. Use the shell for it.`)
  }
  return { text, encoding, bom }
}

/** `text` in the encoding of `file`; refuses rather than lose a character. */
export function encode(file: TextFile, text: string, path: string): Buffer {
  const { encoding, bom } = file
  const lost = (encoding === 'Latin-1' ? /[\u{100}-\u{10ffff}]/u : /\p{Surrogate}/u).exec(text)?.[0]
  if (lost !== undefined && !encoding.startsWith('UTF-16')) {
    throw new Error(
      `${path} is in ${encoding}, which cannot hold ${JSON.stringify(lost)}. Write that character as an escape, or ask before converting the file.`,
    )
  }
  const body = Buffer.from(text, encoding === 'UTF-8' ? 'utf8' : encoding === 'Latin-1' ? 'latin1' : 'utf16le')
  return Buffer.concat([bom, encoding === 'UTF-16BE' ? body.swap16() : body])
}

function toText(body: Buffer, encoding: Encoding): string {
  if (encoding === 'UTF-16BE') return Buffer.from(body).swap16().toString('utf16le')
  return body.toString(encoding === 'UTF-8' ? 'utf8' : encoding === 'Latin-1' ? 'latin1' : 'utf16le')
}
