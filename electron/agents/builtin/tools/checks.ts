import { z } from 'zod'
import type { CheckRequest } from '../../turn.ts'
import { approveNaming } from './secret-guard.ts'
import { defineTool, optional, type SharedCall, type SharedTool } from './tool.ts'

const CheckInput = z.strictObject({
  command: optional(z.string(), "A shell line, in place of the project's check"),
  again: optional(z.boolean(), 'Run it although these files have a stored result'),
})

function checking(name: CheckRequest['kind'], description: string): SharedTool {
  return defineTool({
    name,
    description,
    input: CheckInput,
    parallel: true,
    title: ({ command }) => command?.trim() || "The project's check",
    async run({ command: given, again = false }, call: SharedCall) {
      const { host, callId } = call
      // Models that must fill in every argument send an empty one.
      const command = given?.trim() || null
      const { line, isConfined } = await host.checkTerms(command)
      if (command) await approveNaming(call, command)
      // The user has trusted the project's own check, which starts by itself wherever it can be confined.
      if (command || !isConfined)
        await call.approve('shell', line, { sandboxed: isConfined && (await host.sandboxReady()) })
      return host.runCheck({ callId, kind: name, line, isProjects: !command, again })
    },
  })
}

export const check = checking(
  'check',
  "Run the project's check on a clean copy of the present files. The user sees the result, and it is stored for these files.",
)

export const bisect = checking(
  'bisect',
  'Find the turn or hand edit since which a check fails, and get its diff. It tries earlier files in a copy, and leaves yours alone.',
)
