import type { ReactNode } from 'react'
import { windowCommands } from '../../shared/desktop.ts'
import { graphShortcuts } from '../graph/shortcuts.ts'
import { commandNames, keyLabel, shortcutOf } from '../ui/accelerators.ts'
import { closeDialog } from '../dialogs/current.ts'
import { reviewShortcuts } from '../review/shortcuts.ts'
import { Dialog } from '../ui/Dialog.tsx'
import './shortcuts.css'

const shortcuts = [
  ...commandNames
    .map((name) => [windowCommands[name].title.replace('…', ''), shortcutOf(name)])
    .filter(([, keys]) => keys),
  ['Send, or Steer the Turn', 'Enter'],
  ['Queue for After the Turn', keyLabel('Alt+Enter')],
  ['New Line', keyLabel('Shift+Enter')],
  ['Stop the Turn', 'Esc'],
  ['Mention a File', '@'],
  ['Run a Command', '!'],
  ['Go to the Toasts', keyLabel('Alt+T')],
]

const sections = { 'In the window': shortcuts, 'In a diff': reviewShortcuts, 'In the graph': graphShortcuts }

export function ShortcutsDialog(): ReactNode {
  return (
    <Dialog title="Keyboard shortcuts" size="medium" onClose={closeDialog}>
      <div className="shortcuts stack" tabIndex={0}>
        {Object.entries(sections).map(([heading, rows]) => (
          <section key={heading}>
            <h3 className="muted small">{heading}</h3>
            <dl>
              {rows.map(([title, keys]) => (
                <div key={title} className="row">
                  <dt className="grow">{title}</dt>
                  <dd>
                    <kbd>{keys}</kbd>
                  </dd>
                </div>
              ))}
            </dl>
          </section>
        ))}
      </div>
    </Dialog>
  )
}
