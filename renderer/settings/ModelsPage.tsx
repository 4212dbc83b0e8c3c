import { useState, type ReactNode } from 'react'
import type { Settings } from '../../shared/settings.ts'
import { ModelPicker } from '../composer/ModelPicker.tsx'
import { api } from '../host/api.ts'
import { Button } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { Loaded } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'
import { NumberRow, Row, Section } from './rows.tsx'
import { saveSetting, useSettings } from '../state/settings.ts'

const prices = [
  { name: 'inputPrice', kind: 'input', label: 'Input price' },
  { name: 'cachedPrice', kind: 'cached', label: 'Cached input price' },
  { name: 'outputPrice', kind: 'output', label: 'Output price' },
] as const

function ModelSection({ model, own }: { model: string; own: Settings['models'][string] | undefined }): ReactNode {
  const facts = useLoad(model, () => api.models.facts({ model }), ['settings.changed'])
  const reset = own && (
    <Button small variant="ghost" onClick={() => attempt(saveSetting(['models', model]))}>
      Reset
    </Button>
  )
  return (
    <Section title={model} aside={reset}>
      <Loaded load={facts}>
        {(inForce) => (
          <>
            <NumberRow
              label="Context size"
              unit="tokens"
              wholeFrom={1}
              path={['models', model, 'contextWindow']}
              value={own?.contextWindow ?? null}
              placeholder={String(inForce.contextWindow)}
            />
            {prices.map(({ name, kind, label }) => (
              <NumberRow
                key={name}
                label={label}
                unit="USD"
                mayBeZero
                path={['models', model, name]}
                value={own?.[name] ?? null}
                placeholder={String(inForce.prices?.[kind] ?? 'Not known')}
              />
            ))}
          </>
        )}
      </Loaded>
    </Section>
  )
}

export function ModelsPage({ settings }: { settings: Settings }): ReactNode {
  const defaultModel = useSettings((state) => state.defaultModel)
  const [picked, setPicked] = useState<string[]>([])
  const models = new Set([...picked, defaultModel, ...Object.keys(settings.models)].filter((model) => model !== null))
  return (
    <>
      <p className="muted">
        Prices are per million tokens. A cost is shown once the input and output prices are known. An empty field keeps
        the value that it shows in grey.
      </p>
      <div className="settings-rows">
        <Row label="Another model">
          <div className="worker">
            <ModelPicker model={null} onChange={(model) => setPicked([model, ...picked])} />
          </div>
        </Row>
      </div>
      {[...models].map((model) => (
        <ModelSection key={model} model={model} own={settings.models[model]} />
      ))}
    </>
  )
}
