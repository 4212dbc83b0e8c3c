import assert from 'node:assert/strict'
import { join } from 'node:path'
import { LLMock } from '@copilotkit/aimock'
import { _electron, type ElectronApplication, type Page } from 'playwright'
import { messageChannel } from '../../electron/app/channels.ts'
import { electronOrFallback } from '../../build/runtime.ts'
import { sandboxFlags } from '../../electron/system/electron-runtime.ts'
import { readAddress } from '../../electron/client/address.ts'
import { openHome } from '../../electron/system/home.ts'
import type { DesktopMessage } from '../../shared/desktop.ts'
import { connect } from '../support/connect.ts'
import { startDisplay } from '../support/display.ts'
import type { Setting } from './contender.ts'
import { homeWithHistories, type History } from './history.ts'
import type { Options } from './options.ts'
import { built, finished } from './pleach.ts'
import { settle } from './processes.ts'
import type { Row } from './report.ts'

interface OpenWindow extends AsyncDisposable {
  readonly app: ElectronApplication
  readonly page: Page
  readonly pid: number
  tell(message: DesktopMessage): Promise<void>
}

async function openWindow(env: Record<string, string>, { directory, lastPrompt }: History): Promise<OpenWindow> {
  const display = await startDisplay()
  const args = [join(built, 'app.js'), ...sandboxFlags, directory]
  const app = await _electron.launch({ executablePath: electronOrFallback(), args, env: { ...env, ...display.env } })
  const page = await app.firstWindow()
  await page.getByText(lastPrompt).first().waitFor({ timeout: 120_000 })
  return {
    app,
    page,
    pid: app.process().pid!,
    tell: (message) =>
      app.evaluate(
        ({ BrowserWindow }, [channel, sent]) => BrowserWindow.getAllWindows()[0]!.webContents.send(channel, sent),
        [messageChannel, message] as const,
      ),
    async [Symbol.asyncDispose]() {
      await app.close()
      display.close()
    },
  }
}

/** From asking for a session to the first frame that holds its last message. */
async function timeOpening({ page, tell }: OpenWindow, { sessionId, branchId, lastPrompt }: History): Promise<number> {
  const shown = page.waitForFunction((text) => document.body.innerText.includes(text) && Date.now(), lastPrompt)
  const start = Date.now()
  await tell({ type: 'open-session', sessionId, branchId })
  return Number(await (await shown).jsonValue()) - start
}

export async function* longSession(setting: Setting, { rounds, shrink }: Options): AsyncGenerator<Row> {
  const turns = 5000 / shrink
  const { env, histories } = await homeWithHistories(setting, [turns, 50, 2])
  const [long, short, other] = histories as [History, History, History]
  const samples = new Map<History, number[]>([
    [long, []],
    [short, []],
  ])
  // A window for each round, so that nothing is remembered from the round before.
  for (let round = 0; round < rounds; round++) {
    await using window = await openWindow(env, other)
    await window.tell({ type: 'command', command: 'show-chat' })
    for (const history of round % 2 ? [long, short] : [short, long]) {
      await settle(window.pid)
      samples.get(history)!.push(await timeOpening(window, history))
    }
  }
  const against = { name: '50 turns', samples: samples.get(short) }
  yield { work: `opening a session of ${turns} turns`, unit: 'ms', samples: samples.get(long)!, against, atMost: 2 }
}

export async function* streaming(setting: Setting, { shrink }: Options): AsyncGenerator<Row> {
  const nodes = 2000 / shrink
  // Fifty pieces a second from each agent, for a quarter of a minute.
  const reply = 'A line of the reply, with **bold** text and `code`.\n\n'.repeat(Math.ceil(60 / shrink))
  const model = new LLMock({ port: 0, latency: 20, chunkSize: 4 }).onMessage(/./, { content: reply })
  await model.start()
  const { env, histories } = await homeWithHistories(setting, [nodes], { subAgents: { parallel: 16 } })
  const [history] = histories as [History]
  await using window = await openWindow({ ...env, PLEACH_BASE_URL: `${model.url}/v1` }, history)
  await window.tell({ type: 'command', command: 'show-both' })
  await window.page.locator('.graph-commit').first().waitFor()
  await settle(window.pid)

  const mainDelay = await window.app.evaluateHandle(() => {
    const delay = process.getBuiltinModule('node:perf_hooks').monitorEventLoopDelay({ resolution: 5 })
    delay.enable()
    return delay
  })
  const pageTasks = await window.page.evaluateHandle(() => {
    const durations = [0]
    new PerformanceObserver((list) => durations.push(...list.getEntries().map(({ duration }) => duration))).observe({
      type: 'longtask',
    })
    return durations
  })
  const api = connect(readAddress(openHome(env))!)
  const spawn = (index: number) =>
    api.turns.spawn({ branchId: history.branchId, prompt: 'Talk.', label: `agent-${index}` })
  const results = await Promise.all(Array.from({ length: 16 }, (_, index) => finished(api, spawn(index))))
  for (const { text } of results) assert.equal(text.trim(), reply.trim())
  const main = await mainDelay.evaluate((delay) => delay.max / 1e6)
  const page = Math.max(...(await pageTasks.jsonValue()))
  await model.stop()

  yield {
    work: `16 agents starting and streaming, with a graph of ${nodes} nodes: the main process's longest stall`,
    unit: 'ms',
    samples: [main],
    atMost: 50,
  }
  yield {
    work: "the same: the page's longest task (0 if none reached 50 ms)",
    unit: 'ms',
    samples: [page],
    atMost: 100,
  }
}
