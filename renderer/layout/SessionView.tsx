import { compact } from 'es-toolkit'
import { lazy, memo, useState, type ReactNode } from 'react'
import { Panel, Separator } from 'react-resizable-panels'
import { Chat } from '../chat/Chat.tsx'
import { useSeenOnShow } from '../state/inbox.ts'
import { currentBranch, currentWorkspaceId, useSession } from '../state/session.ts'
import { ErrorBoundary } from '../ui/ErrorBoundary.tsx'
import { Banners } from './Banners.tsx'
import { Details } from './Details.tsx'
import { Panes } from './Panes.tsx'
import { SessionHeader } from './SessionHeader.tsx'
import { useLayout } from '../state/layout.ts'

const GraphPane = lazy(async () => ({ default: (await import('../graph/GraphPane.tsx')).GraphPane }))
const PreviewPane = lazy(async () => ({ default: (await import('../preview/PreviewPane.tsx')).PreviewPane }))
const TerminalPane = lazy(async () => ({ default: (await import('../terminal/TerminalPane.tsx')).TerminalPane }))

/** In a narrower centre, the graph goes below the chat. */
const sideBySideWidth = 640

export function SessionView(): ReactNode {
  const session = useSession((state) => state.session)
  const workspaceId = useSession(currentWorkspaceId)
  const { details, terminal, preview } = useLayout()
  const [narrow, setNarrow] = useState(false)
  useSeenOnShow(session?.id)
  if (!session || !workspaceId) return null
  return (
    <>
      <SessionHeader session={session} workspaceId={workspaceId} />
      <Banners projectId={session.projectId} workspaceId={workspaceId} />
      <Panes id="session" panelIds={compact(['centre', preview && 'preview', details && 'details'])}>
        <Panel id="centre" minSize={340} onResize={({ inPixels }) => setNarrow(inPixels < sideBySideWidth)}>
          <Panes id="centre" orientation="vertical" panelIds={terminal ? ['work', 'terminal'] : ['work']}>
            <Panel id="work" minSize={240}>
              <ChatAndGraph stacked={narrow} />
            </Panel>
            {terminal && (
              <>
                <Separator className="separator" aria-label="Resize the terminal" />
                <Panel id="terminal" className="pane" defaultSize="32%" minSize={100}>
                  <ErrorBoundary>
                    <TerminalPane key={workspaceId} workspaceId={workspaceId} />
                  </ErrorBoundary>
                </Panel>
              </>
            )}
          </Panes>
        </Panel>
        {preview && (
          <>
            <Separator className="separator" aria-label="Resize the preview" />
            <Panel id="preview" className="pane" defaultSize={details ? '32%' : '58%'} minSize={200}>
              <ErrorBoundary>
                <PreviewPane workspaceId={workspaceId} />
              </ErrorBoundary>
            </Panel>
          </>
        )}
        {details && (
          <>
            <Separator className="separator" aria-label="Resize the details" />
            <Panel id="details" defaultSize="38%" minSize={280}>
              <Details />
            </Panel>
          </>
        )}
      </Panes>
    </>
  )
}

const ChatAndGraph = memo(function ChatAndGraph({ stacked }: { stacked: boolean }): ReactNode {
  const view = useLayout((layout) => layout.view)
  const branch = useSession(currentBranch)
  return (
    <Panes
      id="work"
      orientation={stacked ? 'vertical' : 'horizontal'}
      panelIds={view === 'both' ? ['chat', 'graph'] : [view]}
    >
      {view !== 'graph' && (
        <Panel id="chat" className="pane" minSize={stacked ? 120 : 340}>
          <ErrorBoundary key={branch?.id}>{branch && <Chat branch={branch} />}</ErrorBoundary>
        </Panel>
      )}
      {view === 'both' && <Separator className="separator" aria-label="Resize the graph" />}
      {view !== 'chat' && (
        <Panel id="graph" className="pane" minSize={stacked ? 100 : 240}>
          <ErrorBoundary>
            <GraphPane />
          </ErrorBoundary>
        </Panel>
      )}
    </Panes>
  )
})
