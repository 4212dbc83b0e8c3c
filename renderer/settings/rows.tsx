import { useEffect, useEffectEvent, useId, useState, type ComponentProps, type ReactNode } from 'react'
import { attempt, reportError } from '../ui/errors.ts'
import { saveSetting } from '../state/settings.ts'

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

/** Saves on Enter and on leaving. What cannot be saved stays in the field, with the reason. */
export function InputRow(props: InputRowProps): ReactNode {
  const { label, hint, value, save, onlyOnEnter, children, className = '', ...input } = props
  const id = useId()
  const [edited, setEdited] = useState<{ text: string; field: HTMLInputElement }>()
  function commit(): void {
    if (!edited) return
    if (!edited.field.validity.valid) return reportError(`${label} is not saved. ${edited.field.validationMessage}`)
    attempt(save(edited.text.trim()).then(() => setEdited((now) => (now === edited ? undefined : now))))
  }
  function leave(): void {
    if (!onlyOnEnter) commit()
  }
  // A field that is removed from the page, as when a shortcut opens another dialog, reports no loss of focus.
  const leaveWithPage = useEffectEvent(leave)
  useEffect(() => () => leaveWithPage(), [])
  return (
    <Row label={label} hint={hint} controlId={id}>
      <input
        id={id}
        className={`input ${className}`}
        spellCheck={false}
        value={edited?.text ?? value}
        onChange={({ target }) => setEdited({ text: target.value, field: target })}
        onBlur={leave}
        onKeyDown={(event) => event.key === 'Enter' && commit()}
        {...input}
      />
      {children}
    </Row>
  )
}

interface NumberRowProps extends Labelled, Pick<ComponentProps<'input'>, 'min' | 'placeholder'> {
  path: string[]
  value: number | null
  unit?: string
  /** Whole numbers from this one up. Without it, any amount above zero. */
  wholeFrom?: number
}

/** An empty field returns the setting to its default. */
export function NumberRow({ path, value, unit, wholeFrom, ...input }: NumberRowProps): ReactNode {
  return (
    <InputRow
      type="number"
      min={wholeFrom ?? 0.001}
      step={wholeFrom === undefined ? 'any' : 1}
      placeholder={value === null ? 'None' : undefined}
      value={String(value ?? '')}
      save={(text) => saveSetting(path, text ? Number(text) : undefined)}
      {...input}
    >
      <span className="settings-unit muted small">{unit}</span>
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
