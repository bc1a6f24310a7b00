import "./files.css";

import { Spinner } from "@blueprintjs/core";
import { useVirtualizer } from "@tanstack/react-virtual";
import {
  type HTMLAttributes,
  type KeyboardEvent,
  type MouseEvent,
  type ReactNode,
  type Ref,
  useEffect,
  useImperativeHandle,
  useRef,
} from "react";

import { Failed } from "../../api/Failed";
import type { Listing } from "../useListing";
import type { ListedResource } from "../useResource";
import { NOTHING, rowAfterKey, select, type Selection } from "./selection";

interface Props {
  ref?: Ref<HTMLDivElement>;
  listing: Listing;
  selection: Selection;
  onSelect: (selection: Selection) => void;
  onOpen: (resource: ListedResource) => void;
  multiple?: boolean;
  empty: ReactNode;
  rowProps?: (resource: ListedResource) => HTMLAttributes<HTMLDivElement>;
  children: (resource: ListedResource) => ReactNode;
}

const ROW_HEIGHT = 32;

/** The first click of a double click may have opened a folder, whose rows now lie under the pointer. */
function ignoreSecondClick(event: MouseEvent) {
  if (event.detail < 2) return;
  event.preventDefault();
  event.stopPropagation();
}

/** This virtual list loads as it scrolls, and its rows are selected by mouse and keyboard. */
export function ResourceList(props: Props) {
  const { ref, listing, selection, onSelect, onOpen, multiple, empty, rowProps, children } = props;
  const { items, pages } = listing;
  const scroller = useRef<HTMLDivElement>(null);
  useImperativeHandle(ref, () => scroller.current!);
  const virtual = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 10,
  });
  const shown = virtual.getVirtualItems();
  const nearEnd = (shown.at(-1)?.index ?? 0) > items.length - 50;
  const wantsMore = nearEnd && listing.more && !pages.isFetching && !pages.isError;
  const { fetchNextPage } = pages;
  useEffect(() => {
    if (wantsMore) void fetchNextPage();
  }, [wantsMore, fetchNextPage]);

  const latest = useRef(selection);
  useEffect(() => void (latest.current = selection), [selection]);

  const ids = items.map((item) => item.id);

  function choose(id: string, event: MouseEvent | KeyboardEvent) {
    const mode = event.shiftKey ? "range" : event.ctrlKey || event.metaKey ? "toggle" : "only";
    onSelect(select(selection, ids, id, multiple ? mode : "only"));
  }

  async function selectAll() {
    const everything = new Set((await listing.loadAll()).map((item) => item.id));
    // Loading takes a while, and a selection made meanwhile stands.
    if (latest.current === selection) onSelect({ ...selection, ids: everything });
  }

  function onKeyDown(event: KeyboardEvent) {
    const next = rowAfterKey(ids, selection.cursor, event.key);
    const current = items.find((item) => item.id === selection.cursor);
    if (next) {
      choose(next, event);
      virtual.scrollToIndex(ids.indexOf(next));
    } else if (event.key === "Enter" && current) onOpen(current);
    else if (event.key === "a" && multiple && (event.ctrlKey || event.metaKey)) void selectAll();
    else return;
    event.preventDefault();
  }

  return (
    <div
      ref={scroller}
      className="resource-list"
      role="listbox"
      aria-label="Files"
      aria-multiselectable={multiple}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onClick={(event) => event.target === event.currentTarget && onSelect(NOTHING)}
    >
      {pages.isError ? (
        <Failed error={pages.error} retry={pages.refetch} />
      ) : pages.isPending ? (
        <Spinner size={20} className="late-spinner" />
      ) : items.length === 0 ? (
        empty
      ) : (
        <div style={{ height: virtual.getTotalSize(), position: "relative" }}>
          {shown.map(({ index, start }) => (
            <div
              key={ids[index]}
              role="option"
              aria-label={items[index].name}
              aria-selected={selection.ids.has(ids[index])}
              className="resource-row"
              style={{ top: start, height: ROW_HEIGHT }}
              onClick={(event) => choose(ids[index], event)}
              onClickCapture={ignoreSecondClick}
              onDoubleClick={() => selection.cursor === ids[index] && onOpen(items[index])}
              {...rowProps?.(items[index])}
            >
              {children(items[index])}
            </div>
          ))}
        </div>
      )}
    </div>
  );
}
