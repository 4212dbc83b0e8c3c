import { windowCommands, type WindowCommand } from '../../shared/desktop.ts'

const isMac = window.desktop.platform === 'darwin'

export const commandNames = Object.keys(windowCommands).filter((name): name is WindowCommand => name in windowCommands)

export function isPressed(name: WindowCommand, event: KeyboardEvent): boolean {
  const keys = windowCommands[name].accelerator?.split('+')
  return (
    keys?.at(-1) === event.key.toUpperCase() &&
    event.metaKey === isMac &&
    event.ctrlKey !== isMac &&
    event.shiftKey === keys.includes('Shift') &&
    event.altKey === keys.includes('Alt')
  )
}

/** An Electron accelerator as this platform writes it. */
export function keyLabel(accelerator: string): string {
  if (!isMac) return accelerator.replace('CmdOrCtrl', 'Ctrl')
  return accelerator.replace('CmdOrCtrl+', '⌘').replace('Alt+', '⌥').replace('Shift+', '⇧')
}

export function shortcutOf(name: WindowCommand): string {
  return keyLabel(windowCommands[name].accelerator ?? '')
}
