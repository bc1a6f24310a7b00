import { Button, HTMLSelect, InputGroup } from "@blueprintjs/core";
import { useState } from "react";

import { api, data } from "../api/client";
import { useFolder } from "../resources/useFolder";
import { ZoneSelect } from "../schedules/ZoneSelect";
import { at, type Group, useGroups } from "./api";
import { cronOf, DAYS, parseDigest } from "./digest";
import { FormDialog } from "./FormDialog";
import { DurationInput, PlaceInput } from "./inputs";
import { Line } from "./RuleFields";

interface Props {
  group?: Group;
  /** A new group starts in this dataset's folder. */
  near?: string;
  onCreated?: (id: string) => void;
  onClose?: () => void;
}

const localZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

export function GroupDialog({ group, near, onCreated, onClose }: Props) {
  const [name, setName] = useState("");
  const [folder, setFolder] = useFolder(near);
  const [description, setDescription] = useState(group?.description ?? "");
  const [cron, setCron] = useState(group?.digest_cron ?? "");
  const [zone, setZone] = useState(group?.digest_zone ?? localZone);
  const digest = parseDigest(cron);

  async function save() {
    const body = { description, digest_cron: cron, digest_zone: zone };
    if (group) return api.PUT("/api/health/groups/{id}", { ...at(group.id), body });
    const created = await data(
      api.POST("/api/health/groups", { body: { ...body, name: name.trim(), folder_id: folder! } }),
    );
    onCreated?.(created.id);
  }

  return (
    <FormDialog
      title={group ? `Edit ${group.name}` : "Create Group"}
      confirmText={group ? "Save" : "Create"}
      whyNot={!group && (!name.trim() ? "Give the group a name." : !folder && "Choose a folder.")}
      onSubmit={save}
      onClose={onClose}
    >
      <div className="health-form">
        {!group && (
          <>
            <Line label="Name">
              <InputGroup autoFocus aria-label="Group name" value={name} onValueChange={setName} />
            </Line>
            <Line label="Folder">
              <PlaceInput label="Folder" kind="folder" value={folder} onChange={setFolder} />
              <span className="muted">Whoever can view the folder can watch the group.</span>
            </Line>
          </>
        )}
        <Line label="Description">
          <InputGroup aria-label="Description" value={description} onValueChange={setDescription} />
        </Line>
        <Line label="Digest">
          <div className="row">
            {digest ? (
              <HTMLSelect
                aria-label="Digest days"
                options={Object.keys(DAYS)
                  .sort()
                  .map((value) => ({ value, label: DAYS[value] }))}
                value={digest.days}
                onChange={({ target }) => setCron(cronOf({ ...digest, days: target.value }))}
              />
            ) : (
              <InputGroup aria-label="Digest cron" value={cron} onValueChange={setCron} />
            )}
            {digest?.days && (
              <InputGroup
                type="time"
                aria-label="Digest time"
                value={digest.time}
                onValueChange={(time) => time && setCron(cronOf({ ...digest, time }))}
              />
            )}
            {cron && <ZoneSelect zone={zone} onChange={setZone} />}
          </div>
        </Line>
      </div>
    </FormDialog>
  );
}

export function SnoozeDialog({ group }: { group: Group }) {
  const [seconds, setSeconds] = useState<number | null>(4 * 3600);
  const [reason, setReason] = useState("");
  const snooze = () =>
    api.POST("/api/health/groups/{id}/snooze", { ...at(group.id), body: { hours: seconds! / 3600, reason } });
  return (
    <FormDialog
      title={`Snooze ${group.name}`}
      confirmText="Snooze"
      whyNot={!seconds && "Enter a period."}
      onSubmit={snooze}
    >
      <span>
        The checks go on running and blocking. Watchers hear nothing until the end, and then what still fails.
      </span>
      <div className="health-form">
        <Line label="Period">
          <DurationInput label="Period" value={seconds} onChange={setSeconds} />
        </Line>
        <Line label="Reason">
          <InputGroup autoFocus aria-label="Reason" value={reason} onValueChange={setReason} />
        </Line>
      </div>
    </FormDialog>
  );
}

interface SelectProps {
  value: string | null;
  onChange: (id: string | null) => void;
  near: string;
}

export function GroupSelect({ value, onChange, near }: SelectProps) {
  const groups = useGroups().data?.filter((group) => group.can_edit) ?? [];
  const [isCreating, setCreating] = useState(false);
  return (
    <div className="row">
      <HTMLSelect
        fill
        aria-label="Group"
        options={[{ value: "", label: "None" }, ...groups.map(({ id, name }) => ({ value: id, label: name }))]}
        value={value ?? ""}
        onChange={({ target }) => onChange(target.value || null)}
      />
      <Button icon="plus" aria-label="Create Group" title="Create Group" onClick={() => setCreating(true)} />
      {isCreating && <GroupDialog near={near} onCreated={onChange} onClose={() => setCreating(false)} />}
    </div>
  );
}
