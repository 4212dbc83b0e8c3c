import { useState, type ReactNode } from 'react'
import type { ProviderStatus } from '../../shared/contract/models.ts'
import { messageOf } from '../../shared/errors.ts'
import type { Settings } from '../../shared/settings.ts'
import { api } from '../host/api.ts'
import { Button } from '../ui/Button.tsx'
import { attempt, useAttempt } from '../ui/errors.ts'
import { plural } from '../ui/format.ts'
import { Notice } from '../ui/marks.tsx'
import { Loaded } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'
import { InputRow, Section } from './rows.tsx'
import { saveSetting } from '../state/settings.ts'

const keySources = {
  environment: 'From the environment, which comes first.',
  keychain: 'Saved in the system keychain.',
  memory: 'Kept in memory until Pleach quits.',
}

function ProviderSection({ status, savedUrl }: { status: ProviderStatus; savedUrl: string }): ReactNode {
  const { provider, name, baseUrl, key, needsKey } = status
  const [result, setResult] = useState<{ ok: boolean; text: string }>()
  const [testing, start] = useAttempt()

  function test(): Promise<void> {
    return api.models.list({ provider }).then(
      (models) => setResult({ ok: true, text: `Connected. It offers ${plural(models.length, 'model')}.` }),
      (error: unknown) => setResult({ ok: false, text: messageOf(error) }),
    )
  }

  async function setKey(text: string | null): Promise<void> {
    await api.models.setKey({ provider, key: text })
    setResult(undefined)
  }

  const buttons = (
    <>
      {(key === 'keychain' || key === 'memory') && (
        <Button small variant="ghost" onClick={() => attempt(setKey(null))}>
          Forget key
        </Button>
      )}
      <Button small busy={testing} onClick={() => start(test)}>
        Test connection
      </Button>
    </>
  )
  return (
    <Section title={name} aside={buttons}>
      {provider !== 'ollama' && (
        <InputRow
          label="API key"
          hint={key && keySources[key]}
          type="password"
          placeholder={key ? '••••••••••••' : needsKey ? 'Paste a key' : 'Optional'}
          value=""
          save={async (text) => text && setKey(text)}
        />
      )}
      <InputRow
        label="Address"
        hint={
          savedUrl && !baseUrl?.startsWith(savedUrl.replace(/\/+$/, '')) && `The environment’s ${baseUrl} comes first.`
        }
        placeholder={baseUrl ?? (needsKey ? 'The provider’s own' : 'http://localhost:8080/v1')}
        value={savedUrl}
        save={(text) =>
          text ? saveSetting(['providers', provider, 'baseUrl'], text) : saveSetting(['providers', provider])
        }
      />
      {result && (
        <div role="status">
          <Notice tone={result.ok ? 'success' : 'danger'}>{result.text}</Notice>
        </div>
      )}
    </Section>
  )
}

export function ProvidersPage({ settings }: { settings: Settings }): ReactNode {
  const load = useLoad('providers', () => api.models.providers(), ['settings.changed'])
  return (
    <Loaded load={load}>
      {({ providers, keychainProblem }) => (
        <>
          {keychainProblem !== null && (
            <Notice tone="warning">
              The system keychain is missing or locked ({keychainProblem}), so a key entered here lasts only until
              Pleach quits. To keep one, set the provider’s environment variable.
            </Notice>
          )}
          {providers.map((status) => (
            <ProviderSection
              key={status.provider}
              status={status}
              savedUrl={settings.providers[status.provider]?.baseUrl ?? ''}
            />
          ))}
        </>
      )}
    </Loaded>
  )
}
