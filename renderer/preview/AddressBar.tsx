import { ArrowLeft, ExternalLink, RotateCw } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import { IconButton } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { openLink } from '../host/api.ts'

interface AddressBarProps {
  url: string
  onBack: (() => void) | undefined
  onGo: (url: string) => void
  onReload: () => void
}

/** Takes a path on the page's server, or a whole address. */
function addressFrom(typed: string, current: string): string {
  const url = URL.parse(/^(localhost|[\d.]+):\d/.test(typed) ? `http://${typed}` : typed, new URL('/', current))
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url.href
  throw new Error(`Cannot open ${typed}: the preview shows only http and https addresses.`)
}

export function AddressBar({ url, onBack, onGo, onReload }: AddressBarProps): ReactNode {
  const [typed, setTyped] = useState<string>()
  async function go(): Promise<void> {
    if (typed === undefined) return onReload()
    onGo(addressFrom(typed.trim(), url))
    setTyped(undefined)
  }
  return (
    <div className="preview-address row">
      <IconButton small icon={ArrowLeft} label="Back" disabled={!onBack} onClick={onBack} />
      <IconButton small icon={RotateCw} label="Reload" onClick={onReload} />
      <input
        className="input grow"
        aria-label="Address"
        spellCheck={false}
        value={typed ?? url.replace(/^http:\/\/(?=localhost:)/, '')}
        onChange={(event) => setTyped(event.target.value)}
        onBlur={() => setTyped(undefined)}
        onKeyDown={({ key }) => key === 'Enter' && attempt(go())}
      />
      <IconButton small icon={ExternalLink} label="Open in browser" onClick={() => attempt(openLink(url))} />
    </div>
  )
}
