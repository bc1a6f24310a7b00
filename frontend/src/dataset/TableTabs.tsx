import { NonIdealState } from "@blueprintjs/core";
import { useState } from "react";
import { useSearchParams } from "react-router";

import { tableUrl, type TabProps } from "../resources/useDataset";
import type { RowView } from "../table/api";
import { ChartBuilder, type ChartSpec } from "../table/ChartBuilder";
import { Grid } from "../table/Grid";
import { FileList } from "./DetailsTab";
import { useRowView } from "./useRowView";

const CHART_FIELDS = ["kind", "x", "y", "aggregate", "series"];

export function PreviewTab({ head }: TabProps) {
  if (head.column_count) return <Grid url={tableUrl(head)} useView={useRowView} />;
  if (!head.file_count) return <NonIdealState icon="th" title="Empty" description="Its node returned nothing." />;
  return (
    <div className="dataset-sheet">
      <FileList transaction={head} />
    </div>
  );
}

const useNewestFirst = () => useState<RowView>({ sort: [{ column: 0, descending: true }], filters: [] });

/** An export's rows list its sends. */
export const SendsTab = ({ head }: TabProps) => <Grid url={tableUrl(head)} useView={useNewestFirst} />;

/** The chart lives in the address, so it can be shared as a link. */
export function ChartTab({ head }: TabProps) {
  const [search, setSearch] = useSearchParams();
  if (!head.column_count) return <NonIdealState icon="chart" title="There is no table to chart" />;
  const spec: ChartSpec = Object.fromEntries([...search].filter(([name]) => CHART_FIELDS.includes(name)));
  function onChange(next: ChartSpec) {
    const fields = Object.entries({ ...Object.fromEntries(search), ...next });
    setSearch(
      fields.filter((field): field is [string, string] => typeof field[1] === "string"),
      { replace: true },
    );
  }
  return <ChartBuilder url={tableUrl(head)} spec={spec} onChange={onChange} />;
}
