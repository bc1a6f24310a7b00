import { HTMLSelect } from "@blueprintjs/core";

import { ZONES } from "./schedules";

export const ZoneSelect = ({ zone, onChange }: { zone: string; onChange: (zone: string) => void }) => (
  <HTMLSelect
    aria-label="Time zone"
    style={{ maxWidth: 170, textOverflow: "ellipsis" }}
    options={[...new Set(["UTC", zone, ...ZONES])]}
    value={zone}
    onChange={(event) => onChange(event.target.value)}
  />
);
