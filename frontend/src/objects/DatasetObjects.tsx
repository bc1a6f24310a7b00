import { Button, Menu, MenuDivider, MenuItem } from "@blueprintjs/core";
import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "react-router";

import { api } from "../api/client";
import { live } from "../api/liveQuery";
import { KINDS, urlOf } from "../resources/kinds";
import { type Dataset, datasetKey, MASTER } from "../resources/useDataset";
import { openDialog } from "../ui/dialogs";
import { Popover } from "../ui/Popover";
import { Restricted } from "./Restricted";
import { NewTypeDialog } from "./TypeDialog";
import { EditsWaiting } from "./Writeback";

interface Props {
  dataset: Dataset;
  branch: string;
}

export const DatasetObjects = (props: Props) => (
  <>
    {!props.dataset.takes_uploads && <Restricted id={props.dataset.id} />}
    <Types {...props} />
  </>
);

/** Shows on a dataset's page the edits that it lacks, the types that it backs, and the way to define one. */
function Types({ dataset: { id, head }, branch }: Props) {
  const navigate = useNavigate();
  const found = useQuery({
    queryKey: [...datasetKey(id), "ontology", branch],
    queryFn: live(() => api.GET("/api/datasets/{id}/ontology", { params: { path: { id }, query: { branch } } })),
  }).data;
  if (!found) return null;
  if (found.waiting !== null) return <EditsWaiting count={found.waiting} />;
  if (!head?.column_count || branch !== MASTER) return null;
  const define = { text: "Define an object type", onClick: () => openDialog(<NewTypeDialog dataset={id} />) };
  if (!found.types.length) return <Button variant="minimal" size="small" icon="box" {...define} />;
  const menu = (
    <Menu>
      {found.types.map((type) => (
        <MenuItem key={type.id} icon={KINDS[type.kind].icon} text={type.name} onClick={() => navigate(urlOf(type))} />
      ))}
      <MenuDivider />
      <MenuItem icon="box" {...define} />
    </Menu>
  );
  return (
    <Popover content={menu} placement="bottom" animation="minimal">
      <Button variant="minimal" size="small" icon="box" endIcon="caret-down" text="Objects" />
    </Popover>
  );
}
