import { Command, useCommandState } from 'cmdk'
import { Check, Cpu, KeyRound, Search } from 'lucide-react'
import { Popover } from 'radix-ui'
import { useState, type ReactNode } from 'react'
import type { AgentOption } from '../../shared/contract/agents.ts'
import type { ProviderStatus } from '../../shared/contract/models.ts'
import { messageOf } from '../../shared/errors.ts'
import { api } from '../host/api.ts'
import { openDialog } from '../dialogs/current.ts'
import { useSettings } from '../state/settings.ts'
import { Button } from '../ui/Button.tsx'
import { attemptAfterClosing } from '../ui/errors.ts'
import '../ui/finder.css'
import { Empty } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'
import { matches } from '../ui/words.ts'

interface ModelPickerProps {
  model: string | null
  /** Another agent's choice of models, in place of the providers'. */
  option?: AgentOption
  onChange: (model: string) => void
  open?: boolean
  onOpenChange?: (open: boolean) => void
}

interface ListProps {
  model: string | null
  choose: (model: string) => void
}

function withoutProvider(model: string): string {
  return model.slice(model.indexOf('/') + 1)
}

function ProviderModels({
  status,
  query,
  model,
  choose,
}: ListProps & { status: ProviderStatus; query: string }): ReactNode {
  const { provider, name } = status
  const { value, error } = useLoad(provider, () => api.models.list({ provider }))
  const found = value?.filter((id) => matches(id, query))
  if (query && !found?.length) return null
  return (
    <Command.Group heading={name}>
      {!found?.length && (
        <Command.Item disabled value={provider} className="muted small">
          {error !== undefined ? messageOf(error) : value ? 'No models' : 'Loading…'}
        </Command.Item>
      )}
      {found?.map((id) => (
        <Command.Item key={id} value={id} onSelect={() => choose(id)}>
          <span className="grow truncate">{withoutProvider(id)}</span>
          {id === model && <Check aria-label="Chosen" />}
        </Command.Item>
      ))}
    </Command.Group>
  )
}

function Matches({ children }: { children: ReactNode }): ReactNode {
  const isEmpty = useCommandState(({ filtered }) => filtered.count === 0)
  return (
    <>
      <Command.List hidden={isEmpty}>{children}</Command.List>
      {isEmpty && <Empty title="No listed model matches">Type its name as provider/model.</Empty>}
    </>
  )
}

function ModelList({ close, ...list }: ListProps & { close: () => void }): ReactNode {
  const providers = useSettings((state) => state.providers)
  const [query, setQuery] = useState('')
  const usable = providers.filter(({ key, needsKey, baseUrl }) => (needsKey ? key !== null : baseUrl !== null))
  const typed = query.trim()
  const namesModel = providers.some(({ provider }) => typed.startsWith(`${provider}/`)) && withoutProvider(typed) !== ''
  function setUp(): void {
    close()
    attemptAfterClosing(() => openDialog({ type: 'settings', page: 'providers' }))
  }
  return (
    <Command
      className="finder"
      label="Models"
      defaultValue={list.model ?? undefined}
      shouldFilter={false}
      vimBindings={false}
      loop
    >
      <div className="bar finder-input">
        <Search />
        <Command.Input placeholder="Search, or type provider/model" value={query} onValueChange={setQuery} />
      </div>
      <Matches>
        {usable.map((status) => (
          <ProviderModels key={status.provider} status={status} query={query} {...list} />
        ))}
        {namesModel && (
          <Command.Item value="typed" onSelect={() => list.choose(typed)}>
            <span className="truncate">Use {typed}</span>
          </Command.Item>
        )}
      </Matches>
      <div className="model-footer">
        <Button
          small
          variant="ghost"
          icon={KeyRound}
          onClick={setUp}
          onKeyDown={(event) => event.key === 'Enter' && event.stopPropagation()}
        >
          Set up providers…
        </Button>
      </div>
    </Command>
  )
}

/** Another agent's models, which it lists itself. */
function OfferedList({ option, model, choose }: ListProps & { option: AgentOption }): ReactNode {
  const [query, setQuery] = useState('')
  const typed = query.trim()
  const found = option.choices.filter(({ id, name }) => matches(`${name} ${id}`, query))
  return (
    <Command
      className="finder"
      label="Models"
      defaultValue={model ?? undefined}
      shouldFilter={false}
      vimBindings={false}
      loop
    >
      <div className="bar finder-input">
        <Search />
        <Command.Input placeholder="Search, or type a model's id" value={query} onValueChange={setQuery} />
      </div>
      <Command.List>
        {found.map(({ id, name, description }) => (
          <Command.Item key={id} value={id} title={description} onSelect={() => choose(id)}>
            <span className="model-name truncate">{name}</span>
            <span className="grow truncate muted small">{description}</span>
            {id === model && <Check aria-label="Chosen" />}
          </Command.Item>
        ))}
        {found.length === 0 && typed && (
          <Command.Item value="typed" onSelect={() => choose(typed)}>
            <span className="truncate">Use {typed}</span>
          </Command.Item>
        )}
      </Command.List>
    </Command>
  )
}

export function ModelPicker({ model, option, onChange, ...controlled }: ModelPickerProps): ReactNode {
  const [ownOpen, setOwnOpen] = useState(false)
  const { open = ownOpen, onOpenChange = setOwnOpen } = controlled
  function choose(chosen: string): void {
    onOpenChange(false)
    onChange(chosen)
  }
  const offered = option?.choices.find(({ id }) => id === model)?.name
  const name = model ? withoutProvider(offered ?? model) : 'Choose a model'
  return (
    <Popover.Root open={open} onOpenChange={onOpenChange} modal>
      <Popover.Trigger asChild>
        <Button
          small
          variant="ghost"
          className="picker"
          icon={Cpu}
          aria-label={`Model: ${name}`}
          title={model ?? undefined}
        >
          <span className="truncate">{name}</span>
        </Button>
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          className="popover model-list"
          aria-label="Models"
          align="start"
          sideOffset={4}
          collisionPadding={8}
        >
          {option ? (
            <OfferedList option={option} model={model} choose={choose} />
          ) : (
            <ModelList model={model} choose={choose} close={() => onOpenChange(false)} />
          )}
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  )
}
