import type { KeyboardEvent, ReactNode } from 'react'

interface AnswerFieldProps {
  label: string
  placeholder: string
  value: string
  onChange: (value: string) => void
  onEnter: () => void
}

export function AnswerField({ label, placeholder, value, onChange, onEnter }: AnswerFieldProps): ReactNode {
  function onKeyDown(event: KeyboardEvent): void {
    if (event.nativeEvent.isComposing || (event.key !== 'Enter' && event.key !== 'Escape')) return
    // Otherwise Esc would stop the turn, and Enter send a form around the card.
    event.preventDefault()
    if (event.key === 'Enter') onEnter()
    else onChange('')
  }
  return (
    <input
      className="input small"
      aria-label={label}
      placeholder={placeholder}
      dir="auto"
      value={value}
      onChange={(event) => onChange(event.target.value)}
      onKeyDown={onKeyDown}
    />
  )
}
