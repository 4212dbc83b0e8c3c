const headings = {
  instructions: 'Instructions',
  skill: 'Skills',
  command: 'Slash commands',
  'sub-agent': 'Sub-agents',
  'deny-rule': 'Deny rules',
  other: 'Other',
}

/** Something that was found in the user's set-up. The contract explains the fields. */
export interface SetupItem {
  kind: keyof typeof headings
  name: string
  file: string
  loaded: boolean
  description: string
  note: string
}

/** What is loaded by its kind, and then the rest. No group is empty. */
export function setupHeadings(items: readonly SetupItem[]): [heading: string, items: SetupItem[]][] {
  const notLoaded = 'Found, but not loaded'
  const groups = Map.groupBy(items, ({ kind, loaded }) => (loaded ? headings[kind] : notLoaded))
  const order = [...Object.values(headings), notLoaded]
  return [...groups].toSorted(([one], [other]) => order.indexOf(one) - order.indexOf(other))
}
