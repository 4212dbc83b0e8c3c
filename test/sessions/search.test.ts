import { expect } from 'vitest'
import { testInOwnHost as test } from '../support/project.ts'

test('a short word is found in any case and script, also in a closed project', async ({ project }) => {
  const { id: commitId } = await project.exec('echo Да Öl')
  const search = (query: string) => project.api.sessions.search({ query })
  for (const query of ['да', 'ДА öl', 'echo ÖL']) expect(await search(query), query).toMatchObject([{ commitId }])
  await project.api.projects.close({ projectId: (await project.locate()).session.projectId })
  expect(await search('echo')).toMatchObject([{ commitId, project: { directory: project.directory } }])
})
