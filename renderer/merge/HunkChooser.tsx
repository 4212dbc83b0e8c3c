import { useState, type ReactNode } from 'react'
import { Code } from '../review/Code.tsx'
import { useColours, type Colours } from '../review/colours.ts'
import { plural } from '../ui/format.ts'
import { Segmented } from '../ui/Segmented.tsx'
import { applyChoices, type Region, type RegionChoice } from './regions.ts'

export interface SideNames {
  /** What is there now. */
  readonly ours: string
  /** What the operation would bring. */
  readonly theirs: string
}

const contextLines = 3
const options = [
  { value: 'keep', label: 'Keep left' },
  { value: 'both', label: 'Both' },
  { value: 'take', label: 'Take right' },
] as const

interface LinesProps {
  text: string
  colours: Colours
}

function Lines({ text, colours }: LinesProps): ReactNode {
  return (
    <pre>
      <Code text={text} colours={colours} />
    </pre>
  )
}

function Agreed({ text, colours }: LinesProps): ReactNode {
  const [whole, setWhole] = useState(false)
  const lines = text.split(/(?<=\n)/)
  const hidden = lines.length - 2 * contextLines
  if (whole || hidden < 2) return <Lines text={text} colours={colours} />
  return (
    <>
      <Lines text={lines.slice(0, contextLines).join('')} colours={colours} />
      <button type="button" className="folded" onClick={() => setWhole(true)}>
        Show {plural(hidden, 'more line')}
      </button>
      <Lines text={lines.slice(-contextLines).join('')} colours={colours} />
    </>
  )
}

function Side({ name, kept, ...lines }: LinesProps & { name: string; kept: boolean | null }): ReactNode {
  return (
    <div className="hunk-side" data-kept={kept}>
      <div className="truncate small">{name}</div>
      {lines.text === '' ? <p className="muted small">No lines</p> : <Lines {...lines} />}
    </div>
  )
}

interface HunkChooserProps {
  path: string
  regions: readonly Region[]
  names: SideNames
  choices: readonly (RegionChoice | null)[]
  onChange: (choices: (RegionChoice | null)[]) => void
}

/** A file's conflicting hunks side by side, among the lines that both sides agree on. */
export function HunkChooser({ path, regions, names, choices, onChange }: HunkChooserProps): ReactNode {
  const versionOf = (side: RegionChoice): string =>
    applyChoices(
      regions,
      choices.map(() => side),
    )
  const colours = useColours(path, versionOf('keep'), versionOf('take'))
  return (
    <div className="hunks">
      {regions.map((region, position) => {
        if (region.type === 'agreed') return <Agreed key={position} text={region.text} colours={colours} />
        const choice = choices[region.index] ?? null
        const title = `Hunk ${region.index + 1} of ${choices.length}`
        return (
          <div key={position} className="hunk" data-open={choice === null}>
            <div className="hunk-bar">
              <span className="grow small">{title}</span>
              <Segmented
                label={title}
                value={choice ?? undefined}
                options={options}
                onChange={(chosen) => onChange(choices.with(region.index, chosen))}
              />
            </div>
            <Side name={names.ours} text={region.ours} colours={colours} kept={choice && choice !== 'take'} />
            <Side name={names.theirs} text={region.theirs} colours={colours} kept={choice && choice !== 'keep'} />
          </div>
        )
      })}
    </div>
  )
}
