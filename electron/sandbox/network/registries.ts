import { join } from 'node:path'
import { uniqBy } from 'es-toolkit'
import type { Variables } from '../../system/environment.ts'
import { namesInReach } from '../../system/stats.ts'
import type { KindName } from '../tools/catalog.ts'
import { filesAmong, problemWith, readText, readToolSettings, settingsIn } from '../tools/read.ts'
import { authorityOf, type Destination, destinationOf, isAmong } from './destination.ts'

/** The patterns are tried on `name=value`, for each variable and for each setting in the tool's files. */
interface Tool {
  readonly files: readonly KindName[]
  /** The settings whose values name registries. */
  readonly names: RegExp
  /** A setting that takes the place of the public registry. */
  readonly replaces: RegExp
  /** The public registry, and the hosts that it sends downloads to. */
  readonly defaults: readonly string[]
}

const pypi = ['pypi.org', 'files.pythonhosted.org']
const central = ['repo.maven.apache.org', 'repo1.maven.org']

const tools: Record<string, Tool> = {
  'npm, pnpm, yarn, bun and corepack': {
    files: ['npm', 'pnpm', 'pnpmYaml', 'yarn', 'yarnYaml', 'bun'],
    names:
      /^((p?npm_config_)?("?@[^=]+:)?registry"?|(yarn|bun_config|corepack_npm)_registry|yarn_npm_registry_server|([^=]+\.)?npmRegistryServer|(registries|install\.(registry|scopes))[^=]*)=/i,
    replaces: /^(npm_config_)?registry=./i,
    defaults: ['registry.npmjs.org', 'registry.yarnpkg.com', 'repo.yarnpkg.com'],
  },
  'pip and poetry': {
    files: ['pip', 'poetry'],
    names: /^((pip_|\w+\.)((extra.)?index.url|find.links)|(poetry_)?repositories[^=]+url|poetry_pypi_mirror_url)=/i,
    replaces: /^(pip_|global\.|install\.)index.url=./i,
    defaults: pypi,
  },
  uv: {
    files: ['uv'],
    names: /^(uv_|pip\.)?((extra.)?index.url|default.index|index|find.links)=/i,
    replaces: /^((uv_)?(index[-_]url|default.index)=.|index\.default=true)/i,
    defaults: pypi,
  },
  conda: {
    files: ['conda'],
    names: /^(conda_|mamba_)?((default_|custom_|custom_multi|mirrored_)?channels(\.[^=]+)?|channel_alias)=/i,
    replaces: /^(conda_|mamba_)?channel_alias=./i,
    defaults: ['conda.anaconda.org'],
  },
  "conda's default channels": {
    files: ['conda'],
    names: /^default_channels=/,
    replaces: /^(default_channels=|channels=nodefaults)/,
    defaults: ['repo.anaconda.com'],
  },
  cargo: {
    files: ['cargo'],
    names: /^(source\.[^=]+\.registry|(cargo_)?registries[^=]+index)=/i,
    replaces: /^source\.crates-io\.replace-with=/,
    defaults: ['index.crates.io', 'static.crates.io', 'crates.io'],
  },
  go: { files: ['go'], names: /^GOPROXY=/, replaces: /^GOPROXY=./, defaults: ['proxy.golang.org'] },
  "go's checksums": {
    files: ['go'],
    names: /^GOSUMDB=/,
    replaces: /^GOSUMDB=(off|.* http)/,
    defaults: ['sum.golang.org'],
  },
  maven: {
    files: ['maven'],
    names: /^(settings\.[^=]*(mirror|repository)\.url|MVNW_REPOURL)=/i,
    replaces: /^settings\.mirrors\.mirror\.mirrorOf=(?!.*!central)(.*,)?\s*(\*|external:\*|central)\s*(,|$)/,
    defaults: central,
  },
  gem: {
    files: ['gem', 'bundler'],
    names: /^(:?sources|BUNDLE_MIRROR__[^=]+)=/,
    replaces: /^BUNDLE_MIRROR__(ALL|HTTPS:\/\/RUBYGEMS__ORG\/?)=/,
    defaults: ['rubygems.org', 'index.rubygems.org'],
  },
  nuget: {
    files: ['nuget'],
    names: /^configuration\.packageSources\.add\.@_value=/,
    replaces: /^configuration\.packageSources\.clear=/,
    defaults: ['api.nuget.org', 'globalcdn.nuget.org'],
  },
  composer: {
    files: ['composer'],
    names: /^repositories[^=]*\.url=/,
    replaces: /^repositories\.packagist(\.org)?(\.url=|=false)/,
    defaults: ['repo.packagist.org', 'packagist.org'],
  },
}

// A build names Gradle's repositories itself, so no setting of the user's rules these out.
const gradleDefaults = [...central, 'plugins.gradle.org', 'plugins-artifacts.gradle.org', 'services.gradle.org']

/** The package registries that the user's tools are set to use. No file in the workspace `root` has a say. */
export async function registriesOf(
  env: Variables,
  home: string,
  root?: string,
): Promise<{ registries: Destination[]; problems: string[] }> {
  const { files, problems } = await readToolSettings(env, home, root)
  const registries = Object.values(tools).flatMap((tool) => {
    const trees = files.filter(({ kind }) => tool.files.includes(kind)).map(({ tree }) => tree ?? {})
    const lines = [...settingsIn(trees), ...Object.entries(env)].map(([name, value]) => `${name}=${value}`)
    const named = lines
      .filter((line) => tool.names.test(line))
      .flatMap((line) => destinationsIn(expanded(line.slice(line.indexOf('=')), env)))
    const defaults = tool.defaults.map(overHttps)
    const usesDefaults = !lines.some((line) => tool.replaces.test(line)) || named.some((one) => isAmong(defaults, one))
    return usesDefaults ? [...named, ...defaults] : named
  })
  registries.push(...gradleDefaults.map(overHttps))
  for (const script of gradleScripts(env.GRADLE_USER_HOME || join(home, '.gradle'), root)) {
    try {
      // They are programs, so only an address that is written out after `url` or `maven` can be known.
      const code = readText(script).replace(/^\s*(\/\/|\/?\*).*/gm, '')
      registries.push(...(code.match(/(url|maven)\b[\s=(]*(uri\()?["']http[^"']+/gi) ?? []).flatMap(destinationsIn))
    } catch (error) {
      problems.push(problemWith(script, error))
    }
  }
  return { registries: uniqBy(registries, authorityOf), problems }
}

function overHttps(host: string): Destination {
  return { host, port: 443 }
}

function expanded(text: string, env: Variables): string {
  return text.replace(
    /\$\{(?:env\.)?(\w+)(?:\?|:?-([^}]*))?\}/g,
    (_all, name: string, fallback?: string) => env[name] || (fallback ?? ''),
  )
}

function destinationsIn(text: string): Destination[] {
  return (text.match(/https?:\/\/[^\s,|"']+/gi) ?? []).flatMap((url) => destinationOf(url) ?? [])
}

function gradleScripts(folder: string, root?: string): string[] {
  const more = namesInReach(join(folder, 'init.d'))
  const names = ['init.gradle', 'init.gradle.kts', ...more.map((name) => join('init.d', name))]
  return filesAmong(
    names.filter((name) => /\.gradle(\.kts)?$/.test(name)).map((name) => join(folder, name)),
    root,
  )
}
