import { InputGroup } from "@blueprintjs/core";
import { useState } from "react";

import { api } from "../api/client";
import { useColumns } from "../health/api";
import { FormDialog } from "../health/FormDialog";
import { PlaceInput } from "../health/inputs";
import { Line } from "../health/RuleFields";
import { MASTER } from "../resources/useDataset";
import { useFolder } from "../resources/useFolder";
import { refresh, useType } from "./api";
import { Choose, ChooseType } from "./inputs";

const WAYS = { key: "Many to one, by a foreign key", join: "Many to many, by a join dataset" };

export function LinkDialog({ from = "" }: { from?: string }) {
  const [link, setLink] = useState({ name: "", from_type: from, to_type: "", foreign_key: "" });
  const [join, setJoin] = useState({ dataset: "", from_column: "", to_column: "" });
  const [way, setWay] = useState("key");
  const [folder, setFolder] = useFolder(link.from_type || null);
  const properties = useType(link.from_type).data?.properties.map((entry) => entry.column) ?? [];
  const columns = useColumns(join.dataset, [MASTER]).map((column) => column.name);
  const ofLink = (field: keyof typeof link) => ({
    value: link[field],
    onChange: (value: string) => setLink({ ...link, [field]: value }),
  });
  const ofJoin = (field: keyof typeof join) => ({
    value: join[field] || null,
    onChange: (value: string | null) => setJoin({ ...join, [field]: value ?? "" }),
  });
  const body = {
    ...link,
    name: link.name.trim(),
    folder_id: folder!,
    ...(way === "join" && { foreign_key: "", join }),
  };
  const needed = [
    body.name,
    folder,
    link.from_type,
    link.to_type,
    ...(way === "join" ? Object.values(join) : [link.foreign_key]),
  ];
  return (
    <FormDialog
      title="Define a link type"
      confirmText="Define"
      whyNot={!needed.every(Boolean) && "Fill in every field."}
      onSubmit={() => api.POST("/api/link-types", { body }).then(refresh)}
    >
      <div className="health-form">
        <Line label="Name">
          <InputGroup autoFocus aria-label="Name" value={link.name} onValueChange={ofLink("name").onChange} />
        </Line>
        <Line label="Folder">
          <PlaceInput label="Folder" kind="folder" value={folder} onChange={setFolder} />
        </Line>
        <Line label="From">
          <ChooseType label="From" {...ofLink("from_type")} />
        </Line>
        <Line label="To">
          <ChooseType label="To" {...ofLink("to_type")} />
        </Line>
        <Line label="Kind">
          <Choose label="Kind of link" options={WAYS} value={way} onChange={setWay} />
        </Line>
        {way === "key" ? (
          <Line label="Foreign key">
            <Choose label="Foreign key" options={properties} {...ofLink("foreign_key")} />
            <span className="muted">The property of the first type that holds keys of the second.</span>
          </Line>
        ) : (
          <>
            <Line label="Dataset">
              <PlaceInput label="Join dataset" kind="dataset" {...ofJoin("dataset")} />
            </Line>
            <Line label="From column">
              <Choose label="From column" options={columns} {...ofJoin("from_column")} />
            </Line>
            <Line label="To column">
              <Choose label="To column" options={columns} {...ofJoin("to_column")} />
            </Line>
          </>
        )}
      </div>
    </FormDialog>
  );
}
