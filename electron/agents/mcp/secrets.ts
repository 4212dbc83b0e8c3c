import type { Variables } from '../../system/environment.ts'
import { secretFilesAmong } from '../consent/secret-files.ts'
import { SecretWatch } from '../consent/secret-watch.ts'
import type { Keys } from '../providers/keys.ts'

/** For the host, the providers' keys and the values in a workspace's secret files, as they are when it asks. */
export function secretsIn(root: string, keys: Keys, env: Variables): () => Promise<readonly string[]> {
  let watch: SecretWatch | undefined
  return async () => {
    const known = await keys.secrets(env)
    watch ??= new SecretWatch(root, known, (paths) => secretFilesAmong(root, paths))
    await watch.refresh()
    return watch.values
  }
}
