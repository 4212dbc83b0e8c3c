import type { ReactNode } from 'react'
import type { Settings } from '../../shared/settings.ts'
import { AgentPicker } from '../composer/AgentPicker.tsx'
import { ModelPicker } from '../composer/ModelPicker.tsx'
import { Button } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { Segmented } from '../ui/Segmented.tsx'
import { approveLabels, approveModes } from '../ui/approve-labels.ts'
import { InputRow, Row, Section, SwitchRow } from './rows.tsx'
import { checkSandbox, useNoSandbox } from '../state/sandbox.ts'
import { Remedy } from '../ui/Remedy.tsx'
import { saveSetting, useSettings } from '../state/settings.ts'
import { thisMachine } from '../../shared/machines.ts'
import { copyPath } from '../actions/projects.ts'
import { useShownMachine } from '../host/origins.ts'

const themes = [
  { value: 'system', label: 'System' },
  { value: 'light', label: 'Light' },
  { value: 'dark', label: 'Dark' },
] as const

const approvals = approveModes.map((value) => ({ value, label: approveLabels[value] }))

const explanations = {
  ask: 'Asks before each edit and each command.',
  edits: 'Edits files freely, and asks before a command.',
  auto: 'Edits files and runs commands in a sandbox. Asks for what Revert could not take back.',
  all: 'Never asks. Commands can reach beyond what Revert covers.',
}

export function GeneralPage({ settings }: { settings: Settings }): ReactNode {
  const { defaultModel, path } = useSettings()
  const isHere = useShownMachine() === thisMachine
  const noSandbox = useNoSandbox()
  const overridden = defaultModel !== null && defaultModel !== settings.model
  return (
    <>
      <Section title="New sessions">
        <Row label="Agent">
          <div className="worker">
            <AgentPicker agent={settings.agent} onChange={(agent) => saveSetting(['agent'], agent)} />
          </div>
        </Row>
        <Row
          label="Model"
          hint={overridden ? `PLEACH_MODEL is set, so ${defaultModel} is used.` : 'For the built-in agent.'}
        >
          <div className="worker">
            <ModelPicker model={settings.model} onChange={(model) => attempt(saveSetting(['model'], model))} />
          </div>
        </Row>
        <Row label="Approvals" hint={explanations[settings.approve]}>
          <Segmented
            label="Approvals"
            value={settings.approve}
            options={approvals}
            onChange={(mode) => attempt(saveSetting(['approve'], mode))}
          />
        </Row>
        {noSandbox && (
          <Row label="No sandbox, so in Auto commands ask" hint={<Remedy noSandbox={noSandbox} />}>
            <Button small onClick={() => attempt(checkSandbox())}>
              Check again
            </Button>
          </Row>
        )}
      </Section>
      <Section title="Sub-agents">
        <SwitchRow
          label="Merge sub-agents when they end"
          hint="Only when there is no conflict."
          checked={settings.subAgents.mergeWhenClean}
          save={(on) => saveSetting(['subAgents', 'mergeWhenClean'], on)}
        />
      </Section>
      <Section title="Window">
        <Row label="Theme">
          <Segmented
            label="Theme"
            value={settings.theme}
            options={themes}
            onChange={(theme) => attempt(saveSetting(['theme'], theme))}
          />
        </Row>
        <InputRow
          label="Editor"
          hint="The command behind Open in editor."
          className="mono"
          value={settings.editor}
          save={(text) => saveSetting(['editor'], text || undefined)}
        />
        <Row label="Settings file" hint={path}>
          {isHere ? (
            <Button small onClick={() => attempt(window.desktop.openInEditor(path))}>
              Open in editor
            </Button>
          ) : (
            <Button small onClick={() => attempt(copyPath(path))}>
              Copy path
            </Button>
          )}
        </Row>
      </Section>
    </>
  )
}
