import { z } from 'zod'
import { changeFiles, type StagedEdits } from './staged-edits.ts'
import { joinLines, lineEndAt, splitLines, type Line } from './lines.ts'
import { Miss } from './nearest.ts'
import { fileHeader, parsePatch, type FilePatch, type Hunk } from './parse-patch.ts'
import { approveReading } from './secret-guard.ts'
import { defineTool } from './tool.ts'

export const applyPatch = defineTool({
  name: 'apply_patch',
  description: `Change several files at once; all of the patch applies, or none. Give each hunk a few unchanged lines:
*** Begin Patch
*** Update File: a.ts
*** Move to: b.ts (optional)
@@ an earlier line to search from (optional)
 unchanged
-removed
+added
*** Add File: c.ts
+line
*** Delete File: d.ts
*** End Patch`,
  input: z.strictObject({ patch: z.string() }),
  title: ({ patch }) =>
    patch
      .split(/\r?\n/)
      .flatMap((line) => fileHeader.exec(line)?.[2] ?? [])
      .join(', '),
  async run({ patch }, call) {
    const files = parsePatch(patch)
    await approveReading(
      call,
      files.flatMap(({ type, path }) => (type === 'update' ? path : [])),
    )
    const errors = await changeFiles(call, patch, (edits) => {
      for (const file of files) stageFile(edits, file)
    })
    const verbs = { add: 'Added', delete: 'Deleted', update: 'Updated' }
    return files.map((file) => `${verbs[file.type]} ${file.path}.`).join('\n') + errors
  },
})

function stageFile(edits: StagedEdits, file: FilePatch): void {
  const { path } = file
  if (file.type === 'delete') edits.remove(path)
  else if (file.type === 'add') {
    if (edits.read(path)) throw new Error(`${path} already exists. Use "*** Update File". No file was changed.`)
    edits.write(path, file.text)
  } else {
    if (file.hunks.length > 0) edits.write(path, applyHunks(edits.readExisting(path).text, file.hunks, path))
    if (file.moveTo !== null) edits.move(path, file.moveTo)
  }
}

function applyHunks(text: string, hunks: readonly Hunk[], path: string): string {
  const usual = lineEndAt(text, 0)
  const lines = splitLines(text)
  const pieces: Line[][] = []
  let next = 0
  for (const hunk of hunks) {
    const start = locate(lines, hunk, next, path)
    pieces.push(lines.slice(next, start))
    next = start
    for (const { mark, text: added } of hunk.lines) {
      // Unchanged lines come from the file, since the patch's copy of them may differ in white space.
      if (mark === ' ') pieces.push(lines.slice(next, next + 1))
      if (mark === '+') pieces.push([{ text: added, end: (lines[next - 1] ?? lines[next])?.end ?? usual }])
      else next++
    }
  }
  const result = [...pieces, lines.slice(next)].flat()
  const endsOpen = lines.at(-1)?.end === ''
  return joinLines(
    result.map((line, index) => ({ ...line, end: endsOpen && index === result.length - 1 ? '' : line.end || usual })),
  )
}

function locate(lines: readonly Line[], hunk: Hunk, from: number, path: string): number {
  const find = (wanted: readonly string[], start: number): number => {
    const tidiers = [(line: string) => line, (line: string) => line.trimEnd(), (line: string) => line.trim()]
    for (const tidy of tidiers) {
      for (let at = start; at + wanted.length <= lines.length; at++) {
        if (wanted.every((line, index) => tidy(line) === tidy(lines[at + index]?.text ?? ''))) return at
      }
    }
    throw new Miss(
      `These lines are not in ${path} after line ${start}:\n${wanted.join('\n')}\nNo file was changed. Give hunks in the file's order.`,
      joinLines(lines),
      wanted.join('\n'),
    )
  }
  const anchored = hunk.anchors.reduce((start, anchor) => find([anchor], start) + 1, from)
  const old = hunk.lines.filter(({ mark }) => mark !== '+').map(({ text }) => text)
  if (old.length === 0 && hunk.numbered && lines.length > 0) {
    throw new Error(`Line numbers do not place a hunk in ${path}. Give it a few unchanged lines. No file was changed.`)
  }
  if (old.length === 0) return hunk.anchors.length > 0 && !hunk.atEnd ? anchored : lines.length
  // A hunk may repeat its anchor as its first line.
  const start = hunk.anchors.at(-1) === old[0]?.trim() ? anchored - 1 : anchored
  return find(old, hunk.atEnd ? Math.max(start, lines.length - old.length) : start)
}
