import { endOf, type Member, type Members, membersOf, parseJson, textOf, type Written } from './json-members.ts'

// Text here has one character for each byte. Null stands for a conflict.

type Three<Each> = readonly [base: Each, ours: Each, theirs: Each]

/** Both sides may have added what the base lacks. */
type Since<Each> = readonly [base: Each | undefined, ours: Each, theirs: Each]

/** Merges by lines what has no keys to go by. */
export type MergeLines = (texts: Three<string>) => Promise<string | null>

function changed<Each>([base, ours, theirs]: Since<Each>): Each | null {
  return ours === base ? theirs : theirs === base || theirs === ours ? ours : null
}

function withoutLayout(text: string): string {
  return text.replaceAll(/("(?:[^"\\\n]|\\.)*")|[ \t\r\n]+/g, '$1')
}

/** Like `changed`, but a change of layout alone gives way. */
function mergeText(texts: Since<string>): string | null {
  const plain = changed(texts)
  if (plain !== null) return plain
  const [base, ours, theirs] = texts.map((text) => text && withoutLayout(text))
  return theirs === base || theirs === ours ? texts[1] : ours === base ? texts[2] : null
}

function partOf<Each, Part>([base, ours, theirs]: Since<Each>, part: (each: Each) => Part): Since<Part> {
  return [base === undefined ? undefined : part(base), part(ours), part(theirs)]
}

function joined(parts: readonly (string | null)[]): string | null {
  return parts.includes(null) ? null : parts.join('')
}

const keyOrders = [
  new Intl.Collator('en').compare,
  (one: string, other: string): number => (one < other ? -1 : Number(one > other)),
]

function isSorted(keys: readonly string[], order: (one: string, other: string) => number): boolean {
  return keys.every((key, index) => index === 0 || order(keys[index - 1] ?? key, key) <= 0)
}

/** The keys of both sides: sorted if each has them so, and otherwise each after the key that it followed. */
function mergeKeys([base = [], ours, theirs]: Since<string[]>): string[] {
  const order = keyOrders.find((each) => isSorted(ours, each) && isSorted(theirs, each))
  if (order) return [...new Set([...ours, ...theirs])].sort(order)

  const places = new Map(base.map((key, index) => [key, index]))
  const hasOldOrder = (keys: readonly string[]): boolean =>
    isSorted(
      keys.filter((key) => places.has(key)),
      (one, other) => (places.get(one) ?? 0) - (places.get(other) ?? 0),
    )
  const [keys, others] = hasOldOrder(ours) && !hasOldOrder(theirs) ? [[...theirs], ours] : [[...ours], theirs]
  const shared = new Set(keys).intersection(new Set(others))
  let at = 0
  for (const key of others) {
    if (shared.has(key)) at = keys.indexOf(key) + 1
    else {
      while (at < keys.length && !shared.has(keys[at] ?? '')) at++
      keys.splice(at++, 0, key)
    }
  }
  return keys
}

function contentOf({ lead, name, value, beforeComma, remark }: Member): string {
  return withoutLayout(lead + name + textOf(value) + beforeComma + remark)
}

/** In an object on one line, the space before a key depends on its place. */
function leadAt(index: number, lead: string, [, ...sides]: Since<Members>): string {
  if (!/^[ \t]*$/.test(lead)) return lead
  const members = sides.map(({ byKey }) => [...byKey.values()])
  const alike = members.flatMap((each) => each[Math.min(index, 1)] ?? []).find((each) => /^\s*$/.test(each.lead))
  return alike?.lead ?? (members.flat()[0]?.name.endsWith(' ') ? ' ' : lead)
}

async function mergeObject(objects: Since<Members>, mergeLines: MergeLines): Promise<string | null> {
  const members: Since<Member>[] = []
  for (const key of mergeKeys(partOf(objects, ({ byKey }) => [...byKey.keys()]))) {
    const [base, ours, theirs] = partOf(objects, ({ byKey }) => byKey.get(key))
    const only = ours ?? theirs
    if (ours && theirs) members.push([base, ours, theirs])
    else if (only && !base) members.push([only, only, only])
    else if (only && base && contentOf(only) !== contentOf(base)) return null
  }

  // An object that a side has emptied says nothing of how a full one ends.
  const ends = partOf(objects, (object) =>
    object.byKey.size > 0 || object.tail.trim() ? object : (objects[0] ?? object),
  )
  const endsInComma = changed(partOf(ends, (object) => object.endsInComma))
  const parts = ['{', mergeText(partOf(objects, ({ remark }) => remark))]
  for (const [index, member] of members.entries()) {
    const merged = (part: Exclude<keyof Member, 'value'>): string | null =>
      mergeText(partOf(member, (each) => each[part]))
    const lead = merged('lead')
    const values = partOf(member, ({ value }) => value)
    const comma = index < members.length - 1 || endsInComma ? ',' : ''
    parts.push(lead === null ? null : leadAt(index, lead, objects), merged('name'))
    parts.push(await mergeValue(values, mergeLines), merged('beforeComma'), comma, merged('remark'))
  }
  const text = joined([...parts, mergeText(partOf(ends, ({ tail }) => tail)), '}'])
  // A line comment of one side may have swallowed a member that the other wrote on one line.
  const isWhole = text !== null && parseJson(text)?.node.children?.length === members.length
  return isWhole ? text.replace(/^\{\s+\}$/, '{}') : null
}

async function mergeValue(values: Since<Written>, mergeLines: MergeLines): Promise<string | null> {
  const texts = partOf(values, textOf)
  const plain = mergeText(texts)
  if (plain !== null) return plain
  const [base, ours, theirs] = partOf(values, membersOf)
  if (base !== null && ours && theirs) return mergeObject([base, ours, theirs], mergeLines)
  const areLists = values.every((value) => value?.node.type === 'array')
  const list = areLists ? await mergeLines([texts[0] ?? '', texts[1], texts[2]]) : null
  return list !== null && parseJson(list) ? list : null
}

/** The texts, all with the indent and the line ends that the merged one is to have. */
function inOneLayout(texts: Three<string>): string[] {
  const indentOf = (text: string): string => /^[ \t]+(?=")/m.exec(text)?.[0] ?? ''
  const lineEndOf = (text: string): string => (text.includes('\r\n') ? '\r\n' : '\n')
  const indent = changed(partOf(texts, indentOf)) ?? indentOf(texts[1])
  const lineEnd = changed(partOf(texts, lineEndOf)) ?? '\n'
  return texts.map((text) => {
    const own = indentOf(text)
    const indented = own && indent ? text.replaceAll(/^[ \t]+/gm, (space) => space.replaceAll(own, indent)) : text
    return lineEndOf(text) === lineEnd ? indented : indented.replaceAll(/\r?\n/g, lineEnd)
  })
}

/** Merges JSON key by key, and keeps its layout and comments. Null also where a side is not JSON. */
export async function mergeJson(texts: Three<string>, mergeLines: MergeLines): Promise<string | null> {
  const [base, ours, theirs] = inOneLayout(texts).map(parseJson)
  if (!base || !ours || !theirs) return null
  const roots = [base, ours, theirs] as const
  return joined([
    mergeText(partOf(roots, ({ source, node }) => source.slice(0, node.offset))),
    await mergeValue(roots, mergeLines),
    mergeText(partOf(roots, ({ source, node }) => source.slice(endOf(node)))),
  ])
}
