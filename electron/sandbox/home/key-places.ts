import { delimiter, isAbsolute, join } from 'node:path'
import type { Variables } from '../../system/environment.ts'
import { isWithin } from '../../system/paths.ts'
import { configHome } from '../../system/user-home.ts'
import { isSecretName } from '../credentials.ts'
import { filesAmong, realPathOf } from '../tools/read.ts'

const inHome = `
  .ssh .gnupg .aws .azure .kube .oci .docker/config.json .netrc .git-credentials .pgpass .my.cnf .pypirc .npmrc
  .vault-token .terraformrc .terraform.d/credentials.tfrc.json .password-store .pki .mozilla .cargo/credentials
  .cargo/credentials.toml .gem/credentials .local/share/gem/credentials .local/share/keyrings .local/share/uv/credentials
  .m2/settings.xml .m2/settings-security.xml .gradle/gradle.properties .composer/auth.json .conda/tokens
  .cache/huggingface/token .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json
  .local/share/opencode/auth.json Library/Keychains Library/Cookies`

const inConfig =
  'gcloud gh glab-cli git/credentials op sops rclone containers/auth.json composer/auth.json pypoetry/auth.toml google-chrome chromium'

/** The machine's own. Their modes guard most of them, but not from a user who is root, as in a container. */
const inSystem = `
  /etc/shadow /etc/gshadow /etc/ssl/private /etc/krb5.keytab /etc/kubernetes /etc/rancher /etc/apt/auth.conf
  /etc/apt/auth.conf.d /Library/Keychains/System.keychain`

/** What in the folder that a variable names holds keys. */
const byVariable: Record<string, string> = {
  KUBECONFIG: '.',
  AWS_CONFIG_FILE: '.',
  AZURE_CONFIG_DIR: '.',
  CLOUDSDK_CONFIG: '.',
  GNUPGHOME: '.',
  GH_CONFIG_DIR: '.',
  DOCKER_CERT_PATH: '.',
  NETRC: '.',
  PGPASSFILE: '.',
  PGSSLKEY: '.',
  PIP_CLIENT_CERT: '.',
  PASSWORD_STORE_DIR: '.',
  TF_CLI_CONFIG_FILE: '.',
  XAUTHORITY: '.',
  XDG_CONFIG_HOME: '.',
  XDG_STATE_HOME: '.',
  XDG_RUNTIME_DIR: '.',
  XDG_DATA_HOME: 'keyrings gem/credentials uv/credentials opencode/auth.json',
  CARGO_HOME: 'credentials credentials.toml',
  CLAUDE_CONFIG_DIR: '.credentials.json',
  CODEX_HOME: 'auth.json',
  COMPOSER_HOME: 'auth.json',
  DOCKER_CONFIG: 'config.json',
  GRADLE_USER_HOME: 'gradle.properties',
  HF_HOME: 'token stored_tokens',
  POETRY_CONFIG_DIR: 'auth.toml',
}

export function under(folder: string, names: string): string[] {
  return names
    .trim()
    .split(/\s+/)
    .map((name) => join(folder, name))
}

/** Where the user's keys are, or would be after a login: each by its own name, and by its real path. */
export function keyPlaces(env: Variables, home: string): string[] {
  const named = Object.entries(env).flatMap(([variable, value]) => {
    const names = byVariable[variable]
    if (names)
      return value
        .split(delimiter)
        .filter((path) => isAbsolute(path))
        .flatMap((path) => under(path, names))
    // Such as GOOGLE_APPLICATION_CREDENTIALS. The path in a COOKIE_PATH is no folder of keys.
    if (!isSecretName(variable) || !isAbsolute(value)) return []
    return /DIR(ECTORY)?$/.test(variable) ? [join(value, '.')] : filesAmong([value])
  })
  const places = [...under(home, inHome), ...under(configHome(env, home), inConfig), ...under('/', inSystem), ...named]
  return [...new Set(places.flatMap((place) => [place, realPathOf(place) ?? place]))].filter(
    (place) => !isWithin(place, home),
  )
}
