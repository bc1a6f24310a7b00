import { ContextMenuPopover, Icon, InputGroup, Menu, NonIdealState } from "@blueprintjs/core";
import {
  type DragEvent,
  type KeyboardEvent,
  type MouseEvent,
  type ReactNode,
  useEffect,
  useRef,
  useState,
} from "react";
import { Link, useNavigate } from "react-router";

import { dropTarget, startDrag } from "../../resources/changes/dragging";
import { KindIcon } from "../../resources/KindIcon";
import { isContainer, locationOf, shownKind, urlOf } from "../../resources/kinds";
import { ResourceList } from "../../resources/list/ResourceList";
import { NOTHING } from "../../resources/list/selection";
import { isFolderId, type ListingQuery, type SortOrder, useListing } from "../../resources/useListing";
import { canEdit, type ListedResource } from "../../resources/useResource";
import { GuardedButton, GuardedItem } from "../../ui/GuardedButton";
import { useDark } from "../../ui/theme";
import { countOf, formatCount, fullTime, relativeTime } from "../../ui/time";
import { actionsFor, canMove } from "./actions";

interface Props {
  heading: string;
  query: ListingQuery;
  empty: ReactNode;
  /** Backspace leads to this address. */
  up?: string;
  children?: ReactNode;
}

const TIME_LABELS: Record<string, string> = { recent: "Opened", trash: "Trashed" };

/** Shows a list of resources, with all that can be done to them. */
export function Browser({ heading, query, empty, up, children }: Props) {
  const navigate = useNavigate();
  const dark = useDark();
  const [search, setSearch] = useState(query.search ?? "");
  const [order, setOrder] = useState(query.order ?? "name");
  const [selection, setSelection] = useState(NOTHING);
  const [menuAt, setMenuAt] = useState<{ left: number; top: number }>();
  const listing = useListing({ ...query, search, order });
  const selected = listing.items.filter((item) => selection.ids.has(item.id));
  const actions = actionsFor(selected);
  const showsLocation = !isFolderId(query.place) && !["projects", "shared"].includes(query.place);

  const list = useRef<HTMLDivElement>(null);
  useEffect(() => list.current?.focus({ preventScroll: true }), []);

  function perform(run: () => void) {
    list.current?.focus();
    run();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const action = actions.find(({ key, whyNot }) => !whyNot && key?.toLowerCase() === event.key.toLowerCase());
    if (action) action.run();
    else if (event.key === "Escape") setSelection(NOTHING);
    else if (event.key === "Backspace" && up) void navigate(up);
    else return;
    event.preventDefault();
  }

  const rowProps = (item: ListedResource) => ({
    draggable: canMove(item),
    onDragStart: (event: DragEvent) => startDrag(event, selected.includes(item) ? selected : [item]),
    onContextMenu(event: MouseEvent) {
      event.preventDefault();
      if (!selected.includes(item)) setSelection({ ids: new Set([item.id]), cursor: item.id, anchor: item.id });
      setMenuAt({ left: event.clientX, top: event.clientY });
    },
    ...(isContainer(item) && canEdit(item) && !item.trashed_at && dropTarget(item)),
  });

  const sorter = (label: string, first: SortOrder, second: SortOrder) => (
    <button className="row" onClick={() => setOrder(order === first ? second : first)}>
      {label}
      {[first, second].includes(order) && <Icon icon={order.startsWith("-") ? "caret-down" : "caret-up"} size={12} />}
    </button>
  );

  return (
    <section className="browser" aria-label={heading}>
      <div className="browser-bar row">
        <h2 className="ellipsis">{heading}</h2>
        <span className="muted browser-count">
          {selected.length > 0
            ? `${formatCount(selected.length)} of ${formatCount(listing.total)} selected`
            : listing.total > 0 && countOf(listing.total, "item")}
        </span>
        {actions.map(({ text, icon, whyNot, run }) => (
          <GuardedButton
            key={text}
            variant="minimal"
            icon={icon}
            text={text}
            title={text}
            whyNot={whyNot}
            onClick={() => perform(run)}
          />
        ))}
        <InputGroup
          leftIcon="filter"
          placeholder="Filter by name"
          maxLength={255}
          value={search}
          onValueChange={setSearch}
        />
        {children}
      </div>
      <div className="browser-columns row muted">
        <span className="grow">{sorter("Name", "name", "-name")}</span>
        {showsLocation && <span className="column-location">Location</span>}
        <span className="column">Kind</span>
        <span className="column">Created by</span>
        <span className="column">Your role</span>
        <span className="column">{sorter(TIME_LABELS[query.place] ?? "Changed", "-time", "time")}</span>
      </div>
      <div className="browser-rows" onKeyDown={onKeyDown}>
        <ResourceList
          ref={list}
          multiple
          listing={listing}
          selection={selection}
          onSelect={setSelection}
          onOpen={(item) => item.trashed_at || navigate(urlOf(item))}
          rowProps={rowProps}
          empty={search ? <NonIdealState description="Nothing here has that name." /> : empty}
        >
          {(item) => <Cells item={item} showsLocation={showsLocation} />}
        </ResourceList>
      </div>
      {menuAt && (
        <ContextMenuPopover
          isOpen
          isDarkTheme={dark}
          targetOffset={menuAt}
          onClose={() => setMenuAt(undefined)}
          content={
            <Menu>
              {actions.map(({ text, icon, key, whyNot, run }) => (
                <GuardedItem
                  key={text}
                  icon={icon}
                  text={text}
                  label={key}
                  whyNot={whyNot}
                  onClick={() => perform(run)}
                />
              ))}
            </Menu>
          }
        />
      )}
    </section>
  );
}

function Cells({ item, showsLocation }: { item: ListedResource; showsLocation: boolean }) {
  const time = item.trashed_at ?? item.visited_at ?? item.updated_at;
  return (
    <>
      <span className="grow row">
        <KindIcon of={item} />
        {item.trashed_at ? (
          <span className="ellipsis">{item.name}</span>
        ) : (
          <Link to={urlOf(item)} className="ellipsis" tabIndex={-1} draggable={false}>
            {item.name}
          </Link>
        )}
      </span>
      {showsLocation && (
        <span className="column-location muted ellipsis" title={item.path}>
          {locationOf(item)}
        </span>
      )}
      <span className="column muted">{shownKind(item).label}</span>
      <span className="column muted ellipsis">{item.created_by}</span>
      <span className="column muted role-name">{item.role}</span>
      <span className="column muted" title={fullTime(time)}>
        {relativeTime(time)}
      </span>
    </>
  );
}
