import { chmod, mkdir, readdir, readFile, rm, symlink } from 'node:fs/promises'
import { dirname, join, relative } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { sandboxVariables } from '../../electron/sandbox/environment.ts'
import { prepareHome, type PreparedHome } from '../../electron/sandbox/home.ts'
import { clearMountPoint } from '../../electron/sandbox/home/stand-in.ts'
import { authorityOf } from '../../electron/sandbox/network/destination.ts'
import { registriesOf } from '../../electron/sandbox/network/registries.ts'
import { Scratch } from '../support/scratch.ts'

/** A scratch folder with `home`, `project` and `data` in it. Paths are relative to it. */
class Disk extends Scratch {
  readonly standIn = this.at('data/stand-in')

  constructor() {
    super()
    onTestFinished(() => this.remove())
  }

  at(path: string): string {
    return join(this.root, path)
  }

  /** A content of `-> path` makes a link, and one of `#!` a program. */
  async put(files: Record<string, string>): Promise<void> {
    for (const [name, content] of Object.entries(files)) {
      const path = this.at(name)
      await mkdir(dirname(path), { recursive: true })
      await rm(path, { recursive: true, force: true })
      if (content.startsWith('-> ')) await symlink(this.at(content.slice(3)), path)
      else await this.write(path, content)
      if (content === '#!') await chmod(path, 0o755)
    }
  }

  async prepare(extra: string[] = []): Promise<PreparedHome> {
    const prepared = await prepareHome({ env: this.env, standIn: this.standIn, root: this.directory, extra })
    const own = (paths: string[]): string[] =>
      paths.map((path) => relative(this.root, path)).filter((path) => !path.startsWith('..'))
    return { ...prepared, visible: own(prepared.visible), hidden: own(prepared.hidden) }
  }
}

const settings = {
  'home/.npmrc':
    '\uFEFFregistry=https://npm.example/\r\n; note\r\n@auth:registry=https://${SCOPED}:8443/\r\n//npm.example/:_authToken=SECRET\r\nhttps-proxy=http://proxy.example\r\n',
  'home/.yarnrc': '# yarn\n"@b:registry" "https://yarn.example"\n"//yarn.example/:_authToken" SECRET\n',
  'home/.yarnrc.yml': 'npmScopes:\n  c:\n    npmRegistryServer: https://berry.example\n    npmAuthToken: SECRET\n',
  'home/.bunfig.toml': '[install.scopes]\nd = { url = "https://bun.example", token = "SECRET" }\n',
  'home/.config/pip/pip.conf':
    '[global]\nindex-url: https://me:SECRET@pip.example/simple\nextra-index-url =\n  https://SECRET@one.example\n  http://two.example\n',
  'home/.config/uv/uv.toml': 'cache-dir = "/var/uv"\n[[index]]\nurl = "https://uv.example"\ndefault = true\n',
  'home/.condarc': 'channels:\n  - https://conda.example/t/SECRET/main\n',
  'home/.cargo/config.toml':
    '[source.crates-io]\nreplace-with = "m"\n[source.m]\nregistry = "sparse+https://cargo.example/"\n[registry]\ntoken = "SECRET"\n',
  'home/.config/go/env': 'GOPROXY=https://me:SECRET@go.example,direct\n',
  'home/.m2/settings.xml': `<?xml version="1.0"?><settings><!-- <url>https://no.example</url> -->
    <servers><server><id>m</id><password>SECRET</password></server></servers>
    <mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>https://maven.example/a</url></mirror></mirrors></settings>`,
  'home/.gemrc': ':sources:\n- https://me:SECRET@gem.example/\n',
  'home/.bundle/config': 'BUNDLE_GEM__EXAMPLE: "me:SECRET"\n',
  'home/.nuget/NuGet/NuGet.Config': `<configuration><packageSources><clear/><add key="n" value="https://nuget.example"/></packageSources>
    <packageSourceCredentials><n><add key="ClearTextPassword" value="SECRET"/></n></packageSourceCredentials></configuration>`,
  'home/.composer/config.json':
    '{"repositories":[{"type":"composer","url":"https://php.example"}],"config":{"github-oauth":{"a":"SECRET"}}}',
}

describe.runIf(process.platform === 'linux')('what a sandbox gets from the home', () => {
  test("the registries are those of the user's tools, and a damaged file is only reported", async () => {
    const disk = new Disk()
    await disk.put({
      ...settings,
      'home/.gradle/init.d/a.gradle': '// url "https://no.example"\nmaven { url = uri("https://gradle.example/m2") }',
      'home/.config/pypoetry/config.toml': 'password = "SECRET\n',
      'project/rc': 'registry=https://planted.example',
      'home/.config/pnpm/rc': '-> project/rc',
    })
    const env = {
      SCOPED: 'scoped.example',
      COREPACK_NPM_REGISTRY: 'http://localhost:4873',
      UV_INDEX: 'x=https://x.example',
    }
    const { registries, problems } = await registriesOf(env, disk.at('home'), disk.directory)
    const found = registries.map(authorityOf)
    const hosts = 'berry bun cargo conda gem go gradle maven npm nuget one php pip uv x yarn'.split(' ')
    expect(found.filter((name) => name.includes('.example')).sort()).toEqual(
      [...hosts.map((name) => `${name}.example:443`), 'scoped.example:8443', 'two.example:80'].sort(),
    )
    expect(found).toEqual(expect.arrayContaining(['localhost:4873', 'rubygems.org:443', 'repo.packagist.org:443']))
    expect(found.filter((name) => /npmjs|pypi|crates|proxy.golang|nuget.org/.test(name))).toEqual([])
    expect(problems).toEqual([expect.stringMatching(/^Cannot read .*pypoetry\/config.toml \((?!.*SECRET)/s)])

    const plain = await registriesOf({ PIP_INDEX_URL: 'https://pypi.org/simple' }, disk.at('data'))
    expect(plain.registries.map(authorityOf)).toEqual(
      expect.arrayContaining(['files.pythonhosted.org:443', 'static.crates.io:443']),
    )
  })

  test('the stand-in gets the settings without credentials, and never through a link that a command left', async () => {
    const disk = new Disk()
    await disk.repo()
    await disk.put({
      ...settings,
      'home/.gitconfig': `[user]\nname = "A \\"B\\""\nsigningKey = SECRET\n[commit]\ngpgSign\n[pull]\nrebase\n[credential]\nhelper = store
        [http "https://a.example"]\nextraHeader = X: SECRET\n[url "https://SECRET@a.example/"]\ninsteadOf = a:
        [url "git@b.example:"]\ninsteadOf = https://b.example/\n[core]\nexcludesFile = ~/.ignore
        [includeIf "gitdir:${disk.directory}/"]\npath = ~/.work\n`,
      'home/.work': '[user]\nemail = work@example.invalid\n',
      'home/.ignore': '',
      'home/mine/config.toml': 'mine',
      'data/stand-in/.cargo': '-> home/mine',
      'data/stand-in/.npmrc': '-> home/mine/config.toml',
      'data/stand-in/.ignore': '-> home/mine/new',
      'data/stand-in/.config': 'a file',
      'data/stand-in/.gitconfig/a': 'a folder',
    })
    expect(await disk.prepare()).toMatchObject({ visible: ['home/.ignore'], hidden: [], problems: [] })
    clearMountPoint(disk.standIn, '.ignore', 'file')

    expect([await readdir(disk.at('home/mine')), await disk.read('../home/mine/config.toml')]).toEqual([
      ['config.toml'],
      'mine',
    ])
    expect(await disk.exists(join(disk.standIn, '.ignore'))).toBe(false)
    expect((await disk.git('config', '--file', join(disk.standIn, '.gitconfig'), '--list')).split('\n')).toEqual([
      'user.name=A "B"',
      'pull.rebase',
      `core.excludesfile=${disk.at('home/.ignore')}`,
      'user.email=work@example.invalid',
    ])
    const copy = (name: string): Promise<string> => readFile(name.replace('home', disk.standIn), 'utf8')
    expect((await Promise.all(Object.keys(settings).map(copy))).join('')).not.toMatch(/SECRET|proxy\.example|\/var\/uv/)
    expect(await copy('home/.nuget/NuGet/NuGet.Config')).toContain('key="n"')
    expect(await copy('home/.config/pnpm/rc')).toContain(`store-dir=${disk.at('home/.local/share/pnpm/store')}\n`)
    const env = { SCOPED: 'scoped.example' }
    expect(await registriesOf(env, disk.standIn)).toEqual(await registriesOf(env, disk.at('home')))

    await rm(disk.at('home/.condarc'))
    await disk.put({ 'home/.gitconfig': '[broken' })
    expect((await disk.prepare()).problems).toEqual([expect.stringContaining('goes without your git settings')])
    expect(await disk.exists(join(disk.standIn, '.condarc'))).toBe(false)
  })

  test('toolchains are visible, and keys are not, whatever the workspace points at', async () => {
    const disk = new Disk()
    await disk.put({
      'home/.ssh/id': '#!',
      'home/notes/diary': '',
      'home/notes/bin/python': '#!',
      'home/.cargo/bin/cargo': '#!',
      'home/.cargo/credentials.toml': '',
      'home/.rustup/settings.toml': '',
      'home/node/v1/bin/node': '#!',
      'home/node/v1/include/node/node.h': '',
      'home/node/v1/etc/npmrc': '_auth=SECRET',
      'home/.local/state/shell': '-> home/node/v1',
      'home/.local/bin/ruff': '-> home/.local/share/pipx/ruff/bin/ruff',
      'home/.local/bin/key': '-> home/.ssh/id',
      'home/.local/bin/own': '-> project/own',
      'home/.local/share/pipx/ruff/bin/ruff': '#!',
      'home/.local/share/pipx/ruff/pyvenv.cfg': '',
      'home/.local/share/pnpm/pnpm': '#!',
      'home/.local/share/pnpm/store/v10/a': '',
      'home/python/bin/python3.13': '#!',
      'home/python/lib/python3.13/os.py': '',
      'home/python/private': '',
      'home/ca.pem': '',
      'home/shared/.env': '',
      'project/.venv/bin/python': '-> home/python/bin/python3.13',
      'project/venv/bin/python': '-> home/notes/bin/python',
      'home/older/bin/python3.9': '#!',
      'home/older/lib/python3.9/os.py': '',
      'project/env/bin/python': '-> home/older/bin/python3.9',
      'project/own': '-> home/notes/bin/python',
      'project/bin': '-> home/notes',
      'elsewhere/kube': '',
      'elsewhere/cloud.json': '',
      'elsewhere/config/git/ignore': '',
    })
    const path = [
      'home',
      'home/.local/state/shell/bin',
      'home/.cargo/bin',
      'home/.local/bin',
      'home/.local/share/pnpm',
      'project/bin',
    ]
    Object.assign(disk.env, {
      PATH: [...path.map((folder) => disk.at(folder)), disk.env.PATH].join(':'),
      COOKIE_PATH: '/',
      SSL_CERT_FILE: disk.at('home/ca.pem'),
      KUBECONFIG: `${disk.at('elsewhere/kube')}:${disk.at('elsewhere/missing')}`,
      GOOGLE_APPLICATION_CREDENTIALS: disk.at('elsewhere/cloud.json'),
      XDG_CONFIG_HOME: disk.at('elsewhere/config'),
    })
    const refused = ['~', '~/..', '~/.cargo', '~/.ssh/id', disk.at('project/bin')]
    const { visible, hidden, variables, problems } = await disk.prepare(['~/shared', ...refused])

    expect(visible).toEqual([
      'elsewhere/config/git/ignore',
      'home/.cargo/bin',
      'home/.local/bin',
      'home/.local/share/pipx/ruff',
      'home/.local/share/pnpm/pnpm',
      'home/.local/state/shell',
      'home/.rustup',
      'home/ca.pem',
      'home/node/v1',
      'home/older/bin/python3.9',
      'home/older/lib',
      'home/python/bin/python3.13',
      'home/python/lib',
      'home/shared',
    ])
    expect(hidden).toEqual([
      'elsewhere/cloud.json',
      'elsewhere/config',
      'elsewhere/kube',
      'home/node/v1/etc/npmrc',
      'home/.local/state/shell/etc/npmrc',
      'home/shared/.env',
    ])
    expect(variables).toMatchObject({ HOME: disk.at('home'), RUSTUP_HOME: disk.at('home/.rustup') })
    expect(problems).toEqual(refused.map(() => expect.stringContaining('which stays hidden')))
  })
})

test("a command's variables keep the ordinary, and lose keys, services and the user's caches", () => {
  const ordinary = {
    PATH: '/bin',
    PWD: '/a/task-sk-a-very-long-name-of-a-folder',
    GIT_AUTHOR_NAME: 'A',
    TOKENIZERS_PARALLELISM: 'false',
    COREPACK_INTEGRITY_KEYS: '0',
    PLEACH_PORT: '20000',
    PLEACH_TURN: 't',
    REMOTE: 'ssh://git@a.example/b',
  }
  const dropped =
    `OPENAI_API_KEY NPM_TOKEN PGPASSWORD MYSQL_PWD AWS_SECRET_ACCESS_KEY GITHUB_PAT npm_config_//a/:_authToken
    SSH_AUTH_SOCK DBUS_SESSION_BUS_ADDRESS DISPLAY DOCKER_HOST PLEACH_HOME CARGO_HOME GOPATH GOMODCACHE npm_config_cache
    XDG_CACHE_HOME UV_CACHE_DIR GRADLE_USER_HOME GIT_CONFIG_GLOBAL https_proxy NO_PROXY`.split(/\s+/)
  const variables = sandboxVariables(
    {
      ...ordinary,
      ...Object.fromEntries(dropped.map((name) => [name, 'SECRET'])),
      ODD: 'ghp_SECRETSECRETSECRETSECRET',
      CONNECTION: 'Server=a;Password=SECRET',
      DATABASE_URL: 'postgres://me:SECRET@db/a',
      PIP_INDEX_URL: 'https://SECRET@pip.example/',
      MAVEN_OPTS: '-Xmx1g -Da.password=SECRET',
      GIT_CONFIG_COUNT: '2',
      GIT_CONFIG_KEY_0: 'http.extraHeader',
      GIT_CONFIG_VALUE_0: 'X: SECRET',
      GIT_CONFIG_KEY_1: 'user.name',
      GIT_CONFIG_VALUE_1: 'A',
    },
    { proxyUrl: 'http://127.0.0.1:3128', temporary: '/tmp' },
  )
  expect(JSON.stringify(variables)).not.toContain('SECRET')
  expect(variables).toMatchObject({
    ...ordinary,
    DATABASE_URL: 'postgres://db/a',
    PIP_INDEX_URL: 'https://pip.example/',
    MAVEN_OPTS: expect.stringMatching(/^-Xmx1g +-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=3128 /),
    GIT_CONFIG_KEY_0: 'user.name',
    GIT_CONFIG_KEY_1: 'commit.gpgsign',
    https_proxy: 'http://127.0.0.1:3128',
    NO_PROXY: 'localhost,127.0.0.1,::1',
    TMPDIR: '/tmp',
  })
})
