import type { ReactNode } from 'react'
import { Panel, Separator } from 'react-resizable-panels'
import { Toaster } from 'sonner'
import { OperationDialogs } from './OperationDialogs.tsx'
import { Welcome } from '../projects/Welcome.tsx'
import { useSession } from '../state/session.ts'
import { ConfirmDialog } from '../ui/confirm.tsx'
import { ErrorBoundary } from '../ui/ErrorBoundary.tsx'
import { Failure, Loading } from '../ui/states.tsx'
import { useTheme } from '../ui/theme.ts'
import { OpenDialog } from './OpenDialog.tsx'
import './layout.css'
import { Panes } from './Panes.tsx'
import { SessionView } from './SessionView.tsx'
import { Sidebar } from './Sidebar.tsx'
import { useConnection } from './start.ts'
import './toasts.css'
import { useLayout } from '../state/layout.ts'

export function App(): ReactNode {
  const { ready, problem } = useConnection()
  const theme = useTheme()
  if (problem) return <Failure error={problem} retry={() => location.reload()} />
  return (
    <ErrorBoundary>
      {ready ? <Shell /> : <Loading />}
      <OpenDialog />
      <OperationDialogs />
      <ConfirmDialog />
      {/* Toasts that lose the focus hand it back to where it was, which would close the menu that took it. */}
      <div onMouseDown={(event) => event.preventDefault()}>
        <Toaster theme={theme} position="bottom-left" closeButton />
      </div>
    </ErrorBoundary>
  )
}

function Shell(): ReactNode {
  const sidebar = useLayout((layout) => layout.sidebar)
  const inSession = useSession(({ session }) => session !== null)
  return (
    <Panes id="shell" panelIds={sidebar ? ['sidebar', 'main'] : ['main']}>
      {sidebar && (
        <>
          <Panel id="sidebar" defaultSize={244} minSize={200} maxSize={420} groupResizeBehavior="preserve-pixel-size">
            <Sidebar />
          </Panel>
          <Separator className="separator" aria-label="Resize the sidebar" />
        </>
      )}
      <Panel id="main" minSize={600}>
        <main className="pane">{inSession ? <SessionView /> : <Welcome />}</main>
      </Panel>
    </Panes>
  )
}
