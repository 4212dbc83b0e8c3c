import { useEffect, useEffectEvent, useId, useRef, useState, type ComponentProps, type ReactNode } from 'react'
import { toast } from 'sonner'
import { messageOf } from '../../shared/errors.ts'
import { attempt, reportError } from '../ui/errors.ts'
import { saveSetting } from '../state/settings.ts'
import { readNumber, type NumberForm } from './typed-number.ts'

interface Labelled {
  label: string
  hint?: ReactNode
}

export function Section({
  title,
  aside,
  children,
}: {
  title: string
  aside?: ReactNode
  children: ReactNode
}): ReactNode {
  return (
    <section className="settings-section" aria-label={title}>
      <div className="row">
        <h3 className="grow">{title}</h3>
        {aside}
      </div>
      <div className="settings-rows">{children}</div>
    </section>
  )
}

/** `controlId` ties the label to an input among the children. */
export function Row({
  label,
  hint,
  controlId,
  children,
}: Labelled & { controlId?: string; children?: ReactNode }): ReactNode {
  return (
    <div className="settings-row">
      <div className="grow">
        {controlId ? <label htmlFor={controlId}>{label}</label> : label}
        {hint && <p className="muted small">{hint}</p>}
      </div>
      {children}
    </div>
  )
}

interface InputRowProps extends Labelled, ComponentProps<'input'> {
  value: string
  save: (text: string) => Promise<unknown>
  /** For what would do harm if it were saved half typed. */
  onlyOnEnter?: boolean
  /** Goes after the input. */
  children?: ReactNode
}

/** The host names a setting by its path in the file, where the row has a label. */
function causeOf(error: unknown): string {
  return messageOf(error).replace(/^Cannot change \S+: (.)/, (_, first: string) => first.toUpperCase())
}

/** Saves on Enter and on leaving, and never on Esc. What cannot be saved stays in the field, with the reason. */
export function InputRow(props: InputRowProps): ReactNode {
  const { label, hint, value, save, onlyOnEnter, children, className = '', ...input } = props
  const id = useId()
  const [typed, setTyped] = useState<string | null>(null)
  const [problem, setProblem] = useState<string | null>(null)
  /** What was typed, until it is handed to `save`, and again once that has refused it. */
  const unsaved = useRef<string | null>(null)
  const field = useRef<HTMLInputElement>(null)

  async function commit(): Promise<void> {
    const text = unsaved.current
    if (text === null) return
    unsaved.current = null
    try {
      await save(text.trim())
      setTyped((now) => (now === text ? null : now))
      setProblem(null)
    } catch (error) {
      const refusal = `${label} is not saved. ${causeOf(error)}`
      if (!field.current) return reportError(refusal)
      unsaved.current ??= text
      setProblem(refusal)
    }
  }
  function leave(): void {
    // A field keeps the focus while the user turns to another program, perhaps to look up the rest.
    if (!onlyOnEnter && document.activeElement !== field.current) void commit()
  }
  const dropOnEscape = useEffectEvent(({ key, isComposing }: KeyboardEvent) => {
    if (key !== 'Escape' || isComposing || unsaved.current === null) return
    if (unsaved.current !== value) toast(`${label} is left as it was. Enter saves a change.`)
    unsaved.current = null
    setTyped(null)
    setProblem(null)
  })
  // A field that is removed from the page, as when a shortcut opens another dialog, reports no loss of focus.
  const leaveWithPage = useEffectEvent(leave)
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => dropOnEscape(event)
    // The dialog closes as soon as the key reaches the document.
    window.addEventListener('keydown', listener, { capture: true })
    return () => {
      window.removeEventListener('keydown', listener, { capture: true })
      leaveWithPage()
    }
  }, [])

  return (
    <Row label={label} hint={problem ? <Refusal text={problem} /> : hint} controlId={id}>
      <input
        ref={field}
        id={id}
        className={`input ${className}`}
        spellCheck={false}
        aria-invalid={problem !== null}
        value={typed ?? value}
        onChange={({ target }) => {
          unsaved.current = target.value
          setTyped(target.value)
        }}
        onBlur={leave}
        onKeyDown={(event) => event.key === 'Enter' && !event.nativeEvent.isComposing && void commit()}
        {...input}
      />
      {children}
    </Row>
  )
}

export function Refusal({ text }: { text: string }): ReactNode {
  return (
    <span role="alert" className="settings-refusal">
      {text}
    </span>
  )
}

interface NumberRowProps extends Labelled, NumberForm {
  path: string[]
  value: number | null
  placeholder?: string
}

/** An empty field returns the setting to its default. A browser's own number field drops the keys that it dislikes. */
export function NumberRow({ label, hint, path, value, placeholder, ...form }: NumberRowProps): ReactNode {
  return (
    <InputRow
      label={label}
      hint={hint}
      inputMode="decimal"
      placeholder={placeholder ?? (value === null ? 'None' : undefined)}
      value={String(value ?? '')}
      save={(text) => saveSetting(path, text ? readNumber(text, form) : undefined)}
    >
      <span className="settings-unit muted small">{form.unit}</span>
    </InputRow>
  )
}

export function SwitchRow({
  checked,
  save,
  ...labels
}: Labelled & { checked: boolean; save: (checked: boolean) => Promise<unknown> }): ReactNode {
  const id = useId()
  return (
    <Row {...labels} controlId={id}>
      <button
        id={id}
        type="button"
        role="switch"
        className="switch"
        aria-checked={checked}
        onClick={() => attempt(save(!checked))}
      />
    </Row>
  )
}
