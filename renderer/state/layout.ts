import { create } from 'zustand'
import { persist } from 'zustand/middleware'

export type DetailsTab = 'commit' | 'changes' | 'context' | 'history'

interface Layout {
  view: 'chat' | 'graph' | 'both'
  sidebar: boolean
  details: boolean
  terminal: boolean
  preview: boolean
  tab: DetailsTab
}

export const useLayout = create<Layout>()(
  persist(
    (): Layout => ({ view: 'chat', sidebar: true, details: false, terminal: false, preview: false, tab: 'changes' }),
    {
      name: 'layout',
    },
  ),
)

/** In a narrower window, the chat has room for only one pane beside it. */
const threePanesWidth = 1200

function makeRoom(): void {
  const { preview, details } = useLayout.getState()
  if (preview && details && innerWidth < threePanesWidth) useLayout.setState({ preview: false })
}
useLayout.subscribe(makeRoom)
window.addEventListener('resize', makeRoom)

/** Opens the right pane on one of its tabs. */
export function showDetails(tab: DetailsTab): void {
  useLayout.setState({ details: true, tab })
}

export function showChat(): void {
  if (useLayout.getState().view === 'graph') useLayout.setState({ view: 'chat' })
}

/** True from when the user asks for a shell until it has the focus. One that merely follows the session takes none. */
export const useShellWanted = create<boolean>(() => false)

export function togglePane(pane: 'sidebar' | 'details' | 'terminal'): void {
  if (pane === 'terminal') useShellWanted.setState(!useLayout.getState().terminal, true)
  useLayout.setState((layout) => ({ [pane]: !layout[pane] }))
}
