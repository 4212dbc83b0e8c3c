import { keyLabel } from '../ui/accelerators.ts'

export const graphShortcuts: readonly (readonly [title: string, keys: string])[] = [
  ['Move Between Cards', '← ↑ ↓ →'],
  ['Open the Commit or Branch', 'Enter'],
  ['To the Start', 'Home'],
  ['To the Branch’s End', 'End'],
  ['Select the Branch', 'Space'],
  ['Merge the Branch', 'M'],
  ['Open the Menu', keyLabel('Shift+F10')],
]
