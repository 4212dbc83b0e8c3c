import { MousePointerClick } from 'lucide-react'
import { Tabs } from 'radix-ui'
import { lazy, type ReactNode } from 'react'
import { useSession } from '../state/session.ts'
import { ErrorBoundary } from '../ui/ErrorBoundary.tsx'
import { Empty } from '../ui/states.tsx'
import { showDetails, useLayout, type DetailsTab } from '../state/layout.ts'

const CommitDetails = lazy(async () => ({ default: (await import('../graph/CommitDetails.tsx')).CommitDetails }))
const ChangesPanel = lazy(async () => ({ default: (await import('../review/ChangesPanel.tsx')).ChangesPanel }))
const ContextPanel = lazy(async () => ({ default: (await import('../review/ContextPanel.tsx')).ContextPanel }))
const HistoryPanel = lazy(async () => ({ default: (await import('../history/HistoryPanel.tsx')).HistoryPanel }))

function SelectedCommit(): ReactNode {
  const commitId = useSession((state) => state.selectedCommitId)
  if (commitId) return <CommitDetails commitId={commitId} />
  return (
    <Empty icon={MousePointerClick} title="No commit selected">
      Click a node in the graph to see its messages and files.
    </Empty>
  )
}

const tabs: { tab: DetailsTab; label: string; content: ReactNode }[] = [
  { tab: 'changes', label: 'Changes', content: <ChangesPanel /> },
  { tab: 'commit', label: 'Commit', content: <SelectedCommit /> },
  { tab: 'context', label: 'Context', content: <ContextPanel /> },
  { tab: 'history', label: 'History', content: <HistoryPanel /> },
]

export function Details(): ReactNode {
  const current = useLayout((layout) => layout.tab)
  return (
    <Tabs.Root className="pane" role="region" aria-label="Details" value={current}>
      <Tabs.List className="tabs" aria-label="Details">
        {tabs.map(({ tab, label }) => (
          <Tabs.Trigger key={tab} value={tab} onFocus={() => showDetails(tab)} onClick={() => showDetails(tab)}>
            {label}
          </Tabs.Trigger>
        ))}
      </Tabs.List>
      {tabs.map(({ tab, content }) => (
        <Tabs.Content key={tab} value={tab} className="pane">
          <ErrorBoundary>{content}</ErrorBoundary>
        </Tabs.Content>
      ))}
    </Tabs.Root>
  )
}
