import { form, none, type Form } from './forms.ts'

/** `+ref` forces, `:ref` deletes, and a URL is another place. */
const plainRefs: Form['operands'] = (operands) => operands.every((operand) => /^\w[\w./-]*$/.test(operand))

const tests = {
  flags: 'qsvx',
  valued: 'kt',
  long: 'run watch verbose quiet silent bail coverage runInBand reporter= tb= maxfail= lf grep= testNamePattern=',
}
const cargo = {
  flags: 'qv',
  valued: 'pj',
  long: 'release workspace all all-targets all-features lib tests locked offline nocapture features= package=',
}
const runners = 'npm|pnpm|yarn|bun'

/** Everyday commands that write or run something, with the arguments that one "always allow" may stand for. */
export const workingForms: readonly Form[] = [
  form('mkdir', { flags: 'pv' }),
  form('touch|sleep|which'),
  form('git init', { flags: 'q', valued: 'b' }),
  form('git add', { flags: 'ANuv', long: 'all update' }),
  form('git commit', { flags: 'aqsv', valued: 'm', long: 'all quiet signoff allow-empty message message=' }),
  form('git switch', { flags: 'q', valued: 'c', operands: plainRefs }),
  // Without `-b` its operand may be a file, whose changes it would throw away.
  form('git checkout -b', { flags: 'q', operands: plainRefs }),
  form('git stash', { flags: 'qu', valued: 'm', operands: none }),
  form('git stash push|show', { flags: 'pqu', valued: 'm' }),
  form('git fetch', { flags: 'qv', long: 'all tags quiet', operands: plainRefs }),
  form('git pull', { flags: 'qv', long: 'ff-only quiet', operands: plainRefs }),
  form('git push', { flags: 'quv', long: 'set-upstream quiet verbose', operands: plainRefs }),
  form('gh pr|issue|run|repo view|list|status|diff|checks', { valued: 'L', long: 'json comments state limit' }),
  form(`${runners} test`, tests),
  // What a script makes of an argument is not known.
  form(`${runners} run NAME`, { flags: 's', long: 'silent', operands: none }),
  form(`${runners} install|ci`, { long: 'frozen-lockfile ignore-scripts no-audit no-fund silent', operands: none }),
  form(`${runners} ls|list|outdated|why`, { long: 'json all depth=' }),
  ...['', 'npx ', 'bunx ', 'pnpm exec ', 'uv run ', 'poetry run ', 'bundle exec '].flatMap((runner) => [
    form(`${runner}pytest|jest|vitest|mocha|rspec`, tests),
    form(`${runner}tsc|eslint|oxlint|mypy|pyright`, { valued: 'p', long: 'noEmit pretty quiet strict' }),
    form(`${runner}ruff check`, { flags: 'q' }),
  ]),
  form('cargo build|check|test|clippy|doc', cargo),
  form('go build|test|vet', { flags: 'v', other: /^-(race|short|cover|run|(run|count|timeout)=.*)$/ }),
  form('dotnet build|test', { valued: 'c', long: 'no-restore no-build' }),
  form('make', { flags: 'ks', other: /^-j\d*$/, operands: none }),
  form('make all|build|check|test|lint', { flags: 'ks', other: /^-j\d*$/, operands: none }),
  form('pip|pip3 list|show|freeze'),
  form('docker ps|images|logs', { flags: 'aq', long: 'all tail' }),
  form('docker compose ps|logs', { flags: 'aq', long: 'all tail' }),
  form('docker compose up', { flags: 'd', long: 'detach build wait' }),
]
