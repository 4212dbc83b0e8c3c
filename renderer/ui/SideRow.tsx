import { Ellipsis } from 'lucide-react'
import type { ComponentProps, ReactNode } from 'react'
import { IconButton } from './Button.tsx'
import { ContextMenu, Menu, type MenuEntry } from './Menu.tsx'

interface SideRowProps extends ComponentProps<'button'> {
  /** Names the row's menu. */
  name: string
  menu: MenuEntry[]
  /** Buttons that appear beside the menu's. */
  actions?: ReactNode
  /** A button that is always on show. */
  aside?: ReactNode
}

/** A row of the sidebar, with one menu behind a right click and a button. */
export function SideRow({ name, menu, actions, aside, className = 'side-button', ...button }: SideRowProps): ReactNode {
  return (
    <ContextMenu items={menu}>
      <div className="side-row">
        <button type="button" className={`list-row ${className}`} {...button} />
        {aside}
        <span className="side-actions">
          {actions}
          <Menu items={menu}>
            <IconButton small icon={Ellipsis} label={`Actions for ${name}`} />
          </Menu>
        </span>
      </div>
    </ContextMenu>
  )
}
