import { FileCheck } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import { readDiff } from '../review/contents.ts'
import { FileList } from '../review/FileList.tsx'
import { FileBody } from '../review/FileView.tsx'
import { Empty, Loaded } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'

/** A branch's files above the diff of one, in a column's width. */
export function AttemptDiff({ branchId }: { branchId: string }): ReactNode {
  const [chosen, setChosen] = useState<string>()
  const load = useLoad(branchId, () => readDiff({ type: 'branch', branchId }), ['operations.changed'])
  return (
    <div className="attempt-diff">
      <Loaded load={load}>
        {({ projectId, files }) => {
          const file = files.find(({ path }) => path === chosen) ?? files[0]
          if (!file) return <Empty icon={FileCheck} title="No changed files" />
          return (
            <>
              <FileList files={files} tabbable current={file.path} onChoose={setChosen} />
              <FileBody projectId={projectId} file={file} at={{ branchId }} alwaysUnified />
            </>
          )
        }}
      </Loaded>
    </div>
  )
}
