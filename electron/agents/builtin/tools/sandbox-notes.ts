/** What the model is told of the sandbox before it begins. */
export const aboutSandbox = `Shell commands run in a sandbox, without asking the user.

- They can write the workspace and /tmp, use git, and install packages from the usual registries. The user is asked once about any other host.
- Give a server the port in $PLEACH_PORT, or one of the nine after it. Later commands and the user's browser reach it there.
- They cannot see the user's home, keys or local services, nor change git's hooks and config, or files that have no backup.
- If a command needs any of that, such as \`git push\`, \`git init\` or Docker, give the reason in \`outside\`, and the user is asked.`

const wayOut = 'If the task needs this, send the command again with `outside` set to the reason, and the user is asked.'

const signsOfConfinement =
  /read-only file system|permission denied|not permitted|resource busy|could not resolve|name resolution|EAI_AGAIN|ENOTFOUND|network is unreachable|connection refused|ECONNREFUSED|failed to connect|cannot connect|no new privileges|E401|unauthorized|authentication|credentials/i

/** Why the sandbox may have stood in a command's way. `failure` is the end of its output, if it failed. */
export function refusalNote(remarks: readonly string[], failure: string, home: string | undefined): string {
  if (remarks.length > 0) return ['\nFrom the sandbox:', ...remarks.map((text) => `- ${text}`), wayOut].join('\n')
  const lacksHome = failure
    .split('\n')
    .some((line) => home && line.includes(`${home}/.`) && /no such file|ENOENT/i.test(line))
  if (!lacksHome && !signsOfConfinement.test(failure)) return ''
  return `\nIt ran in the sandbox, which hides the user's home, keys and local services, and lets it write only the workspace and /tmp. ${wayOut}`
}
