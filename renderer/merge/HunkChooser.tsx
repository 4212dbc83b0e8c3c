import { useState, type ReactNode } from 'react'
import { sidesChosen, type HunkChoice } from '../../shared/files.ts'
import { Code } from '../review/Code.tsx'
import { useColours, type Colours } from '../review/colours.ts'
import { plural } from '../ui/format.ts'
import { Segmented } from '../ui/Segmented.tsx'
import { applyChoices, type Region } from './regions.ts'
import { named, type SideNames } from './side-names.ts'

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

interface HunkProps {
  title: string
  sides: Extract<Region, { type: 'conflict' }>['sides']
  choice: HunkChoice | null
  colours: Colours
  onChange: (choice: HunkChoice | null) => void
}

/** Of two sides, the user picks one or both. Of more, each has a box to tick. */
function Hunk({ title, sides, choice, colours, onChange }: HunkProps): ReactNode {
  const kept = choice ? sidesChosen(choice, sides.length) : []
  const isPair = sides.length === 2
  function toggle(side: number): void {
    const next = kept.includes(side) ? kept.filter((other) => other !== side) : [...kept, side].sort((a, b) => a - b)
    onChange(next.length > 0 ? next : null)
  }
  return (
    <div className="hunk" role="group" aria-label={isPair ? undefined : title} data-open={choice === null}>
      <div className="hunk-bar">
        <span className="grow small">{title}</span>
        {isPair ? (
          <Segmented
            label={title}
            value={typeof choice === 'string' ? choice : undefined}
            options={options}
            onChange={onChange}
          />
        ) : (
          <span className="small">Tick each version to keep</span>
        )}
      </div>
      <div className="hunk-sides">
        {sides.map(({ label, text }, side) => (
          <div key={side} className="hunk-side" data-kept={choice && kept.includes(side)}>
            <label className="row small" title={label}>
              {!isPair && <input type="checkbox" checked={kept.includes(side)} onChange={() => toggle(side)} />}
              <span className="truncate">{label}</span>
            </label>
            {text === '' ? <p className="muted small">No lines</p> : <Lines text={text} colours={colours} />}
          </div>
        ))}
      </div>
    </div>
  )
}

interface HunkChooserProps {
  path: string
  regions: readonly Region[]
  names: SideNames | undefined
  choices: readonly (HunkChoice | null)[]
  onChange: (choices: (HunkChoice | null)[]) => void
}

/** A file's conflicting hunks side by side, among the lines that all sides agree on. */
export function HunkChooser({ path, regions, names, choices, onChange }: HunkChooserProps): ReactNode {
  const colours = useColours(path, applyChoices(regions, 'keep'), applyChoices(regions, 'both'))
  return (
    <div className="hunks">
      {regions.map((region, position) =>
        region.type === 'agreed' ? (
          <Agreed key={position} text={region.text} colours={colours} />
        ) : (
          <Hunk
            key={position}
            title={`Hunk ${region.index + 1} of ${choices.length}`}
            sides={named(region.sides, names)}
            choice={choices[region.index] ?? null}
            colours={colours}
            onChange={(choice) => onChange(choices.with(region.index, choice))}
          />
        ),
      )}
    </div>
  )
}
