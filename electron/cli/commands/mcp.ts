import { createInterface } from 'node:readline'
import type { Command } from 'commander'
import type { McpServerInfo } from '../../../shared/contract/mcp.ts'
import { messageOf, PleachError } from '../../../shared/errors.ts'
import { mcpStates, mcpSummary } from '../../../shared/mcp.ts'
import { lines, messageLines, table } from '../format.ts'
import { exitStatus, type Invocation } from '../invocation.ts'

export function addMcpCommands(program: Command, cli: Invocation): void {
  const mcp = program.command('mcp').description("list, restart, sign in to and add the workspace's MCP servers")
  const where = async (): Promise<{ workspaceId: string; env: Record<string, string> }> => ({
    workspaceId: (await cli.open()).workspace.id,
    env: cli.env,
  })
  const ofServer = (verb: string, description: string): Command =>
    mcp.command(verb).description(description).argument('<NAME>', 'the server')
  const show = (server: McpServerInfo): void => {
    if (server.state !== 'ready') cli.status = exitStatus.failed
    cli.answer(server, inFull(server))
  }

  mcp
    .command('list', { isDefault: true })
    .description('list them with their states, or one with its tools and prompts; none is started')
    .argument('[NAME]', 'the server')
    .action(async (name: string | undefined) => {
      const { servers, problems } = await cli.api.mcp.list(await where())
      const named = servers.filter((server) => server.name === name)
      if (name !== undefined && named.length === 0)
        throw new PleachError('NotFoundError', `There is no MCP server "${name}". "pleach mcp" lists them.`)
      if (name !== undefined) return cli.answer({ servers: named, problems }, named.map(inFull).join('\n\n'))
      const rows = servers.map((it) => [
        it.name,
        mcpStates[it.state],
        it.file,
        it.state === 'ready' ? mcpSummary(it) : it.note.split('\n')[0]!,
      ])
      const text = [table(rows) || 'There are no MCP servers.', lines(problems.flatMap(messageLines))]
      cli.answer({ servers, problems }, text.join('\n').trimEnd())
    })
  ofServer('restart', 'start a server anew, and show what it offers').action(async (name: string) =>
    show(await cli.api.mcp.restart({ ...(await where()), name })),
  )
  ofServer('log', 'print the end of its log').action(async (name: string) => {
    const log = await cli.api.mcp.log({ ...(await where()), name })
    cli.answer({ log }, log.trimEnd() || `${name} has not been started.`)
  })
  ofServer('login', 'sign in to a remote server, in a browser').action(async (name: string) =>
    show(await signIn(cli, { ...(await where()), name })),
  )
  ofServer('logout', 'forget its tokens').action(async (name: string) => {
    await cli.api.mcp.signOut({ ...(await where()), name })
    cli.answer({ name }, `Signed out of ${name}.`)
  })

  ofServer('add', 'add a server to your settings, for every project')
    .usage('[options] NAME URL | [options] NAME -- COMMAND...')
    .argument('<TARGET...>', 'its address, or after -- its command')
    .option('-e, --env <NAME=VALUE>', 'a variable for a command; may be repeated', collect)
    .option('-H, --header <NAME:VALUE>', 'a header for an address; may be repeated', collect)
    .action(
      async (name: string, [first = '', ...args]: string[], { env, header }: { env?: string[]; header?: string[] }) => {
        const isRemote = cli.afterDashes === null && /^https?:\/\//i.test(first)
        if (isRemote ? env || args.length > 0 : header)
          mcp.error('An address takes only --header, and a command only --env and its arguments.')
        const pairs = (given: string[], sign: string): Record<string, string> =>
          Object.fromEntries(
            given.map((pair) => {
              const at = pair.indexOf(sign)
              return at > 0
                ? [pair.slice(0, at), pair.slice(at + 1).trim()]
                : mcp.error(`Write each as NAME${sign}VALUE.`)
            }),
          )
        const server = isRemote
          ? { type: 'http', url: first, ...(header && { headers: pairs(header, ':') }) }
          : { command: first, args, ...(env && { env: pairs(env, '=') }) }
        await cli.api.mcp.add({ name, server })
        cli.answer({ name }, `Added ${name}. Try it with "pleach mcp restart ${name}".`)
      },
    )
  ofServer('remove', 'take a server out of your settings').action(async (name: string) => {
    await cli.api.mcp.remove({ name })
    cli.answer({ name }, `Removed ${name}.`)
  })
  for (const [verb, state] of [
    ['enable', 'on'],
    ['disable', 'off'],
  ] as const) {
    ofServer(verb, `turn a server ${state} in Pleach, whichever file names it`).action(async (name: string) => {
      const named = (await cli.api.mcp.list(await where())).servers.filter((server) => server.name === name)
      if (named.length === 0)
        throw new PleachError('NotFoundError', `There is no MCP server "${name}". "pleach mcp" lists them.`)
      if (state === 'on' && named.every((server) => server.state === 'off' && !server.canSwitch))
        throw new PleachError('RefusedError', `Cannot turn ${name} on. ${named[0]?.note}`)
      await cli.api.mcp.setEnabled({ name, enabled: state === 'on' })
      cli.answer({ name }, `${name} is ${state}.`)
    })
  }
}

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value]

async function signIn(
  cli: Invocation,
  server: Parameters<Invocation['api']['mcp']['signIn']>[0],
): Promise<McpServerInfo> {
  const { url } = await cli.api.mcp.signIn(server)
  cli.note(
    `Open this in a browser:\n\n${url}\n\nIf the browser is on another machine, paste the address that it ends at.`,
  )
  const reader = createInterface({ input: process.stdin })
  const delivered = Promise.withResolvers<McpServerInfo>()
  reader.on('line', (redirect) => {
    if (redirect.trim())
      cli.api.mcp.finishSignIn({ ...server, redirect }).then(delivered.resolve, (error) => cli.warn(messageOf(error)))
  })
  return Promise.race([cli.api.mcp.finishSignIn(server), delivered.promise]).finally(() => reader.close())
}

function inFull(server: McpServerInfo): string {
  const { name, state, file, target, note, tools, prompts } = server
  const brief = (text: string): string => text.trim().split('\n', 1).join().slice(0, 100)
  const offers = [
    ...tools.map((tool) => [`  ${tool.name}`, brief(tool.description)]),
    ...prompts.map((prompt) => [`  /${prompt.name} ${prompt.hint}`, brief(prompt.description)]),
  ]
  const heading = `${name}: ${mcpStates[state]}${state === 'ready' ? `, with ${mcpSummary(server)}` : ''}`
  return [lines(heading, `From ${file}: ${target}`, messageLines(note)), table(offers)].join('\n').trimEnd()
}
