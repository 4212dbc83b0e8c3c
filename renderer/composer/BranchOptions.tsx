import { ListChecks, Shield, ShieldCheck, ShieldHalf, ShieldOff } from 'lucide-react'
import type { ReactNode } from 'react'
import { create } from 'zustand'
import type { AgentOffer } from '../../shared/contract/agents.ts'
import type { Branch } from '../../shared/sessions.ts'
import { builtInAgent } from '../../shared/built-in-agent.ts'
import { focusComposer } from '../actions/chat.ts'
import { api } from '../host/api.ts'
import { approveHints, approveLabels, approveModes } from '../ui/approve-labels.ts'
import { saveSetting, useSettings } from '../state/settings.ts'
import { Button } from '../ui/Button.tsx'
import { attemptAfterClosing } from '../ui/errors.ts'
import { Menu } from '../ui/Menu.tsx'
import type { Load } from '../ui/use-load.ts'
import { AgentPicker } from './AgentPicker.tsx'
import { EffortPicker } from './EffortPicker.tsx'
import { ModelPicker } from './ModelPicker.tsx'
import { NoSandboxHint } from './NoSandboxHint.tsx'
import { OfferPickers } from './OfferPickers.tsx'

const approveIcons = { ask: Shield, edits: ShieldHalf, auto: ShieldCheck, all: ShieldOff }

/** Whether the composer's model list is open. Sending without a model opens it. */
export const useModelPrompt = create<boolean>(() => false)

export function lacksModel({ agent, model }: Branch): boolean {
  const { settings, defaultModel, providers } = useSettings.getState()
  // While a slow login shell is still being read, the host may yet find a model in it.
  return providers.length > 0 && (agent ?? settings?.agent) === builtInAgent && (model ?? defaultModel) === null
}

export function BranchOptions({ branch, offer }: { branch: Branch; offer: Load<AgentOffer> }): ReactNode {
  const { settings, defaultModel } = useSettings()
  const modelsOpen = useModelPrompt()
  if (!settings) return null
  const { id: branchId } = branch
  const agent = branch.agent ?? settings.agent
  const model = branch.model ?? defaultModel
  const approve = branch.approve ?? settings.approve

  async function chooseModel(chosen: string): Promise<void> {
    await api.branches.configure({ branchId, model: chosen })
    if (defaultModel === null) await saveSetting(['model'], chosen)
    focusComposer(branchId)
  }

  const approveItems = approveModes.map((mode) => ({
    label: approveLabels[mode],
    icon: approveIcons[mode],
    hint: approveHints[mode],
    checked: mode === approve,
    run: () => api.branches.configure({ branchId, approve: mode }),
  }))
  const planning = branch.planning ?? false
  const planItem = {
    label: 'Plan first',
    icon: ListChecks,
    hint: 'Only reads, until you accept',
    checked: planning,
    run: () => api.branches.configure({ branchId, planning: !planning }),
  }
  const shown = planning ? planItem : { label: approveLabels[approve], icon: approveIcons[approve] }
  return (
    <>
      <AgentPicker agent={agent} onChange={(id) => api.branches.configure({ branchId, agent: id })} />
      {agent === builtInAgent && (
        <ModelPicker
          model={model}
          open={modelsOpen}
          onOpenChange={(open) => useModelPrompt.setState(open, true)}
          onChange={(chosen) => attemptAfterClosing(() => chooseModel(chosen))}
        />
      )}
      {agent === builtInAgent && model && <EffortPicker branch={branch} model={model} />}
      {agent !== builtInAgent && <OfferPickers branch={branch} offer={offer} />}
      <Menu items={agent === builtInAgent || planning ? [...approveItems, 'separator', planItem] : approveItems}>
        <Button
          small
          variant="ghost"
          className="picker optional"
          title={`Approvals: ${shown.label}`}
          icon={shown.icon}
          aria-label={`Approvals: ${shown.label}`}
        >
          <span className="truncate">{shown.label}</span>
        </Button>
      </Menu>
      {approve === 'auto' && <NoSandboxHint />}
    </>
  )
}
