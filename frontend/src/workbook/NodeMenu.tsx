import { MenuDivider, MenuItem } from "@blueprintjs/core";

import { NODE_KINDS, TRANSFORM_KINDS } from "../nodes/kinds";
import { GuardedItem } from "../ui/GuardedButton";
import { useWorkbook } from "../workbook-state/context";
import { whyNotTryEdit, type Point } from "../workbook-state/types";
import { CommandItem } from "./commands/controls";

/** Each item adds a transform that reads `ids`. */
export const TransformItems = ({ ids, at }: { ids?: string[]; at?: Point }) => (
  <>
    {TRANSFORM_KINDS.map((kind) => (
      <CommandItem key={kind} name={`new ${kind}`} text={NODE_KINDS[kind].label} ids={ids} at={at} />
    ))}
    <CommandItem name="template" text="Template…" ids={ids} at={at} />
  </>
);

export function NodeMenuItems({ ids, onCanvas = false }: { ids: string[]; onCanvas?: boolean }) {
  const cannotEdit = useWorkbook(whyNotTryEdit);
  const dataset = useWorkbook((state) => (ids.length === 1 ? state.states[ids[0]]?.dataset : undefined));
  return (
    <>
      <CommandItem optional ids={ids} name="run" />
      <CommandItem optional ids={ids} name="runWithAncestors" />
      <CommandItem ids={ids} name="runDownstream" />
      <CommandItem optional ids={ids} name="cache" />
      <CommandItem optional ids={ids} name="rebuild" />
      <CommandItem optional ids={ids} name="cancel" />
      <MenuDivider />
      <GuardedItem icon="plus" text="Add child" whyNot={cannotEdit}>
        <TransformItems ids={ids} />
      </GuardedItem>
      <CommandItem optional ids={ids} name="connect" />
      <CommandItem optional ids={ids} name="disconnect" />
      <CommandItem optional ids={ids} name="addOutput" />
      <CommandItem optional ids={ids} name="bind" />
      <CommandItem optional ids={ids} name="importBranch" />
      <CommandItem optional ids={ids} name="save" />
      <CommandItem optional ids={ids} name="readsOutside" />
      <CommandItem optional ids={ids} name="createTemplate" />
      <CommandItem optional ids={ids} name="detachTemplate" />
      {dataset && (
        <MenuItem
          icon="share"
          text="Open Dataset"
          href={`/datasets/${dataset.id}?branch=${encodeURIComponent(dataset.branch ?? "master")}`}
          target="_blank"
        />
      )}
      <MenuDivider />
      <CommandItem optional ids={ids} name="plot" />
      <CommandItem optional ids={ids} name="download" />
      <CommandItem ids={ids} name="color" />
      <CommandItem ids={ids} name={ids.length > 1 ? "layOutSelection" : "paths"} />
      <MenuDivider />
      {onCanvas && <CommandItem optional ids={ids} name="rename" />}
      <CommandItem optional ids={ids} name="duplicate" />
      <CommandItem ids={ids} name="copy" />
      <CommandItem ids={ids} name="delete" />
    </>
  );
}

export function CanvasMenuItems({ at }: { at: Point }) {
  return (
    <>
      <CommandItem at={at} name="import" />
      {TRANSFORM_KINDS.map((kind) => (
        <CommandItem key={kind} at={at} ids={[]} name={`new ${kind}`} />
      ))}
      <CommandItem at={at} ids={[]} name="template" />
      <CommandItem at={at} name="table" />
      <CommandItem at={at} name="paste" />
      <MenuDivider />
      <CommandItem name="selectAll" />
      <CommandItem name="layOutAll" />
      <CommandItem name="fit" />
    </>
  );
}
