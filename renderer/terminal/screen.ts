import { FitAddon } from '@xterm/addon-fit'
import { Terminal } from '@xterm/xterm'
import { api, openLink } from '../host/api.ts'
import { suspectOutsideChanges } from '../host/outside-changes.ts'
import { useShellWanted } from '../state/layout.ts'
import { attempt } from '../ui/errors.ts'
import { useTheme } from '../ui/theme.ts'
import { coloursAt } from './colours.ts'

const promptPauseMs = 500

/** False leaves a key to the window. Ctrl+J closes the pane, which is the way out for the keyboard. */
function isForShell(terminal: Terminal, event: KeyboardEvent): boolean {
  if (event.ctrlKey && event.shiftKey && event.code === 'KeyC') {
    if (event.type === 'keydown') attempt(navigator.clipboard.writeText(terminal.getSelection()))
    return false
  }
  return !(event.metaKey || (event.ctrlKey && (event.shiftKey || event.code === 'KeyJ')))
}

/** Shows a workspace's shell in `element` until the shell exits. Aborting takes the screen down; the shell lives on. */
export async function showShell(element: HTMLElement, workspaceId: string, signal: AbortSignal): Promise<void> {
  const terminal = new Terminal({
    fontFamily: getComputedStyle(element).getPropertyValue('--font-mono'),
    fontSize: 12,
    lineHeight: 1.25,
    scrollback: 5000,
    minimumContrastRatio: 4.5,
    theme: coloursAt(element),
    linkHandler: { activate: (_click, url) => attempt(openLink(url)) },
  })
  const fit = new FitAddon()
  terminal.loadAddon(fit)
  terminal.open(element)
  terminal.attachCustomKeyEventHandler((event) => isForShell(terminal, event))
  fit.fit()

  const observer = new ResizeObserver(() => fit.fit())
  const stopTheming = useTheme.subscribe(() => (terminal.options.theme = coloursAt(element)))
  signal.addEventListener('abort', () => {
    observer.disconnect()
    stopTheming()
    terminal.dispose()
  })

  const output = await api.terminals.attach({ workspaceId, columns: terminal.cols, rows: terminal.rows }, { signal })
  const listeners = [
    terminal.onData((text) => attempt(api.terminals.write({ workspaceId, text }))),
    terminal.onResize(({ cols, rows }) => attempt(api.terminals.resize({ workspaceId, columns: cols, rows }))),
  ]
  observer.observe(element)
  if (useShellWanted.getState()) terminal.focus()
  useShellWanted.setState(false, true)
  let pause: number | undefined
  try {
    for await (const text of output) {
      terminal.write(text)
      // Output that rests in the middle of a line is a prompt, so a command has ended. A server's log is not.
      clearTimeout(pause)
      if (!text.endsWith('\n')) pause = window.setTimeout(suspectOutsideChanges, promptPauseMs)
    }
  } finally {
    for (const listener of listeners) listener.dispose()
  }
}
