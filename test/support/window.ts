import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { readdir, rm } from 'node:fs/promises'
import { delimiter, join, resolve } from 'node:path'
import { execa } from 'execa'
import pRetry from 'p-retry'
import { _electron, type ElectronApplication, type Page } from 'playwright'
import { expect as playwrightExpect } from 'playwright/test'
import { test as base } from 'vitest'
import { electronFolder, electronOrFallback, flagsFor } from '../../build/runtime.ts'
import { readAddress } from '../../electron/client/address.ts'
import { openHome } from '../../electron/system/home.ts'
import { clearPage, closePanes } from './clear-page.ts'
import { connect } from './connect.ts'
import { startDisplay, type Display } from './display.ts'
import { startScriptedModel, type ScriptedModel } from './model.ts'
import { Scratch } from './scratch.ts'

/** Playwright's, whose assertions on locators wait. */
export const expect = playwrightExpect.configure({ timeout: 30_000 })

export const checkout = join(import.meta.dirname, '..', '..')
/** The folder of the built scripts under test. */
export const built = resolve(checkout, process.env.PLEACH_OUT ?? 'out', 'main')

/** The inspector holds a call's answer weakly, and can lose it if the call interrupts the loading of the host's code. */
function repeatLostCalls(app: ElectronApplication): void {
  const evaluate = app.evaluate.bind(app)
  app.evaluate = ((...args: Parameters<typeof evaluate>) =>
    pRetry(() => evaluate(...args), {
      retries: 5,
      minTimeout: 100,
      shouldRetry: ({ error }) => error.message.includes('promise was garbage collected'),
    })) as typeof evaluate
}

/** A scratch project, and the real app to open it in. */
export class TestDesktop extends Scratch {
  /** What starts the app and its command line; by default the checkout's build. */
  appCommand = [electronOrFallback(), join(built, 'app.js')]
  cliCommand = [process.execPath, join(built, 'pleach.js')]
  /** Uncaught errors of the page. Any that are left at the end fail the test. */
  readonly pageErrors: string[] = []
  #running: { app: ElectronApplication; page: Page } | null = null

  get app(): ElectronApplication {
    return this.#window.app
  }

  get page(): Page {
    return this.#window.page
  }

  get #window(): { app: ElectronApplication; page: Page } {
    if (!this.#running) throw new Error('The window is not open.')
    return this.#running
  }

  /** Starts the app, on a folder if one is given. An app that runs already is told the folder, as by a second start. */
  async open(directory?: string): Promise<Page> {
    if (this.#running) {
      await this.app.evaluate(({ app }, data) => app.emit('second-instance', {}, [], '', data), { directory })
      return this.page
    }
    const [executablePath = '', ...script] = this.appCommand
    const args = [...script, ...flagsFor(executablePath), ...(directory ? [directory] : [])]
    const app = await _electron.launch({ executablePath, args, cwd: this.root, env: this.env, colorScheme: null })
    repeatLostCalls(app)
    app.on('close', () => {
      if (this.#running?.app === app) this.#running = null
    })
    app.context().on('weberror', (failure) => this.pageErrors.push(failure.error().stack ?? failure.error().message))
    app.context().setDefaultTimeout(60_000)
    this.#running = { app, page: await app.firstWindow() }
    return this.page
  }

  /** Quits as a user would, and agrees to stop any running agent. */
  async quit(): Promise<void> {
    if (!this.#running) return
    const exited = once(this.app.process(), 'exit')
    await this.answerMessageBoxes('Stop and Quit')
    await this.app.close()
    await exited
  }

  /** Leaves the open window as at a first start, with no project, setting or dialog. */
  async putAway(): Promise<void> {
    // The app and its login shell go on using these.
    const left = (await readdir(this.env.HOME!)).filter((name) => !/^\.(profile|cache|config|local|pki)$/.test(name))
    const emptyHome = (): Promise<unknown> =>
      Promise.all(left.map((name) => rm(join(this.env.HOME!, name), { force: true, recursive: true, maxRetries: 5 })))
    const address = readAddress(openHome(this.env))
    if (!this.#running || !address) {
      // The last test ended the app, so its projects can only go with the data.
      if (address) await this.pleach('stop')
      for (const path of [this.home, join(this.root, 'bin')])
        await rm(path, { force: true, recursive: true, maxRetries: 5 })
      await emptyHome()
      return
    }
    const api = connect(address)
    await closePanes(this)
    const sessions = await api.sessions.list()
    for (const { id } of (await api.projects.list()).projects) await api.projects.close({ projectId: id })
    for (const { id } of await api.processes.list()) await api.processes.stop({ id })
    for (const { id } of sessions) await api.sessions.delete({ sessionId: id })
    await this.app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]!.setSize(1440, 900))
    await api.inbox.dismiss({ ids: (await api.inbox.list()).map(({ id }) => id) })
    for (const path of [openHome(this.env).settings, join(this.root, 'bin')])
      await rm(path, { force: true, recursive: true })
    await emptyHome()
    await this.page.emulateMedia({ colorScheme: null, reducedMotion: null })
    await clearPage(this.page)
    // Otherwise a test that kills the app could find an earlier test's layout at the next start.
    await this.app.evaluate(({ session }) => session.defaultSession.flushStorageData())
  }

  override async remove(): Promise<void> {
    try {
      await this.quit()
      if (readAddress(openHome(this.env))) await this.pleach('stop')
    } finally {
      await super.remove()
    }
  }

  throwPageErrors(): void {
    const errors = this.pageErrors.splice(0)
    if (errors.length > 0) throw new Error(`The page threw:\n${errors.join('\n')}`)
  }

  /** Saves the window, if it is open, as `.cache/screenshots/NAME.png`. */
  async photograph(name: string): Promise<void> {
    const path = join(checkout, '.cache', 'screenshots', `${name.replaceAll(/\W+/g, '-')}.png`)
    await this.#running?.page.screenshot({ path })
  }

  /** Native dialogs are beyond Playwright's reach, so the next ones get this folder. */
  async answerFolderDialogs(directory: string): Promise<void> {
    await this.app.evaluate(({ dialog }, path) => {
      dialog.showOpenDialog = async () => ({ canceled: false, filePaths: [path] })
    }, directory)
  }

  async answerSaveDialogs(file: string): Promise<void> {
    await this.app.evaluate(({ dialog }, filePath) => {
      dialog.showSaveDialog = async () => ({ canceled: false, filePath })
    }, file)
  }

  /** Presses this button in every message box from now on; `messageBoxes` lists what they said. */
  async answerMessageBoxes(button: string): Promise<void> {
    await this.app.evaluate(({ dialog }, label) => {
      const messages: string[] = []
      async function showMessageBox(...args: unknown[]): Promise<Electron.MessageBoxReturnValue> {
        const { message, buttons = [] } = args.at(-1) as Electron.MessageBoxOptions
        messages.push(message)
        return { response: Math.max(buttons.indexOf(label), 0), checkboxChecked: false }
      }
      Object.assign(dialog, { showMessageBox, messages })
    }, button)
  }

  messageBoxes(): Promise<string[]> {
    return this.app.evaluate(({ dialog }) => Reflect.get(dialog, 'messages'))
  }

  /** Clicks an item of the native menu. A window command's id is its name. */
  async clickMenu(id: string): Promise<void> {
    await this.app.evaluate(
      ({ Menu }, { itemId, click }) => {
        // A call whose answer was lost is repeated, although it has clicked.
        if (Reflect.get(Menu, 'lastClick') !== click) Menu.getApplicationMenu()!.getMenuItemById(itemId)!.click()
        Reflect.set(Menu, 'lastClick', click)
      },
      { itemId: id, click: randomUUID() },
    )
  }

  /** Runs the command line in the project, and answers with what `--json` prints. Rejects on a failure. */
  // oxlint-disable-next-line typescript/no-explicit-any -- each command prints a shape of its own
  async pleach(...args: string[]): Promise<any> {
    const [program = '', ...script] = this.cliCommand
    const options = { cwd: this.directory, env: this.env }
    const { stdout } = await execa(program, [...script, '--json', ...args], { ...options, extendEnv: false })
    return JSON.parse(stdout)
  }
}

interface Fixtures {
  model: ScriptedModel
  desktop: TestDesktop
}

const testOnDisplay = base.extend<{ display: Display }>({
  display: [
    async ({}, use) => {
      const display = await startDisplay()
      // In its empty home, `pleach DIR` would otherwise download Electron again.
      const ELECTRON_OVERRIDE_DIST_PATH = electronFolder()
      // No test may reach the developer's keychain.
      await use({
        ...display,
        env: { ...display.env, ELECTRON_OVERRIDE_DIST_PATH, DBUS_SESSION_BUS_ADDRESS: 'disabled:' },
      })
      display.close()
    },
    { scope: 'worker' },
  ],
})

async function useModel({}, use: (model: ScriptedModel) => Promise<void>): Promise<void> {
  const model = await startScriptedModel()
  await use(model)
  await model.close()
}

/** An app, a home and a model of the test's own. */
export const testInOwnWindow = testOnDisplay.extend<Fixtures>({
  model: useModel,
  desktop: async ({ display, model, task }, use) => {
    const desktop = new TestDesktop()
    Object.assign(desktop.env, model.env, display.env)
    try {
      await use(desktop)
      if (task.result?.errors?.length) await desktop.photograph(task.name)
    } finally {
      await desktop.remove()
    }
    desktop.throwPageErrors()
  },
})

/** A new project, in an app, a home and a model that a worker's tests share. `env` counts only at the app's start. */
export const test = testOnDisplay.extend<Fixtures & { sharedModel: ScriptedModel; sharedDesktop: TestDesktop }>({
  sharedModel: [useModel, { scope: 'worker' }],
  sharedDesktop: [
    async ({ display, sharedModel }, use) => {
      const desktop = new TestDesktop()
      // Frames are drawn in software here. A window of a test's own keeps its motion.
      desktop.appCommand.push('--force-prefers-reduced-motion')
      const PATH = join(desktop.root, 'bin') + delimiter + desktop.env.PATH
      Object.assign(desktop.env, sharedModel.env, display.env, { PATH })
      await desktop.write(join(desktop.root, 'home/.profile'), `PATH="${PATH}"\n`)
      await use(desktop)
      await desktop.remove()
    },
    { scope: 'worker' },
  ],
  model: async ({ sharedModel: model }, use) => {
    for (const heard of [model.requests, model.authorizations, model.rejected]) heard.length = 0
    await use(model)
  },
  desktop: async ({ sharedDesktop: desktop, task }, use) => {
    await desktop.putAway()
    desktop.nextProject()
    const env = { ...desktop.env }
    await use(desktop)
    if (task.result?.errors?.length) await desktop.photograph(task.name)
    Object.assign(desktop.env, env)
    desktop.throwPageErrors()
  },
})
