import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { Navigate, useLocation, useNavigate } from "react-router";

import { api, data } from "../api/client";
import { Failed } from "../api/Failed";
import { TopBar } from "../shell/TopBar";
import { Waiting } from "../table/Notice";
import { LineageScreen } from "./LineageScreen";
import { Explorer, type Reach } from "./state/explorer";
import { addressOf, unplaced, type View, viewOf } from "./state/view";
import { OpenButton, SaveAsButton } from "./toolbar/SaveAndOpen";

/** The history entry holds the whole view, with what an address has no room for. */
interface Entry {
  view?: View;
  /** This is the key of the entry that the graph was opened with, which outlives its changes of address. */
  opened?: string;
  /** The graph is expanded so, once it has loaded. */
  reach?: Reach;
}

export function LineagePage() {
  const location = useLocation();
  const search = new URLSearchParams(location.search);
  const { view = viewOf(search), opened = location.key, reach }: Entry = location.state ?? {};
  const workbook = search.get("workbook");
  return workbook ? (
    <OfWorkbook id={workbook} view={view} />
  ) : (
    <Unsaved key={opened} opened={opened} view={view} reach={reach} />
  );
}

function Unsaved({ view, opened, reach }: Entry & { view: View }) {
  const navigate = useNavigate();
  const [explorer] = useState(() => new Explorer(view, false));
  useEffect(
    () =>
      explorer.store.subscribe(({ view }, old) => {
        if (view !== old.view) void navigate(addressOf(view), { replace: true, state: { view, opened } });
      }),
    [explorer, navigate, opened],
  );
  useEffect(() => {
    if (reach) void explorer.load().then(() => explorer.expand(explorer.ids, reach));
  }, [explorer, reach]);
  return (
    <LineageScreen
      explorer={explorer}
      actions={
        <>
          <OpenButton />
          <SaveAsButton text="Save" />
        </>
      }
    />
  );
}

function OfWorkbook({ id, view }: { id: string; view: View }) {
  const query = { branch: view.branch };
  const found = useQuery({
    queryKey: ["workbook lineage", id, query],
    queryFn: () => data(api.GET("/api/lineage/workbooks/{id}", { params: { path: { id }, query } })),
    gcTime: 0,
  });
  if (found.data) {
    const start = { ...view, nodes: unplaced(found.data.ids), fallbacks: found.data.fallbacks ?? [] };
    return <Navigate replace to={addressOf(start)} state={{ view: start }} />;
  }
  return (
    <div className="lineage">
      <TopBar title="Data Lineage" />
      {found.error ? <Failed error={found.error} retry={found.refetch} /> : <Waiting retry={found.refetch} />}
    </div>
  );
}
