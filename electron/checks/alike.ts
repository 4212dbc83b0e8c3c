import type { CheckState } from '../../shared/checks.ts'

type Rule = readonly [pattern: RegExp, stand: string]

/** What differs between any two runs, wherever it stands. */
const always: readonly Rule[] = [
  [/(\/private)?(\/tmp|\/var\/folders)\/[^\s:'")]+|[A-Z]:\\\S*\\Temp\\[^\s:'")]+/g, 'TEMPORARY'],
  [/\b(localhost|127\.0\.0\.1|0\.0\.0\.0):\d{4,5}\b|(\[::1?\]|::[1:]):?\d{4,5}\b/g, 'ADDRESS'],
  [/\bat 0x[\da-f]{6,}/gi, 'at ADDRESS'],
  [/\s*\(\d+(\.\d+)? ?(ms|s)\)$/g, ''],
]

/** The same, but for a line that compares values, where a time or a number may be the very thing that is wrong. */
const outsideComparisons: readonly Rule[] = [
  [/\b\d{4}-\d\d-\d\d[T _][\d:_.,]+Z?|\b\d\d?:\d\d:\d\d([.,]\d+)?/g, 'TIME'],
  [/\s*\b(\d+m ?)?\d+(\.\d+)? ?(ns|[µu]s|ms|s|secs?|seconds?)\b/g, ''],
  [/\b(duration_ms|port|pid|seed)\b([:= ]+)\d+(\.\d+)?/gi, '$1$2N'],
  [/^\(node:\d+\)/g, '(node)'],
  [/\[ *\d+%\]$/g, ''],
  // More tests may pass. Those that fail are still counted.
  [/\s*[,|]? ?\b\d+ (passed|passing|total)\b/g, ''],
  [/^(Test.*) \(\d+\)$/g, '$1'],
  [/^([#ℹ] (tests|suites|pass)|collected|Ran|running|(not )?ok|1\.\.) ?\d+( (item|test)s?\b)?/g, '$1 N'],
]

const comparison = /expect|actual|receiv|assert|\b(got|want|left|right)\b|[^=] [!=]==? |^([-+E] )/i
/** A passing test's line, and those that frame it in TAP. */
const success =
  /^(✓|✔|√|ok\b|PASS\b|--- PASS|=== RUN|# Subtest: |(---|\.\.\.|duration_ms: N|type: 'test')$|\S+\.py \.+$)|( \.\.\. ok| PASSED)$/
const cut = /^\[\d+ of \d+ characters are cut here\./m

/** Code that did not load or build, or a run that gave up: the tests behind it never ran, on either side. */
const earlyEnd =
  /\b(ImportError|ModuleNotFoundError|ERR_MODULE_NOT_FOUND)\b|Error: Cannot find module|Interrupted: \d+ errors? during collection|stopping after \d+ failures?|Failed Suites \d|Test suite failed to run|^SyntaxError: |\[(build|setup) failed\]|^error: could not compile|COMPILATION ERROR|errors? occurred outside of examples/m

/** Whether a failure kept tests from running, so that it would hide a new failure of theirs. */
export function endsEarly({ output }: Failure): boolean {
  return earlyEnd.test(output)
}

/** Vitest ends with its times, and with hints that depend on them. */
const timings = /^ {3}Duration {2}.*(\n+ {3}.*)*/gm

/** `uv run` says what it installs first, which depends on its cache. */
const installing =
  /^ *((Building|Built) \S+( @ \S+|==\S+)|Download(ing|ed) \S+( \([\d.]+[KMG]iB\))?|(Uninstalled|Installed) \d+ packages? in .*)$/gm
/** Python's runners print a character for each test, so every new test changes these lines. */
const progress = /^(\S+\.py )?[.FEsxX]+ *(\[ *\d+%\])?$/gm
const namedFailure = /^(FAILED \S+::|(FAIL|ERROR): )/m

function steadyLines(output: string): string[] {
  const apply = (line: string, rules: readonly Rule[]): string =>
    rules.reduce((text, [pattern, stand]) => text.replaceAll(pattern, stand), line)
  // Without names, only its place among the dots tells one failure from another.
  return (namedFailure.test(output) ? output.replaceAll(progress, '') : output)
    .replaceAll(timings, '')
    .replaceAll(installing, '')
    .split(/[\r\n]+/)
    .flatMap((raw) => {
      const line = apply(raw.trim(), always)
      const steady = comparison.test(line) ? line : apply(line, outsideComparisons)
      return (
        steady
          .replaceAll(/([=_⎯-])\1{3,}/g, '$1')
          .replaceAll(/\s+/g, ' ')
          .trim() || []
      )
    })
}

/**
 * Whether a failure is the same as an earlier one: it has every line of that, in any order, and beside them only lines
 * of passing tests. Whatever cannot be compared whole counts as different.
 */
export function failsAlike(...both: [earlier: Failure, later: Failure]): boolean {
  if (both.some(({ conclusive, output }) => !conclusive || cut.test(output))) return false
  const added = Map.groupBy(steadyLines(both[1].output), (line) => line)
  if (!steadyLines(both[0].output).every((line) => added.get(line)?.pop())) return false
  return [...added.values()].flat().every((line) => success.test(line))
}

type Failure = Pick<CheckState, 'output' | 'conclusive'>
