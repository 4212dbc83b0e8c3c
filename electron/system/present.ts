/** The values that are there. */
export function present<Value>(...values: (Value | null | undefined)[]): Value[] {
  return values.filter((value): value is Value => value !== null && value !== undefined)
}
