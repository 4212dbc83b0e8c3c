import { Command } from 'cmdk'
import { useState, type ReactNode } from 'react'
import { windowCommands } from '../../shared/desktop.ts'
import { showBranch } from '../actions/branches.ts'
import { openBisect, showCheck } from '../actions/checks.ts'
import { commandNames, shortcutOf } from '../ui/accelerators.ts'
import { isAvailable, runCommand } from '../actions/commands.ts'
import { closeDialog, openDialog } from '../dialogs/current.ts'
import { showDetails } from '../state/layout.ts'
import { openSample } from '../actions/projects.ts'
import { useProjects } from '../state/projects.ts'
import { openSession, useSession } from '../state/session.ts'
import { saveSetting } from '../state/settings.ts'
import { attemptAfterClosing } from '../ui/errors.ts'
import { Empty } from '../ui/states.tsx'
import { matches } from '../ui/words.ts'
import { Finder } from './Finder.tsx'

interface Entry {
  id: string
  title: string
  keys?: string
  note?: string
  run: () => unknown
}

const mostInGroup = 40

function commandEntries(branchId: string | null): Entry[] {
  const named = commandNames
    .filter((name) => name !== 'palette' && isAvailable(name))
    .map((name) => ({ title: windowCommands[name].title, keys: shortcutOf(name), run: () => runCommand(name) }))
  const inSession = branchId && [
    { title: 'Best of N…', run: () => openDialog({ type: 'best-of', branchId }) },
    { title: 'Check the Files…', run: () => showCheck({ branchId }) },
    { title: 'Which Turn Broke the Check?', run: () => openBisect(branchId) },
    { title: 'Show Changes', run: () => showDetails('changes') },
    { title: 'Show Context', run: () => showDetails('context') },
    { title: 'Show History', run: () => showDetails('history') },
  ]
  return [
    ...named,
    ...(inSession || []),
    { title: 'Use the Light Theme', run: () => saveSetting(['theme'], 'light') },
    { title: 'Use the Dark Theme', run: () => saveSetting(['theme'], 'dark') },
    { title: 'Use the System’s Theme', run: () => saveSetting(['theme']) },
    { title: 'Try the Sample Project', run: openSample },
  ].map((entry) => ({ id: entry.title, ...entry }))
}

export function Palette(): ReactNode {
  const [query, setQuery] = useState('')
  const { projects, sessions } = useProjects()
  const { branches, branchId } = useSession()
  const entries: Record<string, Entry[]> = {
    Commands: commandEntries(branchId),
    Branches: branches
      .filter(({ id }) => id !== branchId)
      .map(({ id, label }) => ({ id, title: label, run: () => showBranch(id) })),
    Sessions: sessions.map(({ id, title, projectId }) => ({
      id,
      title,
      note: projects.find((project) => project.id === projectId)?.name,
      run: () => openSession(id),
    })),
  }
  const groups = Object.entries(entries)
    .map(([heading, all]) => ({
      heading,
      found: all.filter(({ title, note = '' }) => matches(`${title} ${note}`, query)),
    }))
    .filter(({ found }) => found.length > 0)

  function choose({ run }: Entry): void {
    closeDialog()
    attemptAfterClosing(run)
  }
  return (
    <Finder
      title="Command palette"
      placeholder="Type a command, a session or a branch"
      query={query}
      onQuery={setQuery}
      empty={groups.length === 0 && <Empty title="Nothing matches" />}
    >
      {groups.map(({ heading, found }) => (
        <Command.Group key={heading} heading={heading}>
          {found.slice(0, mostInGroup).map((entry) => (
            <Command.Item key={entry.id} value={entry.id} onSelect={() => choose(entry)}>
              <span className="grow truncate">{entry.title}</span>
              {entry.note && <span className="muted small">{entry.note}</span>}
              {entry.keys && <kbd>{entry.keys}</kbd>}
            </Command.Item>
          ))}
        </Command.Group>
      ))}
    </Finder>
  )
}
