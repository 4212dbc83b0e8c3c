import { toast } from 'sonner'
import { create } from 'zustand'
import type { DesktopMessage } from '../../shared/desktop.ts'
import { useShownMachine } from '../host/origins.ts'
import { useLayout } from '../state/layout.ts'
import { currentWorkspaceId, useSession } from '../state/session.ts'
import { attempt } from '../ui/errors.ts'

/** The workspace whose page is beside that of the branch on show. */
export const useCompared = create<string | null>(() => null)

useSession.subscribe(({ session }, before) => {
  if (session?.projectId !== before.session?.projectId) useCompared.setState(null, true)
})

/** A page needs the room that the details take. */
export function togglePreview(): void {
  useLayout.setState(({ preview, details }) => ({ preview: !preview, details: preview && details }))
}

export function showPreview(workspaceId: string): void {
  if (workspaceId !== currentWorkspaceId(useSession.getState())) useCompared.setState(workspaceId, true)
  if (!useLayout.getState().preview) togglePreview()
}

/** A page opens nothing by itself. It gets one toast, however often it tries. */
export function offerBrowser({ wanted, url }: Extract<DesktopMessage, { type: 'preview-refused' }>): void {
  const machineId = useShownMachine.getState()
  toast(wanted === 'window' ? 'The page wants to open a window' : 'The preview saves no downloads', {
    id: 'preview-refused',
    description: url.slice(0, 200),
    action: { label: 'Open in browser', onClick: () => attempt(window.desktop.openLink(url, machineId)) },
  })
}
