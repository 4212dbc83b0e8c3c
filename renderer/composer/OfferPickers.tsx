import { Gauge, SlidersHorizontal, TriangleAlert, type LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import type { AgentOffer, AgentOption } from '../../shared/contract/agents.ts'
import { messageOf } from '../../shared/errors.ts'
import type { Branch } from '../../shared/sessions.ts'
import { focusComposer } from '../actions/chat.ts'
import { openDialog } from '../dialogs/current.ts'
import { api } from '../host/api.ts'
import { Button } from '../ui/Button.tsx'
import { attemptAfterClosing } from '../ui/errors.ts'
import { Menu, type MenuEntry } from '../ui/Menu.tsx'
import { Popover } from '../ui/Popover.tsx'
import { Spinner } from '../ui/states.tsx'
import type { Load } from '../ui/use-load.ts'
import { ModelPicker } from './ModelPicker.tsx'

const nameOf = ({ current, choices }: AgentOption): string => choices.find(({ id }) => id === current)?.name ?? current

function Picker(props: {
  label: string
  shown: string
  icon: LucideIcon
  items: MenuEntry[]
  optional?: boolean
}): ReactNode {
  const { label, shown, icon, items, optional } = props
  return (
    <Menu items={items}>
      <Button
        small
        variant="ghost"
        className={optional ? 'picker optional' : 'picker'}
        icon={icon}
        title={label}
        aria-label={label}
      >
        <span className="truncate">{shown}</span>
      </Button>
    </Menu>
  )
}

function Unreachable({ error, reload }: Load<AgentOffer>): ReactNode {
  const trigger = (
    <Button small variant="ghost" className="picker" icon={TriangleAlert}>
      <span className="truncate">Not ready</span>
    </Button>
  )
  return (
    <Popover label="Why the agent is not ready" trigger={trigger}>
      <p>{messageOf(error)}</p>
      <div className="row">
        <Button small onClick={reload}>
          Try again
        </Button>
        <Button small onClick={() => openDialog({ type: 'settings', page: 'agents' })}>
          Set up agents…
        </Button>
      </div>
    </Popover>
  )
}

/** Another agent's model, effort and mode, where the built-in agent has its own. Its other options join the modes. */
export function OfferPickers({ branch, offer }: { branch: Branch; offer: Load<AgentOffer> }): ReactNode {
  if (!offer.value && offer.error !== undefined) return <Unreachable {...offer} />
  if (!offer.value) {
    return (
      <span className="row muted" role="status" aria-label="Asking the agent for its models">
        <Spinner />
      </span>
    )
  }
  const { options } = offer.value
  const [model, effort, mode] = ['model', 'effort', 'mode'].map((wanted) => options.find(({ id }) => id === wanted))
  const others = options.filter((option) => ![model, effort, mode].includes(option))
  const choose = (option: AgentOption, value: string): Promise<unknown> =>
    api.branches.configure({ branchId: branch.id, options: { [option.id]: value } })
  const itemsOf = (option: AgentOption, prefix = ''): MenuEntry[] =>
    option.choices.map(({ id, name }) => ({
      label: prefix + name,
      checked: id === option.current,
      run: () => choose(option, id),
    }))
  const otherItems = others.flatMap((option): MenuEntry[] => {
    const isSwitch =
      option.choices
        .map(({ id }) => id)
        .toSorted()
        .join() === 'off,on'
    const isOn = option.current === 'on'
    if (!isSwitch) return itemsOf(option, `${option.name}: `)
    return [{ label: option.name, checked: isOn, run: () => choose(option, isOn ? 'off' : 'on') }]
  })
  const modeItems: MenuEntry[] = mode
    ? [...itemsOf(mode), otherItems.length > 0 && 'separator', ...otherItems]
    : otherItems
  return (
    <>
      {model && (
        <ModelPicker
          option={model}
          model={model.current}
          onChange={(chosen) => attemptAfterClosing(() => choose(model, chosen).then(() => focusComposer(branch.id)))}
        />
      )}
      {effort && (
        <Picker
          optional
          label={`Reasoning effort: ${nameOf(effort)}`}
          shown={effort.current === 'default' ? 'Effort' : nameOf(effort)}
          icon={Gauge}
          items={itemsOf(effort)}
        />
      )}
      {modeItems.length > 0 && (
        <Picker
          label={mode ? `Mode: ${nameOf(mode)}` : 'Options'}
          shown={mode ? nameOf(mode) : 'Options'}
          icon={SlidersHorizontal}
          items={modeItems}
        />
      )}
    </>
  )
}
