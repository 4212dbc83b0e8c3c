import { CircleAlert, LoaderCircle, type LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import { messageOf } from '../../shared/errors.ts'
import type { Load } from './use-load.ts'

export function Spinner(): ReactNode {
  return <LoaderCircle className="spinner" />
}

export function Loading({ label = 'Loading…' }: { label?: string }): ReactNode {
  return (
    <div className="state loading" role="status">
      <Spinner />
      {label}
    </div>
  )
}

interface EmptyProps {
  icon?: LucideIcon
  title: string
  children?: ReactNode
  action?: ReactNode
}

export function Empty({ icon: Icon, title, children, action }: EmptyProps): ReactNode {
  return (
    <div className="state">
      {Icon && <Icon />}
      <strong>{title}</strong>
      {children && <p>{children}</p>}
      {action}
    </div>
  )
}

export function Failure({ error, retry }: { error: unknown; retry?: () => void }): ReactNode {
  return (
    <div className="state" role="alert">
      <CircleAlert />
      <p>{messageOf(error)}</p>
      {retry && (
        <button type="button" className="button default" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  )
}

/** The loading and error states of `load`, then `children` with its value. */
export function Loaded<Value>({
  load,
  children,
}: {
  load: Load<Value>
  children: (value: Value) => ReactNode
}): ReactNode {
  if (load.error !== undefined) return <Failure error={load.error} retry={load.reload} />
  return load.value === undefined ? <Loading /> : children(load.value)
}
