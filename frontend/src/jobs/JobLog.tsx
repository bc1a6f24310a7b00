import { Button, InputGroup } from "@blueprintjs/core";
import { useVirtualizer } from "@tanstack/react-virtual";
import { useLayoutEffect, useMemo, useRef, useState } from "react";

import { Notice } from "../table/Notice";
import { copyText, downloadText } from "../ui/copyAndDownload";
import { countOf, formatCount } from "../ui/time";
import { errorMessage } from "../ui/toast";
import type { Job } from "./job";
import "./jobs.css";
import { useJobLog } from "./useJobLog";

const LINE_HEIGHT = 18;
const SHOWN_LENGTH = 5000;

type Props = { job: Pick<Job, "id" | "source" | "name"> };

/** The log fills its parent. */
export function JobLog({ job }: Props) {
  const progress = useJobLog(job);
  if (!progress) return null;
  const { log, complete, error } = progress;
  if (log.lines.length) return <Lines key={job.id} job={job} lines={log.lines} />;
  return <Notice>{error ? errorMessage(error) : complete ? "It printed nothing." : "Nothing printed yet."}</Notice>;
}

function Lines({ job, lines }: Props & { lines: string[] }) {
  const scroller = useRef<HTMLDivElement>(null);
  const [search, setSearch] = useState("");
  const [follows, setFollows] = useState(true);
  const shown = useMemo(() => {
    const wanted = search.toLowerCase();
    return wanted ? [...lines.keys()].filter((at) => lines[at].toLowerCase().includes(wanted)) : [...lines.keys()];
  }, [lines, search]);
  const rows = useVirtualizer({
    count: shown.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => LINE_HEIGHT,
    overscan: 20,
  });
  useLayoutEffect(() => {
    if (follows) scroller.current!.scrollTop = scroller.current!.scrollHeight;
  }, [follows, shown.length]);
  const text = () => `${lines.join("\n")}\n`;
  const tool = { size: "small", variant: "minimal" } as const;

  return (
    <div className="job-log">
      <div
        ref={scroller}
        className="job-log-lines mono"
        role="log"
        aria-live="off"
        aria-label="Log"
        tabIndex={0}
        onScroll={({ currentTarget: box }) =>
          setFollows(box.scrollHeight - box.scrollTop - box.clientHeight < LINE_HEIGHT)
        }
      >
        <div style={{ height: rows.getTotalSize(), lineHeight: `${LINE_HEIGHT}px` }}>
          {rows.getVirtualItems().map(({ index, start }) => (
            <div key={index} className="job-log-line" data-number={shown[index] + 1} style={{ top: start }}>
              {lines[shown[index]].slice(0, SHOWN_LENGTH)}
              {lines[shown[index]].length > SHOWN_LENGTH && <i className="muted"> … download the log for the rest</i>}
            </div>
          ))}
        </div>
      </div>
      <div className="job-log-tools row">
        <InputGroup
          size="small"
          leftIcon="search"
          placeholder="Search the log"
          aria-label="Search the log"
          value={search}
          onValueChange={setSearch}
        />
        <span className="muted grow ellipsis" role="status">
          {search && `${formatCount(shown.length)} of `}
          {countOf(lines.length, "line")}
        </span>
        {!follows && <Button {...tool} icon="arrow-down" text="End" onClick={() => setFollows(true)} />}
        <Button {...tool} icon="duplicate" title="Copy the log" onClick={() => copyText(text())} />
        <Button
          {...tool}
          icon="download"
          title="Download the log"
          onClick={() => downloadText(text(), `${job.name}.log`)}
        />
      </div>
    </div>
  );
}
