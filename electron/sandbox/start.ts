import type { WorkspaceRecord } from '../db/workspaces.ts'
import { ownedByHost } from '../processes/owner.ts'
import type { Variables } from '../system/environment.ts'
import { Enclosure } from './enclosure.ts'
import type { Layout } from './layout.ts'
import type { Monitor } from './monitor/client.ts'
import type { SandboxNeeds } from './needs.ts'
import { isAmong } from './network/destination.ts'
import { createProxy } from './network/proxy.ts'
import { registriesOf } from './network/registries.ts'
import { planLayout } from './plan-layout.ts'

interface Start extends Pick<Layout, 'git' | 'guarded' | 'runsLater' | 'temporary' | 'copies'> {
  readonly env: Variables
  /** About a host that is none of the user's registries. */
  judgeHost(host: string): Promise<string | null>
  /** Takes what the next command should be told. */
  remark(text: string): void
}

export interface Started {
  readonly enclosure: Enclosure
  readonly monitor: Monitor | null
  /** The variables that go with its home. */
  readonly env: Variables
  /** Call it once the enclosure has closed. */
  release(): void
}

/** Puts a workspace's sandbox together from the user's settings, and starts it. */
export async function startSandbox(
  needs: SandboxNeeds,
  record: WorkspaceRecord,
  { env, judgeHost, remark, ...parts }: Start,
): Promise<Started> {
  const { db, home, sandboxSupport, settings } = needs
  const { directory: root, projectId, port } = record
  const availability = await sandboxSupport.check()
  if (!('program' in availability)) throw new Error(availability.problem)
  const [monitor, folder] = [needs.monitor(), needs.folder()]
  const places = { root, standIn: home.sandboxHome(projectId), data: [home.root, folder] }
  const { layout, variables, release, ...planned } = await planLayout({
    ...parts,
    ...places,
    env,
    extra: settings().sandbox.read,
  })
  try {
    const { registries, problems } = await registriesOf(env, layout.home.real, root)
    for (const problem of [...planned.problems, ...problems]) remark(problem)
    const proxy = createProxy({
      env,
      registries,
      judge: async (destination) => (isAmong(registries, destination) ? null : judgeHost(destination.host)),
      onRefusal: remark,
    })
    const enclosure = await Enclosure.start({
      ...availability,
      layout,
      folder,
      port,
      monitor,
      owner: ownedByHost(db),
      toProxy: (socket) => proxy.emit('connection', socket),
      // No ordinary user can listen on a lower port.
      localRegistries: registries.filter(
        (each) => /^(localhost|127\.0\.0\.1|::1)$/.test(each.host) && each.port > 1023,
      ),
    })
    return { enclosure, monitor, env: variables, release }
  } catch (error) {
    release()
    throw error
  }
}
