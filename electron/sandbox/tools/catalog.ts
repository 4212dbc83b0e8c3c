import { join } from 'node:path'
import type { Variables } from '../../system/environment.ts'
import { configHome } from '../../system/user-home.ts'
import type { formats } from './formats.ts'

export interface SettingsKind {
  readonly format: keyof typeof formats
  /** Where the machine's and the user's files may be, the weakest first. */
  readonly system?: readonly (string | undefined)[]
  readonly user: readonly (string | undefined)[]
  /** Where the copy goes in the stand-in home. */
  readonly copy: string
  /** Names that are left out of the copy as credentials, although they do not sound like one. */
  readonly secret?: RegExp
}

export type KindName =
  | ('npm' | 'pnpm' | 'pnpmYaml' | 'yarn' | 'yarnYaml' | 'bun' | 'pip' | 'uv' | 'poetry' | 'conda')
  | ('cargo' | 'go' | 'maven' | 'gem' | 'bundler' | 'nuget' | 'composer' | 'mise')

/** Where the package tools keep their settings, outside any project. `node` is the prefix of the user's Node.js. */
export function settingsKinds(env: Variables, home: string, node?: string): Record<KindName, SettingsKind> {
  const mac = process.platform === 'darwin'
  const config = configHome(env, home)
  const support = mac ? 'Library/Application Support' : '.config'
  const preferences = mac ? 'Library/Preferences' : '.config'
  const native = (folder: string, path: string): string[] => [join(home, folder, path), join(config, path)]
  const under = (folder: string | undefined, path: string): string | undefined => folder && join(folder, path)
  const npm = (name: string): string | undefined => env[`npm_config_${name}`] || env[`NPM_CONFIG_${name.toUpperCase()}`]
  const cargo = env.CARGO_HOME || join(home, '.cargo')
  const conda = [env.CONDA_EXE && join(env.CONDA_EXE, '../..'), env.MAMBA_ROOT_PREFIX]
  return {
    npm: {
      format: 'npmrc',
      system: ['/etc/npmrc', under(node, 'etc/npmrc'), under(npm('prefix'), 'etc/npmrc'), npm('globalconfig')],
      user: [npm('userconfig') || join(home, '.npmrc')],
      copy: '.npmrc',
    },
    pnpm: { format: 'npmrc', user: native(preferences, 'pnpm/rc'), copy: `${preferences}/pnpm/rc` },
    pnpmYaml: {
      format: 'yaml',
      user: native(preferences, 'pnpm/config.yaml'),
      copy: `${preferences}/pnpm/config.yaml`,
    },
    yarn: { format: 'yarnrc', user: [join(home, '.yarnrc')], copy: '.yarnrc' },
    yarnYaml: { format: 'yaml', user: [join(home, '.yarnrc.yml')], copy: '.yarnrc.yml' },
    bun: { format: 'toml', user: [join(home, '.bunfig.toml'), join(config, '.bunfig.toml')], copy: '.bunfig.toml' },
    pip: {
      format: 'pairs',
      system: ['/etc/xdg/pip/pip.conf', '/etc/pip.conf', '/Library/Application Support/pip/pip.conf'],
      user: [join(home, '.pip/pip.conf'), ...native(support, 'pip/pip.conf'), env.PIP_CONFIG_FILE],
      copy: '.config/pip/pip.conf',
      secret: /^client.cert$/,
    },
    uv: {
      format: 'toml',
      system: ['/etc/uv/uv.toml', '/etc/xdg/uv/uv.toml'],
      user: [env.UV_CONFIG_FILE || join(config, 'uv/uv.toml')],
      copy: '.config/uv/uv.toml',
    },
    poetry: {
      format: 'toml',
      user: [...native(support, 'pypoetry/config.toml'), under(env.POETRY_CONFIG_DIR, 'config.toml')],
      copy: `${support}/pypoetry/config.toml`,
    },
    conda: {
      format: 'yaml',
      system: ['/etc/conda', ...conda].flatMap((folder) => [under(folder, '.condarc'), under(folder, 'condarc')]),
      user: [
        join(config, 'conda/.condarc'),
        ...['.conda/.condarc', '.condarc', '.mambarc'].map((name) => join(home, name)),
        env.CONDARC,
      ],
      copy: '.condarc',
    },
    cargo: { format: 'toml', user: [join(cargo, 'config.toml'), join(cargo, 'config')], copy: '.cargo/config.toml' },
    go: {
      format: 'pairs',
      user: env.GOENV ? [env.GOENV] : native(support, 'go/env'),
      copy: `${support}/go/env`,
      secret: /^GOAUTH$/,
    },
    maven: {
      format: 'xml',
      system: ['/etc/maven/settings.xml', under(env.MAVEN_HOME || env.M2_HOME, 'conf/settings.xml')],
      user: [join(home, '.m2/settings.xml')],
      copy: '.m2/settings.xml',
      secret: /^server$/,
    },
    gem: {
      format: 'yaml',
      system: ['/etc/gemrc'],
      user: [join(config, 'gem/gemrc'), join(home, '.gemrc')],
      copy: '.gemrc',
    },
    bundler: {
      format: 'yaml',
      user: [env.BUNDLE_USER_CONFIG || join(home, '.bundle/config')],
      copy: '.bundle/config',
      // A login is kept under the name of its host.
      secret: /^BUNDLE_(?!MIRROR__|BUILD__).*__/,
    },
    nuget: {
      format: 'xml',
      user: [join(config, 'NuGet/NuGet.Config'), join(home, '.nuget/NuGet/NuGet.Config')],
      copy: '.nuget/NuGet/NuGet.Config',
      secret: /^(config|clientCertificates|apikeys)$/,
    },
    composer: {
      format: 'json',
      user: [join(config, 'composer/config.json'), join(env.COMPOSER_HOME || join(home, '.composer'), 'config.json')],
      copy: '.composer/config.json',
      secret: /oauth$|^(http-basic|bearer|custom-headers)$/,
    },
    mise: {
      format: 'toml',
      user: [join(config, 'mise/config.toml')],
      copy: '.config/mise/config.toml',
      secret: /^env$/,
    },
  }
}
