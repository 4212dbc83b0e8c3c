import * as acp from '@agentclientprotocol/sdk'

/** The scripted agent's models, the efforts that only the large one has, and a switch. */
export class ScriptedOptions {
  readonly values: Record<string, string> = { engine: 'small', thinking: 'low', fast: 'off' }

  list(): acp.SessionConfigOption[] {
    const select = (id: string, name: string, category: string, values: string[]): acp.SessionConfigOption => {
      const options = values.map((value) => ({
        value,
        name: value[0]!.toUpperCase() + value.slice(1),
        description: `The ${value} one`,
      }))
      return { id, name, category, type: 'select', currentValue: this.values[id]!, options }
    }
    return [
      select('engine', 'Engine', 'model', ['small', 'large']),
      ...(this.values.engine === 'large' ? [select('thinking', 'Thinking', 'thought_level', ['low', 'high'])] : []),
      select('fast', 'Fast mode', 'model_config', ['on', 'off']),
    ]
  }

  set({ configId, value }: acp.SetSessionConfigOptionRequest): acp.SetSessionConfigOptionResponse {
    if (!JSON.stringify(this.list()).includes(`"value":${JSON.stringify(value)}`))
      throw acp.RequestError.invalidParams()
    this.values[configId] = String(value)
    return { configOptions: this.list() }
  }
}
