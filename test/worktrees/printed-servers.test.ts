import { expect, test } from 'vitest'
import { printedServers } from '../../electron/workspaces/servers.ts'

test.for([
  ['  ➜  Local:   \x1b[36mhttp://localhost:\x1b[1m5173\x1b[22m/app/\x1b[39m', ['http://localhost:5173/app/']],
  ['Serving HTTP on 0.0.0.0 port 8000 (http://0.0.0.0:8000/) ...', ['http://localhost:8000/']],
  ['Running on https://[::1]:8443. GET https://[::1]:8443/cart', ['https://localhost:8443/']],
  ['Example app listening on port 3000', ['http://localhost:3000/']],
  ['Connected to postgres://localhost:5432, see http://example.com:81 and http://localhost:99999', []],
] as const)('the output %j announces %j', ([output, urls]) => {
  expect(printedServers(output).map(({ url }) => url)).toEqual(urls)
})
