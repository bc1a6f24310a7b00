import { Button, Menu, MenuDivider, MenuItem } from "@blueprintjs/core";
import { useQuery } from "@tanstack/react-query";

import { api, type Schemas } from "../api/client";
import { live } from "../api/liveQuery";
import { Popover } from "../ui/Popover";
import { at, HEALTH, useChange } from "./api";

type Watch = Schemas["HealthWatch"];

const CHOICES = {
  alerts: { nothing: "Nothing", all: "All failures", critical: "Only critical" },
  digest: { never: "No digest", always: "Every digest", failing: "Only when failing" },
};

/** Lets the user choose what they hear of a dataset, or of a group. */
export function WatchMenu({ id, withDigest }: { id: string; withDigest?: boolean }) {
  const watch = useQuery({
    queryKey: [HEALTH, "watch", id],
    queryFn: live(() => api.GET("/api/health/watches/{id}", at(id))),
  }).data;
  const saving = useChange((body: Watch) => api.PUT("/api/health/watches/{id}", { ...at(id), body }));
  const watching = watch && (watch.alerts !== "nothing" || watch.digest !== "never");
  const items = (field: keyof Watch) =>
    Object.entries(CHOICES[field]).map(([value, text]) => (
      <MenuItem
        key={value}
        text={text}
        icon={watch?.[field] === value ? "small-tick" : "blank"}
        onClick={() => saving.mutate({ ...watch!, [field]: value })}
      />
    ));
  const menu = (
    <Menu>
      <MenuDivider title="Tell me of" />
      {items("alerts")}
      {withDigest && <MenuDivider title="Digest" />}
      {withDigest && items("digest")}
    </Menu>
  );
  return (
    <Popover animation="minimal" arrow={false} placement="bottom-end" content={menu}>
      <Button
        icon={watching ? "eye-on" : "eye-open"}
        endIcon="caret-down"
        text={watching ? "Watching" : "Watch"}
        loading={!watch}
      />
    </Popover>
  );
}
