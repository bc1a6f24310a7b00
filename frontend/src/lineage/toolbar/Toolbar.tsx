import { Button, Divider, HTMLSelect, Spinner, Tag } from "@blueprintjs/core";

import { MenuButton } from "../../ui/MenuButton";
import { countOf, formatCount } from "../../ui/time";
import { errorMessage } from "../../ui/toast";
import { coloringName, COLORINGS } from "../graph/colorings";
import { useExplorer, useLineage } from "../state/explorer";
import { CommandButton, CommandItems, EXPANDING, SELECTING } from "./commands";

const MENU = { variant: "minimal", size: "small", endIcon: "caret-down" } as const;
const OPTIONS = Object.entries(COLORINGS).map(([value, { label }]) => ({ value, label }));

export function Toolbar() {
  const explorer = useExplorer();
  const readOnly = useLineage((state) => state.readOnly);
  const coloring = useLineage((state) => coloringName(state.view.coloring));
  return (
    <div className="lineage-toolbar row" role="toolbar" aria-label="Graph">
      {!readOnly && (
        <MenuButton {...MENU} icon="arrows-horizontal" text="Expand">
          <CommandItems names={EXPANDING} />
        </MenuButton>
      )}
      <MenuButton {...MENU} icon="select" text="Select">
        <CommandItems names={SELECTING} />
      </MenuButton>
      {!readOnly && <CommandButton name="remove" />}
      <Divider />
      {!readOnly && <CommandButton name="layOut" />}
      <CommandButton name="fit" />
      <span className="grow" />
      <Counts />
      <Divider />
      <label className="row">
        <span className="muted">Color by</span>
        <HTMLSelect
          minimal
          options={OPTIONS}
          value={coloring}
          onChange={(event) => explorer.setColoring(event.target.value)}
        />
      </label>
    </div>
  );
}

function Counts() {
  const explorer = useExplorer();
  const { graph, selection, loading, error, locked } = useLineage((state) => state);
  const missing = graph.missing.length;
  if (loading) return <Spinner size={14} aria-label="Loading" />;
  if (error && graph.nodes.length)
    return (
      <Button
        variant="minimal"
        size="small"
        intent="danger"
        icon="refresh"
        text={errorMessage(error)}
        onClick={explorer.load}
      />
    );
  return (
    <>
      {missing > 0 && (
        <Tag minimal intent="warning" htmlTitle="They were removed, or you can't view them.">
          {formatCount(missing)} not shown
        </Tag>
      )}
      <span className="muted ellipsis" role="status">
        {countOf(graph.nodes.length, "node")}
        {selection.length > 0 && `, ${formatCount(selection.length)} selected`}
        {locked && " and locked"}
      </span>
    </>
  );
}
