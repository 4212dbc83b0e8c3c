import { isUtf8 } from 'node:buffer'
import { PleachError } from '../../shared/errors.ts'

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

/** Null for bytes that are not text. */
export function asText(bytes: Buffer): TextFile | null {
  const [marked, bom] = boms.find(([, mark]) => mark.equals(bytes.subarray(0, mark.length))) ?? ['UTF-8', emptyFile.bom]
  const body = bytes.subarray(bom.length)
  // Latin-1 maps each byte to one character, so it carries any unknown 8-bit encoding through unchanged.
  const encoding = marked === 'UTF-8' && !isUtf8(body) ? 'Latin-1' : marked
  const text = encoding.startsWith('UTF-16') && body.length % 2 === 1 ? null : toText(body, encoding)
  return text === null || text.includes('\0') ? null : { text, encoding, bom }
}

export function decode(bytes: Buffer, path: string): TextFile {
  const file = asText(bytes)
  if (file) return file
  throw new Error(`${path} is not text in UTF-8, an 8-bit encoding or UTF-16 with a BOM. Use the shell for it.`)
}

/** The text as a review shows it: led by its byte order mark, so that a change to the mark is seen. */
export function withMark({ text, bom }: TextFile): string {
  return bom.length > 0 ? `\uFEFF${text}` : text
}

/** `text` in the encoding of `file`; refuses rather than lose a character. */
export function encode(file: TextFile, text: string, path: string): Buffer {
  const { encoding, bom } = file
  const lost = (encoding === 'Latin-1' ? /[\u{100}-\u{10ffff}]/u : /\p{Surrogate}/u).exec(text)?.[0]
  if (lost !== undefined && !encoding.startsWith('UTF-16')) {
    throw new PleachError(
      'InvalidInputError',
      `${path} is read as ${encoding}, which cannot hold ${JSON.stringify(lost)}. Write that character another way, such as an escape, rather than convert the whole file.`,
    )
  }
  const body = Buffer.from(text, encoding === 'UTF-8' ? 'utf8' : encoding === 'Latin-1' ? 'latin1' : 'utf16le')
  return Buffer.concat([bom, encoding === 'UTF-16BE' ? body.swap16() : body])
}

function toText(body: Buffer, encoding: Encoding): string {
  if (encoding === 'UTF-16BE') return Buffer.from(body).swap16().toString('utf16le')
  return body.toString(encoding === 'UTF-8' ? 'utf8' : encoding === 'Latin-1' ? 'latin1' : 'utf16le')
}
