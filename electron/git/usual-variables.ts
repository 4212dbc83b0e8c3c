type Variables = Readonly<Record<string, string | undefined>>

let login: Variables = {}
let loading: Promise<unknown> | undefined

/**
 * An app that is started from the Dock has a bare PATH, without git-lfs, git-crypt or the user's own git. So every call
 * of git waits for the login shell's variables, and none has to ask for them.
 */
export function useLoginVariables(variables: Promise<Variables>, until: Promise<unknown>): void {
  // Whoever reads the login shell reports its failure.
  loading = Promise.allSettled([variables.then((loaded) => (login = loaded))])
  void Promise.allSettled([loading, until]).then(() => (login = {}))
}

/** What git gets beneath a caller's own variables. */
export async function usualVariables(): Promise<Variables> {
  await loading
  return usualVariablesNow()
}

/** For those that cannot wait. */
export function usualVariablesNow(): Variables {
  return { ...process.env, ...login }
}
