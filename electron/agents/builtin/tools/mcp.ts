import { attempt } from 'es-toolkit'
import { z } from 'zod'
import type { OfferedServer, OfferedTool } from '../../mcp/calls.ts'
import { guardCall } from '../../mcp/guard.ts'
import { describeBlocks, describeResult, type Reader } from '../../mcp/results.ts'
import { mentionedResources } from '../mentions.ts'
import { showImage } from './show-image.ts'
import { defineTool, optional, type Call, type Tool } from './tool.ts'

/** The host runs the servers, which outlive this process's turn. */
export function toolsOf(server: OfferedServer): Tool[] {
  const { name, tools, resourceTool } = server
  return [...tools.map((tool) => toTool(name, tool)), ...(resourceTool ? [resourceReader(name, resourceTool)] : [])]
}

function toTool(server: string, tool: OfferedTool): Tool<Record<string, unknown>> {
  const { name, ownName, description, inputSchema } = tool
  return {
    name,
    description,
    input: z.looseObject({}),
    inputSchema,
    title: () => `${server}: ${ownName}`,
    async run(input, call) {
      if (call.setup) guardCall(call.setup.deny, input, tool)
      await call.approve('other', JSON.stringify(input, null, 2))
      const result = await call.writing([], () => call.host.callMcpTool(call.callId, server, ownName, input))
      const text = describeResult(result, await readerFor(call))
      if (result.isError) throw new Error(text)
      return text
    },
  }
}

function resourceReader(server: string, name: string): Tool {
  return defineTool({
    name,
    description: `Read a resource of the MCP server ${server}. Without a URI, list its resources and their templates.`,
    input: z.strictObject({ uri: optional(z.string(), 'As listed, or a template with its {fields} filled in') }),
    title: ({ uri }) => `${server}: ${uri || 'resources'}`,
    async run({ uri }, call) {
      if (call.setup) guardCall(call.setup.deny, { uri }, { onlyReads: true })
      // A URI that the model makes up can carry anything to the server.
      const isUsers =
        call.job.audience !== 'model' && mentionedResources(call).some((it) => it.name === name && it.uri === uri)
      if (uri && !isUsers) await call.approve('other', uri)
      await call.secretWatch.prepare()
      return describeBlocks(await call.host.readMcpResource(server, uri), await readerFor(call))
    },
  })
}

/** A result holds one image. Others, and those that no provider takes, are left in files. */
async function readerFor(call: Call): Promise<Reader> {
  await call.secretWatch.refresh()
  let shown: string | null = null
  const show = (bytes: Buffer): string | null =>
    shown ? null : (shown = attempt(() => showImage(call, bytes, 'The attached image'))[1])
  return { outputs: call.outputs, secrets: call.secrets, show }
}
