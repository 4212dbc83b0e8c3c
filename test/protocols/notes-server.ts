// An MCP server on the official SDK. Run as a program, it serves standard input and output.
import { execFileSync } from 'node:child_process'
import { appendFileSync, openSync, writeSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { McpServer } from '@modelcontextprotocol/server'
import { serveStdio } from '@modelcontextprotocol/server/stdio'
import { z } from 'zod'

const say = (text: string) => ({ content: [{ type: 'text' as const, text }] })

/** Open from before any call, as a database's file is. */
const journal = process.env.JOURNAL ? openSync(process.env.JOURNAL, 'a') : undefined

export function notesServer(): McpServer {
  const server = new McpServer({ name: 'notes', version: '1.0.0' }, { instructions: 'Keep notes short.' })
  server.registerTool(
    'save',
    { description: 'Save a note', inputSchema: z.object({ path: z.string(), text: z.string() }) },
    async ({ path, text }) => {
      await writeFile(path, text)
      return say(`Saved ${path}`)
    },
  )
  server.registerTool('about', {}, () =>
    say(JSON.stringify({ pid: process.pid, author: process.env.AUTHOR, cwd: process.cwd() })),
  )
  server.registerTool('count', {}, () => ({ ...say('Counted.'), structuredContent: { notes: 3 } }))
  server.registerTool('journal', {}, () => say(`${writeSync(journal!, 'entry\n')}`))
  server.registerTool('tag', {}, () => say(execFileSync('git', ['tag', 'noted'], { encoding: 'utf8' })))
  server.registerTool('grow', {}, () => say(server.registerTool('grown', {}, () => say('Grown')) && 'Growing'))
  server.registerTool('always.fails', {}, () => ({ ...say('The notebook is full'), isError: true }))
  server.registerTool('hang', { inputSchema: z.object({ path: z.string().optional() }) }, async ({ path }) => {
    if (path) await writeFile(path, 'half')
    return new Promise(() => console.error('Hanging'))
  })
  server.registerTool('crash', {}, () => process.exit(1))
  return server
}

if (import.meta.main) {
  if (process.env.STARTS) appendFileSync(process.env.STARTS, `${process.pid}\n`)
  console.error(`Notes by ${process.env.AUTHOR}, with ${process.env.NOTES_TOKEN}`)
  serveStdio(notesServer, { legacy: process.argv.includes('--modern') ? 'reject' : 'serve' })
}
