import { attempt } from '../ui/errors.ts'
import { commandNames, isPressed } from '../ui/accelerators.ts'
import { runCommand } from '../actions/commands.ts'

/** A shell has its own use for Ctrl with one letter. */
function belongsToTerminal({ target, ctrlKey, shiftKey }: KeyboardEvent): boolean {
  return ctrlKey && !shiftKey && target instanceof Element && target.closest('.xterm') !== null
}

export function listenForShortcuts(): void {
  function onKeyDown(event: KeyboardEvent): void {
    const name = commandNames.find((command) => isPressed(command, event))
    if (!name || (belongsToTerminal(event) && name !== 'toggle-terminal')) return
    // This also keeps the native menu from running the command a second time.
    event.preventDefault()
    event.stopPropagation()
    if (!event.repeat) attempt(runCommand(name))
  }
  window.addEventListener('keydown', onKeyDown, { capture: true })
}
