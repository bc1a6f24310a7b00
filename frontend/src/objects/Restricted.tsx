import { Checkbox, Tag } from "@blueprintjs/core";
import { useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas } from "../api/client";
import { live } from "../api/liveQuery";
import { datasetKey } from "../resources/useDataset";
import { Popover } from "../ui/Popover";
import "./restricted.css";

type Restriction = Schemas["RestrictionInfo"];

const labelOf = ({ source, deleted }: Restriction) =>
  deleted
    ? "Only for those who could view a dataset that was deleted"
    : `Only for those who can view ${source ?? "a dataset that you can't view"}`;

/** Shows who a dataset is kept from despite their role, and the way to share it with them. */
export function Restricted({ id: resource_id }: { id: string }) {
  const { data: restrictions = [], refetch } = useQuery({
    queryKey: [...datasetKey(resource_id), "restrictions"],
    queryFn: live(() => api.GET("/api/resources/{resource_id}/restrictions", { params: { path: { resource_id } } })),
  });
  const toggling = useMutation({
    mutationFn: ({ id, lifted }: Restriction) =>
      api.PUT("/api/resources/{resource_id}/restrictions/{id}", {
        params: { path: { resource_id, id } },
        body: { lifted: !lifted },
      }),
    onSuccess: () => refetch(),
  });
  if (!restrictions.length) return null;
  const isRestricted = restrictions.some(({ lifted }) => !lifted);
  const content = (
    <div className="objects-restrictions">
      <p>It holds every row and column of its source, so a role on it may not be enough to view it.</p>
      {restrictions.map((restriction) => (
        <Checkbox
          key={restriction.id}
          label={labelOf(restriction)}
          checked={!restriction.lifted}
          disabled={!restriction.can_change}
          onChange={() => toggling.mutate(restriction)}
        />
      ))}
      <span className="muted">An owner of both datasets can change this.</span>
    </div>
  );
  return (
    <Popover content={content} placement="bottom" animation="minimal">
      <Tag minimal interactive role="button" icon={isRestricted ? "lock" : "unlock"}>
        {isRestricted ? "Restricted" : "Not restricted"}
      </Tag>
    </Popover>
  );
}
