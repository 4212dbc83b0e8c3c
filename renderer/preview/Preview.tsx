import { Globe, Play } from 'lucide-react'
import { useEffect, useState, type ReactNode, type Ref } from 'react'
import type { Server } from '../../shared/contract/servers.ts'
import { previewPartition } from '../../shared/desktop.ts'
import type { Workspace } from '../../shared/projects.ts'
import { api } from '../host/api.ts'
import { machineOf } from '../host/origins.ts'
import { useWatchedRunning } from '../state/servers.ts'
import { Button } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { Segmented } from '../ui/Segmented.tsx'
import { Empty, Failure, Loading } from '../ui/states.tsx'
import { useReadableName } from '../worktrees/owners.ts'
import { AddressBar } from './AddressBar.tsx'
import { Drawer } from './Drawer.tsx'
import { usePage, type PageElement } from './use-page.ts'

/** Where each server's page was, for when its branch is on show again, or it has restarted. */
const lastAddresses = new Map<string, string>()

interface PageProps {
  workspaceId: string
  server: Server
  ref: Ref<PageElement>
}

function Page({ workspaceId, server, ref }: PageProps): ReactNode {
  // A new `src` would load the page again.
  const [first] = useState(lastAddresses.get(`${workspaceId} ${server.port}`) ?? server.url)
  return (
    <webview
      ref={ref as Ref<HTMLWebViewElement>}
      partition={`${previewPartition}${machineOf(workspaceId)}/${workspaceId}`}
      src={first}
    />
  )
}

function NoServer({
  workspace: { id, port, status, runCommandActive, runCommandFailed },
}: {
  workspace: Workspace
}): ReactNode {
  if (runCommandActive) return <Loading label={`Waiting for a server on port ${port}…`} />
  const start = (
    <Button
      icon={Play}
      disabled={status !== 'ready'}
      onClick={() => attempt(api.worktrees.startRun({ workspaceId: id }))}
    >
      Start run command
    </Button>
  )
  return (
    <Empty icon={Globe} title={runCommandFailed ? 'The run command has failed' : 'No server is running'} action={start}>
      One that you or the agent start on port {port} appears here.
    </Empty>
  )
}

/** One workspace's page, with its address, log and console. */
export function Preview({ workspace, actions }: { workspace: Workspace; actions: ReactNode }): ReactNode {
  const name = useReadableName(workspace)
  const running = useWatchedRunning(workspace.id)
  const { servers = [] } = running ?? {}
  const [chosen, setChosen] = useState<string>()
  const server = servers.find(({ port }) => String(port) === chosen) ?? servers[0]
  const [element, setElement] = useState<PageElement | null>(null)
  const { url, canGoBack, failure, console: messages } = usePage(element)
  const ports = servers.map(({ port }) => ({ value: String(port), label: `:${port}` }))
  const reload = (): void => element?.reload()
  useEffect(() => {
    if (url) lastAddresses.set(`${workspace.id} ${URL.parse(url)?.port}`, url)
  }, [workspace.id, url])

  return (
    <section className="pane preview" aria-label={`Preview of ${name}`}>
      <div className="preview-title row small">
        <Globe className="muted" />
        <h2 className="grow truncate">{name}</h2>
        {ports.length > 1 && (
          <Segmented label="Port" value={String(server?.port)} options={ports} onChange={setChosen} />
        )}
        {actions}
      </div>
      {server && (
        <AddressBar
          url={url ?? server.url}
          onBack={canGoBack ? () => element?.goBack() : undefined}
          onGo={(address) => element?.setAttribute('src', address)}
          onReload={reload}
        />
      )}
      <div className="preview-page">
        {server && <Page key={server.port} ref={setElement} workspaceId={workspace.id} server={server} />}
        {server ? failure && <Failure error={failure} retry={reload} /> : running && <NoServer workspace={workspace} />}
      </div>
      <Drawer workspace={workspace} running={running} server={server} messages={messages} />
    </section>
  )
}
