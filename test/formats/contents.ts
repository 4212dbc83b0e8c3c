import type { Api } from '../../shared/contract/index.ts'

function pick<Whole, Key extends keyof Whole>(whole: Whole, ...keys: Key[]): Pick<Whole, Key> {
  return Object.fromEntries(keys.map((key) => [key, whole[key]])) as Pick<Whole, Key>
}

/** What a host says of its data, in the fields that a later version must answer as the release did. */
export async function contentsOf(api: Api): Promise<object> {
  const { projects, workspaces } = await api.projects.list()
  const projectId = projects[0]!.id
  const sessions = []
  for (const session of await api.sessions.list()) {
    const { branches } = await api.sessions.get({ sessionId: session.id })
    sessions.push({
      ...pick(session, 'id', 'title', 'pinned', 'archived', 'workspaceId'),
      branches: await Promise.all(
        branches.map(async (branch) => ({
          ...pick(branch, 'id', 'name', 'label', 'kind', 'status', 'parentBranchId', 'baseId', 'headId', 'workspaceId'),
          ...pick(branch, 'model', 'task', 'summary', 'files', 'usage'),
          draft: await api.branches.draft({ branchId: branch.id }),
          chat: await chatOf(api, branch.id),
          toldOf: (await api.commits.context({ id: branch.headId! })).messages.map(({ commitId }) => commitId),
        })),
      ),
    })
  }
  return {
    projects,
    workspaces: workspaces.map((workspace) => pick(workspace, 'id', 'name', 'directory', 'branch', 'status')),
    sessions,
    log: (await api.operations.list({ projectId })).map((operation) => pick(operation, 'id', 'title', 'undone')),
    reviewDrafts: await api.review.drafts(),
    found: (await api.sessions.search({ query: 'Edit the notes' })).map(({ commitId }) => commitId).toSorted(),
    checkCommand: (await api.projects.settings({ projectId })).settings.checkCommand,
    theme: (await api.settings.get()).settings.theme,
  }
}

async function chatOf(api: Api, branchId: string): Promise<object[]> {
  return (await api.branches.transcript({ branchId })).commits.map((commit) => ({
    ...pick(commit, 'id', 'kind', 'parentIds', 'status', 'title', 'reverted', 'pinned', 'targetId', 'createdAt'),
    ...pick(commit, 'prompt', 'images', 'parts', 'text', 'files', 'merged', 'usage'),
  }))
}
