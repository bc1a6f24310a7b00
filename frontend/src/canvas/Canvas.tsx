import "@xyflow/react/base.css";

import { Background, type Node, ReactFlow, type ReactFlowProps, SelectionMode, useViewportStore } from "@xyflow/react";
import type { HTMLAttributes } from "react";

import { useDark } from "../ui/theme";
import type { Camera } from "./camera";
import "./canvas.css";
import { MIN_ZOOM } from "./framing";
import { ADDING_KEYS } from "./gestures";
import { useNameSize } from "./NodeName";

/** A look says how a screen's graph is drawn as the view zooms out. */
export interface Look {
  /** Below this zoom the canvas has the class "far", and its cards drop their details. */
  farZoom: number;
  /** The dots of the background have this size, and show from afar only with `hasFarDots`. */
  dotSize?: number;
  hasFarDots?: boolean;
  /** A name grows to this size, and wraps within this height. */
  largestNamePx: number;
  nameRoomPx: number;
}

interface Props<N extends Node> extends HTMLAttributes<HTMLDivElement> {
  camera: Camera;
  look: Look;
  /** These are the screen's elements, gestures and settings. Their `children` lie in the flow, under the canvas's. */
  flow: ReactFlowProps<N>;
}

const NO_CREDIT = { hideAttribution: true };
// xyflow keeps a press to itself, but open menus wait for one on the document in order to close.
const closeMenus = () => document.body.dispatchEvent(new MouseEvent("mousedown", { bubbles: true }));

/** Draws the graph of a workbook and of Data Lineage. It needs a ReactFlowProvider above it. */
export function Canvas<N extends Node>({ camera, look, flow, className = "", children, ...frame }: Props<N>) {
  const far = useViewportStore((view) => view.transform[2] < look.farZoom);
  const names = useNameSize(look.largestNamePx, look.nameRoomPx);
  const dots = far && !look.hasFarDots ? "transparent" : "var(--dots)";
  return (
    <div
      ref={camera.frame}
      className={`canvas ${far ? "far" : ""} ${className}`}
      tabIndex={0}
      role="region"
      onMouseDownCapture={closeMenus}
      {...names}
      {...frame}
    >
      <ReactFlow
        forceColorMode={useDark() ? "dark" : "light"}
        minZoom={MIN_ZOOM}
        nodeDragThreshold={3}
        selectNodesOnDrag={false}
        zoomOnDoubleClick={false}
        selectionMode={SelectionMode.Partial}
        multiSelectionKeyCode={ADDING_KEYS}
        // The keyboard belongs to the screen's commands.
        disableKeyboardA11y
        nodesFocusable={false}
        edgesFocusable={false}
        deleteKeyCode={null}
        panActivationKeyCode={null}
        proOptions={NO_CREDIT}
        {...flow}
      >
        <Background gap={20} size={look.dotSize} color={dots} bgColor="var(--bg)" />
        {flow.children}
      </ReactFlow>
      {children}
    </div>
  );
}
