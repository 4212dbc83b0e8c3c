export interface NumberForm {
  /** It may be typed along with the number. */
  readonly unit?: string
  /** Only whole numbers, from this one up. */
  readonly wholeFrom?: number
  /** An amount that may be zero. Any other is above it. */
  readonly mayBeZero?: boolean
}

const decimal = /^-?\d*[.,]?\d+$/
const inThousands = /^[1-9]\d{0,2}([\s.,'’])\d{3}(\1\d{3})*$/
/** Nobody ends a fraction with a zero in its third place, so `1.500` may be thousands where `1.125` is not. */
const ambiguous = /^[1-9]\d{0,2}(,\d{3}|\.\d\d0)$/

function withoutUnit(text: string, unit: string | undefined): string {
  if (!unit) return text
  const spellings = unit === 'USD' ? String.raw`\$|USD` : `${unit}|${unit.replace(/(?<=.)s$/, '')}`
  return text.replace(new RegExp(String.raw`^\s*(${spellings})\s*(?=\d)|\s*(${spellings})$`, 'i'), '')
}

/** The number that `text` means, with a point or a comma for its fraction. Throws the cause if that is not certain. */
export function readNumber(text: string, { unit, wholeFrom, mayBeZero }: NumberForm): number {
  const digits = withoutUnit(text, unit)
  const isWhole = wholeFrom !== undefined
  const asThousands = Number(digits.replaceAll(/\D/g, ''))
  const asFraction = Number(digits.replace(',', '.'))
  if (!isWhole && ambiguous.test(digits)) {
    throw new Error(`“${text}” could mean ${asThousands} or ${asFraction}. Type the one that you mean.`)
  }
  const isGrouped = inThousands.test(digits) && (isWhole || !decimal.test(digits))
  if (!isGrouped && !decimal.test(digits)) throw new Error(`“${text}” is not a plain number.`)
  const number = isGrouped ? asThousands : asFraction
  if (isWhole && !(Number.isInteger(number) && number >= wholeFrom)) {
    throw new Error(`It must be a whole number, ${wholeFrom} or more.`)
  }
  if (!isWhole && (number < 0 || (number === 0 && !mayBeZero))) {
    throw new Error(mayBeZero ? 'It cannot be below zero.' : 'It must be above zero.')
  }
  return number
}
