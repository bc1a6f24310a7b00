import { Icon, InputGroup } from "@blueprintjs/core";
import { useState } from "react";

import { KindIcon } from "../../resources/KindIcon";
import { locationOf } from "../../resources/kinds";
import { useListing } from "../../resources/useListing";
import { Notice, Waiting } from "../../table/Notice";
import { GuardedButton } from "../../ui/GuardedButton";
import { formatCount } from "../../ui/time";
import { useExplorer, useLineage } from "../state/explorer";
import { SEARCHABLE } from "../state/kinds";

export function SearchPanel() {
  const explorer = useExplorer();
  const positions = useLineage((state) => state.positions);
  const readOnly = useLineage((state) => state.readOnly);
  const [search, setSearch] = useState("");
  const { items, total, pages } = useListing({
    place: "all",
    search,
    kinds: SEARCHABLE,
    order: search ? "name" : "-time",
    limit: 100,
  });
  const found = readOnly ? items.filter((item) => positions[item.id]) : items;
  const absent = found.filter((item) => !positions[item.id]);

  return (
    <>
      <InputGroup
        autoFocus
        type="search"
        leftIcon="search"
        aria-label="Search datasets"
        placeholder="Search datasets by name"
        value={search}
        onValueChange={setSearch}
        onKeyDown={({ key }) =>
          key === "Enter" && !pages.isPlaceholderData && found[0] && void explorer.reveal(found[0].id)
        }
      />
      {!pages.data && <Waiting error={pages.error} retry={pages.refetch} />}
      {pages.data && !found.length && <Notice>No dataset matches.</Notice>}
      {found.length > 0 && !readOnly && (
        <div className="row">
          <span className="muted grow">
            {total > found.length ? `${found.length} of ${formatCount(total)}` : `${found.length} found`}
          </span>
          <GuardedButton
            size="small"
            text={`Add ${absent.length}`}
            whyNot={!absent.length && "All that was found is in the graph."}
            onClick={() => explorer.add(absent.map((item) => item.id))}
          />
        </div>
      )}
      <div className="lineage-list">
        {found.map((item) => (
          <button key={item.id} className="lineage-line row" title={item.path} onClick={() => explorer.reveal(item.id)}>
            <KindIcon of={item} />
            <span className="grow">
              <div className="ellipsis">{item.name}</div>
              <div className="ellipsis muted">{locationOf(item)}</div>
            </span>
            <Icon className="muted" size={13} icon={positions[item.id] ? "locate" : "plus"} />
          </button>
        ))}
      </div>
    </>
  );
}
