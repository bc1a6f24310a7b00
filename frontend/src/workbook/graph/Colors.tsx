import { Button, EditableText } from "@blueprintjs/core";
import { useRef, useState } from "react";

import { makerIds } from "../../nodes/outputs";
import { GuardedButton, type WhyNot } from "../../ui/GuardedButton";
import { Popover } from "../../ui/Popover";
import { countOf } from "../../ui/time";
import { useSession, useWorkbook } from "../../workbook-state/context";
import type { ColorGroup } from "../../workbook-state/types";
import { reveal } from "../../workbook-state/ui";
import { addGroup, GROUP_COLORS } from "../commands/actions";

export function Colors() {
  return (
    <Popover content={<Groups />} placement="bottom-end" animation="minimal" arrow={false} enforceFocus={false}>
      <Button icon="tint" text="Colors" />
    </Popover>
  );
}

function Groups() {
  const session = useSession();
  const groups = useWorkbook((state) => state.groups);
  const cannotEdit = useWorkbook((state) => state.info?.cannot_edit);
  const [added, setAdded] = useState<string>();
  return (
    <div className="color-groups" role="group" aria-label="Colour groups">
      {groups.map((group) => (
        <Group key={group.id} group={group} cannotEdit={cannotEdit} isNew={group.id === added} />
      ))}
      {!groups.length && <p className="muted">A group gives related nodes a colour and a label.</p>}
      <GuardedButton
        variant="minimal"
        icon="plus"
        text="New group"
        alignText="start"
        whyNot={cannotEdit}
        onClick={async () => setAdded(await addGroup(session, session.state.selection))}
      />
    </div>
  );
}

function Group({ group, cannotEdit, isNew }: { group: ColorGroup; cannotEdit: WhyNot; isNew: boolean }) {
  const session = useSession();
  const nodes = useWorkbook((state) => state.nodes);
  const selection = useWorkbook((state) => state.selection);
  const [recoloring, setRecoloring] = useState(false);
  const members = Object.keys(nodes).filter((id) => nodes[id].group === group.id);
  const unanswered = useRef<Partial<ColorGroup>>({});
  const small = { variant: "minimal", size: "small" } as const;

  // A click on a colour also ends a rename, whose answer is then still to come.
  async function change(changes: Partial<ColorGroup>) {
    const sent = (unanswered.current = { ...unanswered.current, ...changes });
    await session.edit({ op: "put_group", group: { ...group, ...sent } });
    if (unanswered.current === sent) unanswered.current = {};
  }

  return (
    <div role="group" aria-label={group.name}>
      <div className="row">
        <button
          className="swatch"
          style={{ background: group.color }}
          aria-label="Change colour"
          aria-expanded={recoloring}
          disabled={!!cannotEdit}
          onClick={() => setRecoloring(!recoloring)}
        />
        <EditableText
          key={`${group.name} ${isNew}`}
          className="grow"
          selectAllOnFocus
          maxLength={200}
          placeholder="Group name"
          isEditing={isNew && /^Group \d+$/.test(group.name)}
          disabled={!!cannotEdit}
          defaultValue={group.name}
          onConfirm={(name) => name.trim() && name !== group.name && change({ name: name.trim() })}
        />
        <Button
          {...small}
          text={countOf(members.length, "node")}
          title="Select them"
          onClick={() => reveal(...members)}
        />
        <GuardedButton
          {...small}
          icon="plus"
          aria-label="Add the selection"
          title="Add the selection"
          whyNot={cannotEdit || (!selection.length && "Select a node first.")}
          onClick={() => session.edit({ op: "update", ids: makerIds(nodes, selection), group: group.id })}
        />
        <GuardedButton
          {...small}
          icon="trash"
          aria-label="Delete group"
          title="Delete group"
          whyNot={cannotEdit}
          onClick={() => session.edit({ op: "delete_group", id: group.id })}
        />
      </div>
      {recoloring && (
        <div className="row swatches">
          {Object.entries(GROUP_COLORS).map(([name, color]) => (
            <button
              key={name}
              className="swatch"
              style={{ background: color }}
              aria-label={name}
              title={name}
              aria-pressed={color === group.color}
              onClick={() => change({ color })}
            />
          ))}
        </div>
      )}
    </div>
  );
}
