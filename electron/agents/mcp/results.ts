import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client'
import { attempt, isEqual, isPlainObject } from 'es-toolkit'
import { newId } from '../../system/ids.ts'
import { maskSecrets } from '../secrets.ts'

export interface Reader {
  /** The folder for what is no text, where the agent's `read` tool reaches. */
  readonly outputs: string
  readonly secrets: readonly string[]
  /** Shows the bytes to the model and describes them, if it can. */
  show?(bytes: Buffer): string | null
}

/** Blocks as a model is given them. */
export function describeBlocks(blocks: readonly ContentBlock[], reader: Reader): string {
  return blocks.map((block) => describe(block, reader)).join('\n')
}

export function describeResult({ content, structuredContent: value }: CallToolResult, reader: Reader): string {
  const texts = content.flatMap((block) => (block.type === 'text' ? block.text : []))
  // Most servers give the same twice: as JSON in a text, or as the one field of an object.
  const [only, ...others] = isPlainObject(value) ? Object.values(value) : []
  const forms = others.length === 0 ? [value, only] : [value]
  const told = [content, ...texts, ...texts.map((text): unknown => attempt(() => JSON.parse(text))[1] ?? text)]
  const isNew = value !== undefined && !forms.some((form) => told.some((each) => isEqual(each, form)))
  return [describeBlocks(content, reader), isNew && JSON.stringify(value)].filter(Boolean).join('\n')
}

function describe(block: ContentBlock, reader: Reader): string {
  if (block.type === 'text') return block.text
  if (block.type === 'resource_link')
    return `Resource ${block.uri}: ${[block.title ?? block.name, block.description].filter(Boolean).join('. ')}`
  if (block.type !== 'resource') return describeBytes(block.data, block.mimeType, reader)
  const { resource } = block
  const body = 'text' in resource ? resource.text : describeBytes(resource.blob, resource.mimeType ?? '', reader)
  return `Resource ${resource.uri}:\n${body}`
}

function describeBytes(base64: string, type: string, reader: Reader): string {
  const bytes = Buffer.from(base64, 'base64')
  if (/^text\/|[/+](json|xml)$/.test(type)) return maskSecrets(bytes.toString(), reader.secrets)
  const shown = reader.show?.(bytes)
  if (shown) return shown
  const file = join(reader.outputs, `${newId()}.${/^\w+\/(?:x-)?([a-z\d]{1,5})$/.exec(type)?.[1] ?? 'bin'}`)
  mkdirSync(reader.outputs, { recursive: true })
  writeFileSync(file, bytes)
  return `[${bytes.length} bytes of ${type || 'data'} are in ${file}${type.startsWith('image/') ? '; read it to see it' : ''}.]`
}
