import { form, none, type Form } from './forms.ts'

const count = /^-\d+$/
const diffs = `stat shortstat numstat summary name-only name-status patch no-patch raw color no-color word-diff check
  unified= diff-filter= find-renames no-renames no-ext-diff no-textconv ignore-all-space ignore-space-change relative`
const commits = `oneline graph decorate no-decorate all branches tags remotes reverse merges no-merges first-parent follow
  abbrev-commit left-right count pretty format= date= max-count= skip= since= until= after= before= author= grep=`
const searches = `line-number ignore-case word-regexp line-regexp fixed-strings invert-match count files-with-matches
  files-without-match only-matching with-filename no-filename quiet color context= after-context= before-context=
  max-count= regexp=`

/** Without `--list`, a name is one to create. */
const onlyPatterns: Form['operands'] = (operands, args) => none(operands) || /^(-l|--list)$/.test(args[0] ?? '')

/** The commands that change nothing, start nothing, and read only what their words name or the working folder. */
export const readingForms: readonly Form[] = [
  form('pwd|true|false', { flags: 'LP', operands: none }),
  form('cd', { operands: (operands, args) => operands.length === 1 && args.length === 1 }),
  form('echo', { other: /^/ }),
  form('basename|dirname|dir|type'),
  form('ls', { flags: '1aAcCdFGghilnpRrSstUuX', long: 'all almost-all color recursive group-directories-first' }),
  form('tree', { flags: 'adfFhis', valued: 'LIP', long: 'dirsfirst gitignore noreport' }),
  form('du', { flags: 'achkmsx', valued: 'd', long: 'max-depth= summarize human-readable' }),
  form('stat|file', { flags: 'b', long: 'format= brief mime mime-type' }),
  form('cat', { flags: 'AbeEnstTv', long: 'number' }),
  form('nl', { valued: 'bw' }),
  form('head|tail', { flags: 'qv', valued: 'nc', long: 'lines= bytes=', other: count }),
  form('wc', { flags: 'clLmw', long: 'lines words bytes chars' }),
  form('cut', { flags: 's', valued: 'bcdf' }),
  form('tr', { flags: 'cds' }),
  form('sort', { flags: 'bdfghnrsuV', valued: 'kt', long: 'reverse unique numeric-sort' }),
  // Its second operand is a file to write.
  form('uniq', { flags: 'cdiu', operands: (operands, args) => none(operands) || args.length === 1 }),
  form('cmp', { flags: 'ls' }),
  form('diff', { flags: 'bBiquw', valued: 'U', long: 'brief unified color' }),
  form('sed', {
    flags: 'n',
    operands: ([script = ''], args) => args[1] === script && /^(\d+|\$)(,(\d+|\$))?p$/.test(script),
  }),
  form('grep', {
    flags: 'acEFGHhIiLlnoPqrsvwx',
    valued: 'ABCem',
    long: `${searches} recursive extended-regexp include= exclude= exclude-dir=`,
  }),
  form('rg', {
    flags: 'cFHIilNnoPqSsUuvwx',
    valued: 'ABCegMmTt',
    long: `${searches} files hidden no-ignore smart-case no-heading heading multiline glob= type= max-depth= sort=`,
  }),
  form('find', {
    other:
      /^-(\d+[a-zA-Z]?|i?(name|path|regex)|type|(max|min)depth|size|[acm](time|min)|newer|empty|perm|not|a|and|o|or|prune|print0?)$/,
  }),
  form('git status', { flags: 'bsvz', long: 'short branch porcelain ignored untracked-files', other: /^-u(no|all)?$/ }),
  form('git diff', { flags: 'bMpRwz', long: `${diffs} cached staged merge-base quiet exit-code`, other: /^-U\d+$/ }),
  form('git log|show|rev-list', { flags: 'iMpswz', valued: 'nSG', long: `${diffs} ${commits}`, other: /^-U?\d+$/ }),
  form('git shortlog', { flags: 'ens', long: commits }),
  form('git reflog', { long: commits, other: count, operands: none }),
  form('git blame', { flags: 'elsw', valued: 'L', long: 'porcelain line-porcelain date=' }),
  form('git grep', { flags: 'cEFhIiLlnPqvw', valued: 'ABCe', long: `${searches} cached` }),
  form('git ls-files', { flags: 'cdimostz', long: 'cached deleted modified others ignored stage exclude-standard' }),
  form('git ls-tree', { flags: 'dlrtz', long: 'name-only' }),
  form('git cat-file', { flags: 'epst' }),
  form('git check-ignore', { flags: 'qv' }),
  form('git merge-base', { long: 'is-ancestor' }),
  form('git describe', { long: 'tags always long abbrev=' }),
  form('git rev-parse', { flags: 'q', long: 'abbrev-ref short verify quiet show-toplevel is-inside-work-tree' }),
  form('git branch', {
    flags: 'alrv',
    long: 'list all remotes verbose show-current merged no-merged contains sort= format=',
    operands: onlyPatterns,
  }),
  form('git tag', { flags: 'ln', long: 'list sort=', operands: onlyPatterns }),
  form('git remote', { flags: 'v', operands: none }),
  form('git stash|worktree list', { long: 'porcelain', operands: none }),
]
