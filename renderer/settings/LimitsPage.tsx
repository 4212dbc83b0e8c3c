import type { ReactNode } from 'react'
import type { Settings } from '../../shared/settings.ts'
import { LimitSections, type LimitTable } from './LimitSections.tsx'

const limits: LimitTable = {
  Turns: [
    { path: ['limits', 'stepsPerTurn'], label: 'Steps in a turn', wholeFrom: 1 },
    {
      path: ['limits', 'dollarsPerSession'],
      label: 'Spend in a session',
      hint: 'A model whose price is not known asks before it runs.',
      unit: 'USD',
    },
    { path: ['limits', 'shellSeconds'], label: 'Time for a shell command', unit: 's' },
  ],
  'Sub-agents': [
    { path: ['subAgents', 'parallel'], label: 'Running at once', hint: 'The rest wait in a queue.', wholeFrom: 1 },
    { path: ['subAgents', 'depth'], label: 'Depth of nesting', wholeFrom: 1 },
  ],
  Checks: [{ path: ['limits', 'checks'], label: 'Checks at once', hint: 'The rest wait in a queue.', wholeFrom: 1 }],
  'Language servers': [
    {
      path: ['limits', 'languageServers'],
      label: 'Servers at once',
      hint: 'They tell an agent which errors its edit caused. 0 turns them off.',
      wholeFrom: 0,
    },
    { path: ['limits', 'diagnosticsSeconds'], label: 'Wait for an edit’s errors', unit: 's' },
  ],
  'MCP servers': [
    {
      path: ['limits', 'mcpStartSeconds'],
      label: 'Wait for one to start',
      hint: 'A turn then goes on without it.',
      unit: 's',
    },
  ],
  'What Revert covers': [
    {
      path: ['limits', 'fileMegabytes'],
      label: 'Largest file',
      hint: 'A larger file is listed as not covered.',
      unit: 'MB',
    },
    {
      path: ['limits', 'ignoredMegabytes'],
      label: 'Size of ignored folders',
      hint: 'Together, without dependencies, build output and caches.',
      unit: 'MB',
    },
    { path: ['limits', 'ignoredFiles'], label: 'Files in ignored folders', wholeFrom: 1 },
    { path: ['limits', 'workspaceFiles'], label: 'Files in a workspace', wholeFrom: 1 },
  ],
}

export function LimitsPage({ settings }: { settings: Settings }): ReactNode {
  return <LimitSections table={limits} settings={settings} />
}
