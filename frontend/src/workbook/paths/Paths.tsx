import { Button, Icon } from "@blueprintjs/core";
import { useVirtualizer } from "@tanstack/react-virtual";
import { useEffect, useMemo, useRef, useState } from "react";

import { cardsOf, makerId, makerIds } from "../../nodes/outputs";
import { childrenOf, parentsOf, pathThrough } from "../../nodes/relatives";
import { MenuButton } from "../../ui/MenuButton";
import { useSession, useWorkbook } from "../../workbook-state/context";
import type { Node } from "../../workbook-state/types";
import { reveal, useUi } from "../../workbook-state/ui";
import { EmptyCanvas } from "../graph/EmptyCanvas";
import { NodePanel } from "../node/NodePanel";
import { TransformItems } from "../NodeMenu";
import { MiniGraph } from "./MiniGraph";
import "./paths.css";

const STEP_HEIGHT = 380;

/** Shows one chain of the graph from top to bottom, like a notebook. */
export function Paths() {
  const session = useSession();
  const byId = useWorkbook((state) => state.nodes);
  const order = useWorkbook((state) => state.order);
  const selected = useWorkbook((state) => state.selection.at(-1));
  const cannotEdit = useWorkbook((state) => state.info?.cannot_edit);
  const revealed = useUi((ui) => ui.revealed);
  const fullScreen = useUi((ui) => ui.fullScreen);
  const nodes = useMemo(() => order.map((id) => byId[id]), [order, byId]);
  // The path keeps to the steps that it had, so that working in one does not change the others.
  const [shown, setShown] = useState<string[]>([]);
  const anchor = byId[selected ?? shown.findLast((id) => id in byId) ?? order[0]];
  const path = useMemo(() => (anchor ? pathThrough(nodes, anchor, shown) : []), [nodes, anchor, shown]);
  if (path.map((node) => node.id).join() !== shown.join()) setShown(path.map((node) => node.id));

  const scroller = useRef<HTMLDivElement>(null);
  const steps = useVirtualizer({
    count: path.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => STEP_HEIGHT,
  });
  const scrolledFor = useRef<unknown>(undefined);
  useEffect(() => {
    if (scrolledFor.current === revealed) return;
    scrolledFor.current = revealed;
    steps.scrollToIndex(Math.max(path.indexOf(anchor), 0), { align: "center" });
  }, [revealed, steps, path, anchor]);

  if (!anchor)
    return (
      <div className="paths">
        <EmptyCanvas />
      </div>
    );
  if (fullScreen)
    return (
      <div className="workbook-node full" tabIndex={-1}>
        <NodePanel id={anchor.id} />
      </div>
    );
  return (
    <div className="paths">
      <div ref={scroller} className="paths-steps grow" tabIndex={-1}>
        <div style={{ height: steps.getTotalSize() }} role="list" aria-label="Path">
          {steps.getVirtualItems().map(({ index, start }) => {
            const node = path[index];
            const select = () => session.select([node.id]);
            return (
              <div
                key={node.id}
                className="paths-step"
                role="listitem"
                aria-label={node.name}
                style={{ top: start, height: STEP_HEIGHT }}
              >
                <div className="row muted paths-joint">
                  {index > 0 && <Icon icon="arrow-down" size={12} />}
                  Step {index + 1} of {path.length}
                  <Forks label="Also reads" ways={parentsOf(nodes, node)} taken={path[index - 1]} />
                  <Forks label="Also feeds" ways={childrenOf(nodes, node)} taken={path[index + 1]} />
                </div>
                <div
                  className="workbook-node"
                  aria-current={node.id === selected}
                  onFocus={select}
                  onPointerDown={select}
                >
                  <NodePanel id={node.id} />
                </div>
              </div>
            );
          })}
        </div>
        <MenuButton className="paths-add" icon="plus" text="Add step" whyNot={cannotEdit}>
          <TransformItems ids={[path.at(-1)!.id]} />
        </MenuButton>
      </div>
      <MiniGraph
        nodes={cardsOf(session.state)}
        path={makerIds(byId, shown)}
        selected={selected && makerId(byId, selected)}
      />
    </div>
  );
}

function Forks({ label, ways, taken }: { label: string; ways: Node[]; taken?: Node }) {
  const others = ways.filter((way) => way !== taken);
  if (!others.length) return null;
  return (
    <>
      <span>· {label}</span>
      {others.map(({ id, name }) => (
        <Button key={id} size="small" variant="minimal" intent="primary" text={name} onClick={() => reveal(id)} />
      ))}
    </>
  );
}
