type Unit = 'ms' | 'MB' | '%'

export interface Row {
  readonly work: string
  readonly unit: Unit
  readonly samples: readonly number[]
  /** The processor time during each sample, in milliseconds. */
  readonly cpu?: readonly number[]
  /** What the samples are compared with: the peer, or the smaller case. Undefined samples were not measured. */
  readonly against?: {
    readonly name: string
    readonly samples: readonly number[] | undefined
    readonly cpu?: readonly number[]
  }
  /** The most that meets the target: of the ratio where there is a comparison, or else of the median. */
  readonly atMost?: number
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now()
  await work()
  return performance.now() - start
}

function median(samples: readonly number[]): number {
  const sorted = samples.toSorted((a, b) => a - b)
  return (sorted[Math.floor((sorted.length - 1) / 2)]! + sorted[Math.floor(sorted.length / 2)]!) / 2
}

function short(number: number): string {
  return String(number >= 100 ? Math.round(number) : Number(number.toPrecision(2)))
}

function figure(samples: readonly number[], unit: Unit): string {
  const range = samples.length > 1 ? ` (${short(Math.min(...samples))}–${short(Math.max(...samples))})` : ''
  return `${short(median(samples))} ${unit}${range}`
}

/** A ratio below one reads better as its inverse. */
function times(ratio: number, unit: Unit): string {
  const isLess = ratio < 1
  const word = unit === 'ms' ? (isLess ? 'faster' : 'as long') : isLess ? 'smaller' : 'as large'
  return `${Number((isLess ? 1 / ratio : ratio).toPrecision(3))}× ${word}`
}

const columns = ['work', 'Pleach: median (range)', 'against', 'ratio', 'target', 'met', 'processor time of each, ms']
export const heading = `| ${columns.join(' | ')} |\n${'| --- '.repeat(columns.length)}|`

/** A line of a Markdown table. */
export function formatRow({ work, unit, samples, cpu, against, atMost }: Row): string {
  const ratio = against?.samples && median(samples) / median(against.samples)
  const judged = against ? ratio : median(samples)
  const cells = [
    work,
    figure(samples, unit),
    against ? `${against.name}: ${against.samples ? figure(against.samples, unit) : 'not run'}` : '',
    ratio === undefined ? '' : times(ratio, unit),
    atMost === undefined ? '' : against ? times(atMost, unit) : `${atMost} ${unit}`,
    atMost === undefined || judged === undefined ? '' : judged <= atMost ? 'yes' : 'no',
    [cpu, against?.cpu].flatMap((each) => (each ? short(median(each)) : [])).join(' and '),
  ]
  return `| ${cells.join(' | ')} |`
}
