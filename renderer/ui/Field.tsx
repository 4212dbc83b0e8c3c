import { useId, type ComponentProps, type ReactNode } from 'react'

interface FieldProps {
  label: string
  hint?: string
  /** Renders the control, which takes the label's id. */
  children: (id: string) => ReactNode
}

export function Field({ label, hint, children }: FieldProps): ReactNode {
  const id = useId()
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children(id)}
      {hint && <span className="muted small">{hint}</span>}
    </div>
  )
}

interface TextFieldProps extends Omit<FieldProps, 'children'>, Omit<ComponentProps<'input'>, 'onChange'> {
  onChange: (text: string) => void
}

export function TextField({ label, hint, className = '', onChange, ...input }: TextFieldProps): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(id) => (
        <input id={id} className={`input ${className}`} onChange={(event) => onChange(event.target.value)} {...input} />
      )}
    </Field>
  )
}
