import type { ContentBlock as AcpBlock } from '@agentclientprotocol/sdk'
import type { ContentBlock } from '@modelcontextprotocol/client'

/** The Agent Client Protocol shares MCP's blocks. */
export function textOf(block: ContentBlock | AcpBlock): string {
  if (block.type === 'text') return block.text
  if (block.type === 'resource_link') return block.uri
  if (block.type === 'resource') return 'text' in block.resource ? block.resource.text : block.resource.uri
  return `[${block.mimeType} content, which Pleach does not pass on]`
}
