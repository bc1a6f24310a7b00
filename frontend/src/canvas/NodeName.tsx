import { useViewportStore } from "@xyflow/react";
import { type CSSProperties, Fragment } from "react";

import { nameSize } from "./framing";

const ONE_LINE_UP_TO_PX = 14;
const ALONE_FROM_PX = 18;
const LINE_HEIGHT = 1.06;

/** Returns attributes that make a canvas's names grow as it zooms out, and wrap within `room` pixels of height. */
export function useNameSize(largest: number, room: number) {
  const size = useViewportStore((view) => nameSize(view.transform[2], largest));
  const isLarge = size > ONE_LINE_UP_TO_PX;
  const lines = isLarge ? Math.min(size < ALONE_FROM_PX ? 2 : 3, Math.floor(room / (size * LINE_HEIGHT))) : 1;
  return {
    "data-large-names": isLarge,
    "data-only-names": size >= ALONE_FROM_PX,
    style: { "--name-size": `${size}px`, "--name-lines": lines } as CSSProperties,
  };
}

/** A name wraps after an underscore where it can. */
export const NodeName = ({ name, title }: { name: string; title?: string }) => (
  <strong className="node-name grow" title={title}>
    {name.split(/(?<=_)/).map((part, at) => (
      <Fragment key={at}>
        {at > 0 && <wbr />}
        {part}
      </Fragment>
    ))}
  </strong>
);
