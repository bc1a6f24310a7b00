import { Button, ButtonGroup, Divider, SegmentedControl } from "@blueprintjs/core";

import { MenuButton } from "../ui/MenuButton";
import { useWorkbook } from "../workbook-state/context";
import { mayTryEdit } from "../workbook-state/types";
import { type Ui, useUi } from "../workbook-state/ui";
import { CommandButton, CommandItem } from "./commands/controls";
import { Colors } from "./graph/Colors";
import { TransformItems } from "./NodeMenu";

const VIEWS = [
  { label: "Graph", value: "graph" },
  { label: "Paths", value: "paths" },
];

export function Toolbar({
  showsContents,
  onContents,
}: {
  showsContents: boolean;
  onContents: (shown: boolean) => void;
}) {
  const view = useUi((ui) => ui.view);
  const cannotEdit = useWorkbook((state) => !mayTryEdit(state) && state.info?.cannot_edit);
  const canUndo = useWorkbook((state) => state.undoable.length > 0);
  const canRedo = useWorkbook((state) => state.redoable.length > 0);
  return (
    <div className="workbook-tools row" role="toolbar" aria-label="Graph tools">
      <Button
        variant="minimal"
        size="small"
        icon={showsContents ? "menu-closed" : "menu-open"}
        aria-label="Contents"
        title="Contents"
        aria-pressed={showsContents}
        onClick={() => onContents(!showsContents)}
      />
      <SegmentedControl
        size="small"
        options={VIEWS}
        value={view}
        onValueChange={(view) => useUi.setState({ view: view as Ui["view"] })}
      />
      <ButtonGroup variant="minimal" size="small">
        <CommandButton name="import" />
        <MenuButton icon="plus" text="New Transform" whyNot={cannotEdit}>
          <TransformItems />
        </MenuButton>
        <CommandButton name="table" />
      </ButtonGroup>
      <span className="grow" />
      <ButtonGroup variant="minimal" size="small">
        <CommandButton iconOnly name="undo" whyNot={!canUndo && "There is nothing to undo."} />
        <CommandButton iconOnly name="redo" whyNot={!canRedo && "There is nothing to redo."} />
        <Divider />
        <Colors />
        <MenuButton icon="layout-hierarchy" text="Layout" whyNot={cannotEdit}>
          <CommandItem name="layOutAll" />
          <CommandItem name="layOutSelection" />
          <CommandItem name="layOutByColor" />
        </MenuButton>
        <Divider />
        <CommandButton iconOnly name="zoomOut" />
        <CommandButton iconOnly name="zoomIn" />
        <CommandButton iconOnly name="fit" />
      </ButtonGroup>
    </div>
  );
}
