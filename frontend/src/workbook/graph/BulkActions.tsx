import { ButtonGroup } from "@blueprintjs/core";

import { MenuButton } from "../../ui/MenuButton";
import { useWorkbook } from "../../workbook-state/context";
import { useUi } from "../../workbook-state/ui";
import { CommandButton } from "../commands/controls";
import { NodeMenuItems, TransformItems } from "../NodeMenu";

export function BulkActions() {
  const selection = useWorkbook((state) => state.selection);
  const cannotEdit = useWorkbook((state) => state.info?.cannot_edit);
  const boxing = useUi((ui) => ui.boxing);
  if (selection.length < 2 || boxing) return null;
  return (
    <div className="bulk-actions row" role="toolbar" aria-label="Selected nodes">
      <strong>{selection.length} selected</strong>
      <ButtonGroup variant="minimal" size="small">
        <CommandButton name="run" />
        <MenuButton icon="plus" text="Add child" whyNot={cannotEdit}>
          <TransformItems ids={selection} />
        </MenuButton>
        <CommandButton name="layOutSelection" text="Lay out" />
        <CommandButton name="delete" />
        <MenuButton icon="more" aria-label="More actions">
          <NodeMenuItems ids={selection} />
        </MenuButton>
      </ButtonGroup>
    </div>
  );
}
