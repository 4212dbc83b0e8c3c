import type { Variables } from '../system/environment.ts'
import { isSecretName, withoutCredentials } from './credentials.ts'
import { portableGitSettings, type GitSetting } from './git-settings.ts'

function anyOf(names: string): RegExp {
  return new RegExp(`^(${names.trim().split(/\s+/).join('|')})$`, 'i')
}

/** Ways to the user's agents, desktop, services and keys. */
const services = anyOf(`
  SSH_.* GPG_.* GNUPGHOME KRB5.* .*ASKPASS.* GIT_SSH.* .*_SOCK(ET)? DBUS_.* (WAYLAND_)?DISPLAY XAUTHORITY SWAYSOCK
  SESSION_MANAGER GNOME_KEYRING_.* PULSE_SERVER TMUX(_PANE)? STY NVIM KITTY_LISTEN_ON VSCODE_(IPC|GIT)_.*
  DOCKER_(HOST|CONTEXT|CONFIG|CERT_PATH) CONTAINER_HOST KUBECONFIG AWS_CONFIG_FILE CLOUDSDK_CONFIG AZURE_CONFIG_DIR
  GH_CONFIG_DIR NETRC PGPASSFILE (OP|BW)_SESSION.* BUNDLE_.*__(COM|ORG|NET|IO|DEV) PLEACH_HOME`)

/** Without these, each tool looks in the home for its cache and its settings, and so finds the stand-in's. */
const places = anyOf(`
  XDG_(CACHE|CONFIG|DATA|STATE)_HOME XDG_RUNTIME_DIR .*_CACHE_?(DIR|FOLDER|HOME|PATH)
  p?npm_config_(cache|userconfig|(store|state)[-_]dir|devdir) YARN_GLOBAL_FOLDER COREPACK_HOME DENO_DIR BUN_INSTALL
  NODE_COMPILE_CACHE PIP_CONFIG_FILE UV_CONFIG_FILE POETRY_(CONFIG_DIR|DATA_DIR|VIRTUALENVS_PATH) PYTHONPYCACHEPREFIX
  CONDARC CONDA_PKGS_DIRS CARGO_(HOME|(BUILD_)?TARGET_DIR) S?CCACHE_DIR GO(PATH|MODCACHE|CACHE|TMPDIR|ENV)
  GRADLE_USER_HOME MAVEN_USER_HOME GEM_SPEC_CACHE BUNDLE_USER_(HOME|CACHE|CONFIG) NUGET_PACKAGES DOTNET_CLI_HOME
  COMPOSER_HOME HF_HOME PRE_COMMIT_HOME`)

/** What is set anew below. */
const replaced = anyOf(`
  (HTTPS?|ALL|FTP|NO)_PROXY (p?npm_config|YARN|PIP|CARGO|GLOBAL_AGENT)_(HTTPS?[-_]|NO_?)?PROXY
  GIT_CONFIG_(GLOBAL|PARAMETERS|COUNT|KEY_.*|VALUE_.*)`)

const proxyNames = `http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY npm_config_proxy
  npm_config_https_proxy YARN_HTTP_PROXY YARN_HTTPS_PROXY CARGO_HTTP_PROXY`.split(/\s+/)

// JAVA_TOOL_OPTIONS would reach every JVM, but each would then announce it on standard error.
const javaOptionNames = ['MAVEN_OPTS', 'GRADLE_OPTS', 'JAVA_OPTS', 'SBT_OPTS']

const ownHosts = 'localhost,127.0.0.1,::1'

/** The variables of a command in the sandbox. Lay those of `prepareHome` over them. */
export function sandboxVariables(
  env: Variables,
  { proxyUrl, temporary }: { readonly proxyUrl: string; readonly temporary: string },
): Variables {
  const kept: Variables = {}
  for (const [name, value] of Object.entries(env)) {
    if (isSecretName(name) || [services, places, replaced].some((names) => names.test(name))) continue
    // One password among a program's options need not cost it the others.
    const bare = /_OPT(ION)?S$/.test(name)
      ? value.replace(/\S+/g, (option) => withoutCredentials(option) ?? '')
      : withoutCredentials(value)
    if (bare !== null) kept[name] = bare
  }
  const java = javaProxy(new URL(proxyUrl))
  return {
    ...kept,
    ...Object.fromEntries(proxyNames.map((name) => [name, proxyUrl])),
    ...Object.fromEntries(javaOptionNames.map((name) => [name, `${kept[name] ?? ''} ${java}`.trim()])),
    ...gitVariables(env, proxyUrl),
    no_proxy: ownHosts,
    NO_PROXY: ownHosts,
    NODE_USE_ENV_PROXY: '1',
    ELECTRON_GET_USE_PROXY: '1',
    // uv warns each time that it cannot link from its cache, which is on another mount.
    ...(process.platform === 'linux' && { UV_LINK_MODE: 'copy' }),
    TMPDIR: temporary,
    TMP: temporary,
    TEMP: temporary,
  }
}

function javaProxy({ hostname, port }: URL): string {
  return [
    ...['http', 'https'].map((scheme) => `-D${scheme}.proxyHost=${hostname} -D${scheme}.proxyPort=${port}`),
    // Maven 3.9 reads the properties only when told to.
    '-Daether.connector.http.useSystemProperties=true',
  ].join(' ')
}

/** As variables, these win over the repository's own config, which the sandbox sees as it is. */
function gitVariables(env: Variables, proxyUrl: string): Variables {
  const own = Object.entries(env).flatMap(([name, key]): GitSetting[] => {
    const index = /^GIT_CONFIG_KEY_(\d+)$/.exec(name)?.[1]
    return Number(index) < Number(env.GIT_CONFIG_COUNT) ? [[key, env[`GIT_CONFIG_VALUE_${index}`] ?? '']] : []
  })
  const settings: GitSetting[] = [
    ...portableGitSettings(own),
    ['commit.gpgsign', 'false'],
    ['tag.gpgsign', 'false'],
    ['credential.helper', ''],
    ['http.proxy', proxyUrl],
  ]
  const variables: Variables = { GIT_CONFIG_COUNT: String(settings.length) }
  for (const [index, [key, value]] of settings.entries()) {
    variables[`GIT_CONFIG_KEY_${index}`] = key
    variables[`GIT_CONFIG_VALUE_${index}`] = value ?? 'true'
  }
  return variables
}
