import { keyLabel } from '../ui/accelerators.ts'

export const reviewShortcuts: readonly (readonly [title: string, keys: string])[] = [
  ['Previous or Next File or Line', '↑ ↓'],
  ['To the Files, or the Lines', '← →'],
  ['Next Change', 'N'],
  ['Previous Change', 'P'],
  ['Show or Fold Unchanged Lines', 'E'],
  ['Comment on the Line', 'Enter'],
  ['Finish the Comment', keyLabel('CmdOrCtrl+Enter')],
  ['Go to the Turn That Wrote It', 'T'],
]
