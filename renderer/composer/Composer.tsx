import { ArrowUp, Bot, Clock, Columns3, ImagePlus, Plus, Square } from 'lucide-react'
import { useEffect, useRef, type KeyboardEvent, type ReactNode } from 'react'
import { builtInAgent } from '../../shared/built-in-agent.ts'
import type { Branch } from '../../shared/sessions.ts'
import { focusComposer, openSpawn, sendMessage, stopBranch, useFocusRequest } from '../actions/chat.ts'
import { shortcutOf } from '../ui/accelerators.ts'
import { openDialog } from '../dialogs/current.ts'
import { isActive } from '../ui/branch-marks.tsx'
import { currentWorkspaceId, useSession } from '../state/session.ts'
import { useSettings } from '../state/settings.ts'
import { IconButton } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { Menu } from '../ui/Menu.tsx'
import { Attachments } from './Attachments.tsx'
import { BackgroundProcesses } from './BackgroundProcesses.tsx'
import { BranchOptions, lacksModel, useModelPrompt } from './BranchOptions.tsx'
import './composer.css'
import { ContextMeter } from './ContextMeter.tsx'
import { changeDraft, isCommand, useDraft } from '../state/drafts.ts'
import { attachImages, imageTypes } from './images.ts'
import { useCompletion } from './completion.tsx'
import { namesOwnCommand, runOwnCommand } from './own-commands.ts'
import { Queue, Unsent } from './Queue.tsx'
import { useOffer } from './use-offer.ts'
import { useStrayTyping } from './use-stray-typing.ts'

/** `steerable` says that the latest turn is the built-in agent's, the only one that a message can steer. */
export function Composer({ branch, steerable }: { branch: Branch; steerable: boolean }): ReactNode {
  const branchId = branch.id
  const draft = useDraft(branchId)
  const { text, images } = draft
  const workspaceId = useSession(currentWorkspaceId)
  const box = useRef<HTMLTextAreaElement>(null)
  const fileInput = useRef<HTMLInputElement>(null)
  const focusRequest = useFocusRequest()
  const active = isActive(branch)
  const steers = active && steerable && !isCommand(draft)
  const agent = useSettings(({ settings }) => branch.agent ?? settings?.agent)
  const offer = useOffer(branch, agent)
  const offered = agent === builtInAgent ? null : (offer.value?.commands ?? [])
  const completion = useCompletion({
    workspaceId,
    commandsOf: offered ?? branchId,
    box,
    text,
    setText: (next) => changeDraft(branchId, { text: next }),
  })
  const sendable = text.replace(/^!/, '').trim() !== '' || (images.length > 0 && !isCommand(draft))

  useStrayTyping(box)
  useEffect(() => {
    if (focusRequest !== branchId && document.activeElement !== document.body) return
    box.current?.focus()
    useFocusRequest.setState(null, true)
  }, [focusRequest, branchId])

  function send({ steer }: { steer: boolean }): void {
    if (!sendable) return
    if (workspaceId && namesOwnCommand(branchId, draft))
      return attempt(runOwnCommand({ branchId, workspaceId }, draft, { steer }))
    if (!isCommand(draft) && lacksModel(branch)) return useModelPrompt.setState(true, true)
    focusComposer(branchId)
    attempt(sendMessage(branchId, draft, { steer }))
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.nativeEvent.isComposing || completion.takesKey(event) || event.key !== 'Enter' || event.shiftKey) return
    event.preventDefault()
    send({ steer: !event.altKey })
  }

  function attach(event: { preventDefault(): void }, files: FileList | null): void {
    if (!files?.length) return
    event.preventDefault()
    attempt(attachImages(branchId, [...files]))
  }

  const invitation = branch.planning
    ? 'Describe what to plan. Nothing changes until you accept.'
    : 'Ask for a change, @ a file, or ! a command'
  const additions = [
    { label: 'Attach images…', icon: ImagePlus, run: () => fileInput.current?.click() },
    { label: 'Spawn a sub-agent…', icon: Bot, hint: shortcutOf('spawn'), run: () => openSpawn({ branchId }) },
    { label: 'Best of N…', icon: Columns3, run: () => openDialog({ type: 'best-of', branchId }) },
  ]
  return (
    <>
      <Queue branch={branch} />
      <Unsent branchId={branchId} />
      {completion.list}
      <div
        className="composer"
        onDragOver={(event) => event.dataTransfer.types.includes('Files') && event.preventDefault()}
        onDrop={(event) => attach(event, event.dataTransfer.files)}
      >
        <Attachments branchId={branchId} images={images} />
        <textarea
          ref={box}
          className={isCommand(draft) ? 'mono' : undefined}
          aria-label="Message"
          data-focus-home
          dir="auto"
          placeholder={active ? `${steers ? 'Steer the agent' : 'Queue a message'}, or press Esc to stop` : invitation}
          value={text}
          onChange={(event) => changeDraft(branchId, { text: event.target.value })}
          onKeyDown={onKeyDown}
          // Office programs copy a picture of the text along with the text.
          onPaste={(event) =>
            event.clipboardData.types.includes('text/rtf') || attach(event, event.clipboardData.files)
          }
          {...completion.boxProps}
        />
        <input
          ref={fileInput}
          type="file"
          hidden
          multiple
          accept={imageTypes.join()}
          onChange={(event) => {
            attach(event, event.target.files)
            event.target.value = ''
          }}
        />
        <div className="composer-bar">
          <Menu items={additions}>
            <IconButton small icon={Plus} label="Add" />
          </Menu>
          <BranchOptions branch={branch} offer={offer} />
          <span className="grow" />
          <BackgroundProcesses workspaceId={workspaceId} />
          <ContextMeter branch={branch} commands={offered} />
          {active && (
            <IconButton
              small
              variant="default"
              icon={Square}
              label="Stop"
              onClick={() => attempt(stopBranch(branchId))}
            />
          )}
          {steers && sendable && (
            <IconButton
              small
              icon={Clock}
              label="Queue for after this turn (Alt+Enter)"
              onClick={() => send({ steer: false })}
            />
          )}
          <IconButton
            small
            variant="primary"
            icon={ArrowUp}
            label={active && !steers ? 'Queue' : 'Send'}
            disabled={!sendable}
            onClick={() => send({ steer: true })}
          />
        </div>
      </div>
    </>
  )
}
