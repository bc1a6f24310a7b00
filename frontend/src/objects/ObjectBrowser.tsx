import { Button, InputGroup, Spinner, Tag } from "@blueprintjs/core";
import { useState } from "react";

import type { Filter, SortKey } from "../table/api";
import { cycleSort, describeFilter } from "../table/columns";
import { Notice, Waiting } from "../table/Notice";
import { openDialog } from "../ui/dialogs";
import { Popover } from "../ui/Popover";
import { countOf, formatCount } from "../ui/time";
import { ActionButtons } from "./actions/ActionDialog";
import { canEdit, type Found, type ObjectType, useSearch } from "./api";
import { BulkEditDialog, CreateDialog, DeleteDialog, LinkMenu } from "./EditDialogs";
import { FilterForm } from "./FilterForm";
import { ObjectTable } from "./ObjectTable";

const PAGE = 100;

interface Props {
  type: ObjectType;
  opened: string | null;
  onOpen: (key: string) => void;
}

export function ObjectBrowser({ type, opened, onOpen }: Props) {
  const [view, setView] = useState({ search: "", filters: [] as Filter[], sort: [] as SortKey[], offset: 0 });
  const [picked, setPicked] = useState<Found[]>([]);
  const [isFiltering, setFiltering] = useState(false);
  const { data: page, error, isFetching, refetch } = useSearch(type.id, { ...view, limit: PAGE });
  const { search, filters, sort, offset } = view;
  const change = (to: Partial<typeof view>) => setView({ ...view, offset: 0, ...to });
  const columns = type.properties.map(({ label, type }) => ({ name: label!, type }));
  // An edit is based on what the user sees, which for a row on another page is what they last saw.
  const selected = picked.map((object) => page?.objects.find(({ key }) => key === object.key) ?? object);
  const bulk = { type, objects: selected, onDone: () => setPicked([]) };
  const addFilter = (filter: Filter) => {
    change({ filters: [...filters, filter] });
    setFiltering(false);
  };

  return (
    <div className="objects-browser">
      <div className="objects-toolbar row">
        <InputGroup
          type="search"
          leftIcon="search"
          aria-label="Search objects"
          placeholder="Search"
          value={search}
          onValueChange={(search) => change({ search })}
        />
        <Popover
          isOpen={isFiltering}
          onInteraction={setFiltering}
          placement="bottom-start"
          animation="minimal"
          content={<FilterForm columns={columns} onAdd={addFilter} />}
        >
          <Button variant="minimal" icon="filter" text="Filter" />
        </Popover>
        {filters.map((filter, at) => (
          <Tag key={at} minimal intent="primary" onRemove={() => change({ filters: filters.toSpliced(at, 1) })}>
            {describeFilter(filter, columns)}
          </Tag>
        ))}
        <span className="grow" />
        {selected.length > 0 && (
          <>
            <Tag minimal onRemove={bulk.onDone}>
              {formatCount(selected.length)} selected
            </Tag>
            {canEdit(type) && (
              <>
                <Button
                  variant="minimal"
                  icon="edit"
                  text="Edit"
                  onClick={() => openDialog(<BulkEditDialog {...bulk} />)}
                />
                <Button
                  variant="minimal"
                  icon="trash"
                  text="Delete"
                  onClick={() => openDialog(<DeleteDialog {...bulk} />)}
                />
              </>
            )}
            <LinkMenu {...bulk} />
          </>
        )}
        <ActionButtons {...bulk} />
        {canEdit(type) && !selected.length && (
          <Button
            icon="plus"
            text="New object"
            onClick={() => openDialog(<CreateDialog type={type} onCreated={onOpen} />)}
          />
        )}
      </div>
      <div className="objects-scroll" key={offset}>
        {!page || error ? (
          <Waiting error={error} retry={refetch} />
        ) : (
          <>
            <ObjectTable
              {...{ type, sort, selected, opened, onOpen }}
              objects={page.objects}
              onSelect={setPicked}
              onSort={(column, add) => change({ sort: cycleSort(sort, column, add) })}
            />
            {!page.total && (
              <Notice>{search || filters.length ? "No object matches." : "There are no objects."}</Notice>
            )}
          </>
        )}
      </div>
      <div className="objects-status row">
        <span className="muted" role="status">
          {page &&
            page.objects.length > 0 &&
            page.total > PAGE &&
            `${formatCount(offset + 1)} to ${formatCount(offset + page.objects.length)} of `}
          {page && countOf(page.total, "object")}
        </span>
        {isFetching && <Spinner size={12} />}
        <span className="grow" />
        <Button
          variant="minimal"
          size="small"
          icon="chevron-left"
          aria-label="Previous page"
          disabled={!offset}
          onClick={() => change({ offset: offset - PAGE })}
        />
        <Button
          variant="minimal"
          size="small"
          icon="chevron-right"
          aria-label="Next page"
          disabled={!page || offset + PAGE >= page.total}
          onClick={() => change({ offset: offset + PAGE })}
        />
      </div>
    </div>
  );
}
