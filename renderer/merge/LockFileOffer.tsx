import { RefreshCw, Square } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import type { Regenerated } from '../../shared/contract/operations.ts'
import type { Conflict } from '../../shared/files.ts'
import { Button } from '../ui/Button.tsx'
import { useAttempt } from '../ui/errors.ts'
import { Notice } from '../ui/marks.tsx'
import { Output } from '../ui/Output.tsx'
import type { Decisions } from './resolutions.ts'
import { useCancel } from './use-cancel.ts'

export type Regenerate = (path: string, call: { signal: AbortSignal }) => Promise<Regenerated>

interface OfferProps {
  conflict: Conflict
  decisions: Decisions
  regenerate: Regenerate
}

/** Has a lock file's tool resolve it, and shows the tool's output if that fails. */
export function LockFileOffer({ conflict, decisions, regenerate }: OfferProps): ReactNode {
  const { path, regenerateWith: tool } = conflict
  const [running, start] = useAttempt()
  const { run, cancel } = useCancel()
  const [failure, setFailure] = useState<Regenerated>()

  async function resolve(): Promise<void> {
    setFailure(undefined)
    const answer = await run((call) => regenerate(path, call))
    if (answer?.blob) decisions.offer(conflict, { blob: answer.blob, tool })
    else setFailure(answer)
  }

  const button = (
    <Button small icon={running ? Square : RefreshCw} onClick={running ? cancel : () => start(resolve)}>
      {running ? 'Stop' : `Regenerate with ${tool}`}
    </Button>
  )
  return (
    <>
      <Notice tone={failure ? 'danger' : 'neutral'} action={button}>
        <span role="status">
          {failure ? (
            <>
              <code>{failure.command}</code> failed.
            </>
          ) : running ? (
            `Running ${tool} on the merged files, in a scratch worktree…`
          ) : (
            `This is a lock file, which ${tool} can write anew from the merged files.`
          )}
        </span>
      </Notice>
      {failure && <Output label="The tool’s output" text={failure.output || 'The command printed nothing.'} />}
    </>
  )
}
