import { useQuery } from "@tanstack/react-query";
import type { Data } from "plotly.js-dist-min";
import { useEffect, useRef, useState } from "react";

import { Notice, Waiting } from "./Notice";
import { themed } from "./plotTheme";

/** This is a figure as Plotly's `to_json` writes it. */
export interface Figure {
  data: unknown[];
  layout?: Record<string, unknown>;
  frames?: unknown[];
}

type Library = (typeof import("plotly.js-dist-min"))["default"];

interface Props {
  figure: Figure;
  /** A compact figure is a still picture, with no tools and no hovering. */
  compact?: boolean;
}

/** The figure fills its parent. Plotly itself is loaded when the first figure is shown. */
export function PlotlyFigure(props: Props) {
  const library = useQuery({
    queryKey: ["plotly"],
    queryFn: async () => (await import("plotly.js-dist-min")).default,
    staleTime: "static",
    gcTime: Infinity,
    structuralSharing: false,
  });
  return library.data ? (
    <Plot plotly={library.data} {...props} />
  ) : (
    <Waiting error={library.error} retry={library.refetch} />
  );
}

function Plot({ plotly, figure, compact = false }: Props & { plotly: Library }) {
  const frame = useRef<HTMLDivElement>(null);
  const [failure, setFailure] = useState<{ figure: Figure; message: string }>();

  useEffect(() => {
    const element = frame.current!;
    // Plotly writes into what it is given, such as the range that the user zoomed to.
    const { data, layout, frames } = structuredClone(figure);
    const config = { displaylogo: false, showSendToCloud: false, staticPlot: compact };
    async function draw() {
      const size = { width: element.clientWidth, height: element.clientHeight };
      if (!size.width || !size.height) return;
      try {
        const whole = { data, frames, config, layout: { ...themed(layout), ...size } };
        // The typings know only the form without frames.
        await plotly.react(element, whole as unknown as Data[]);
      } catch (error) {
        setFailure({ figure, message: `This figure can't be drawn: ${error}` });
      }
    }
    const [resizes, themes] = [new ResizeObserver(draw), new MutationObserver(draw)];
    resizes.observe(element);
    themes.observe(document.body, { attributeFilter: ["class"] });
    return () => {
      resizes.disconnect();
      themes.disconnect();
      plotly.purge(element);
    };
  }, [plotly, figure, compact]);

  return (
    <div className={`plot ${compact ? "compact" : ""}`}>
      <div ref={frame} />
      {failure?.figure === figure && <Notice>{failure.message}</Notice>}
    </div>
  );
}
