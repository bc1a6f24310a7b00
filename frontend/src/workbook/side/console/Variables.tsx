import { HTMLSelect, InputGroup } from "@blueprintjs/core";
import { useState } from "react";

import { inputTypeChoice } from "../../../nodes/inputTypes";
import { readableNodes } from "../../../nodes/outputs";
import { useWorkbook } from "../../../workbook-state/context";
import type { InputTypes } from "./commands";

const SEARCH_FROM = 8;

interface Props {
  language: string;
  /** The types are absent for a language that takes only Spark tables. */
  types?: InputTypes;
  onChange: (types: InputTypes) => void;
}

export function Variables({ language, types, onChange }: Props) {
  const nodes = readableNodes(useWorkbook((state) => state.nodes));
  const [search, setSearch] = useState("");
  const found = nodes.filter((node) => node.name.toLowerCase().includes(search.toLowerCase()));
  return (
    <section className="console-variables" aria-label="Variables">
      {(nodes.length >= SEARCH_FROM || search) && (
        <InputGroup size="small" leftIcon="search" placeholder="Find a node" value={search} onValueChange={setSearch} />
      )}
      {!nodes.length && <span className="muted">Each node that you add is a variable here.</span>}
      <ul>
        {found.map(({ id, name }) => (
          <li key={id} className="row">
            <span className="mono grow ellipsis">{name}</span>
            {types ? (
              <HTMLSelect
                minimal
                aria-label={`Type of ${name}`}
                {...inputTypeChoice(language, types[id] ?? "spark")}
                onChange={(event) => onChange({ ...types, [id]: event.target.value as InputTypes[string] })}
              />
            ) : (
              <span className="muted">Table</span>
            )}
          </li>
        ))}
      </ul>
    </section>
  );
}
