import { Button, Checkbox, HTMLSelect, Icon, InputGroup } from "@blueprintjs/core";
import { Activity, Fragment, type KeyboardEvent, memo, useEffect, useMemo, useRef, useState } from "react";

import { focusCanvas } from "../../canvas/focus";
import { logicOf, NODE_KINDS } from "../../nodes/kinds";
import { NodeStatus } from "../../nodes/NodeStatus";
import { isSavable, makerId, makerIds, withOutputs } from "../../nodes/outputs";
import { GuardedButton } from "../../ui/GuardedButton";
import { useRemembered } from "../../ui/remembered";
import { useSession, useWorkbook } from "../../workbook-state/context";
import type { Edit } from "../../workbook-state/types";
import { reveal, useUi } from "../../workbook-state/ui";
import { confirmAndEdit } from "../confirmAndEdit";
import "./contents.css";
import { listNodes, type SortOrder } from "./listing";

const ORDERS = [
  { value: "run", label: "Run order" },
  { value: "color", label: "Colour group" },
  { value: "name", label: "Name" },
];

export const Contents = ({ hidden }: { hidden: boolean }) => (
  <Activity mode={hidden ? "hidden" : "visible"}>
    <Listing />
  </Activity>
);

function Listing() {
  const session = useSession();
  const nodes = useWorkbook((state) => state.nodes);
  const runOrder = useWorkbook((state) => state.order);
  const groups = useWorkbook((state) => state.groups);
  const editable = useWorkbook((state) => !state.info?.cannot_edit);
  const [order, setOrder] = useRemembered<SortOrder>("workbook.order", "run");
  const [search, setSearch] = useState("");
  // While saved datasets are being edited, this holds the choices that wait for Apply.
  const [saving, setSaving] = useState<Record<string, boolean> | null>(null);
  const input = useSearchFocus();
  const entries = useMemo(
    () =>
      listNodes(
        withOutputs(nodes, makerIds(nodes, runOrder)).map((id) => ({
          ...nodes[id],
          code: logicOf(nodes[id]) || nodes[id].code,
          group: nodes[makerId(nodes, id)].group,
        })),
        groups,
        order,
        search,
      ),
    [runOrder, nodes, groups, order, search],
  );
  const savable = entries.map(({ id }) => id).filter((id) => isSavable(nodes, id));
  const isSaved = (id: string) => saving?.[id] ?? nodes[id].saved;

  function onKeyDown(event: KeyboardEvent) {
    const at = entries.findIndex(({ id }) => id === session.state.selection[0]);
    const next = { ArrowDown: at + 1, ArrowUp: at - 1, Enter: Math.max(at, 0) }[event.key];
    if (next === undefined || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (entries[next]) reveal(entries[next].id);
    if (event.key === "Enter") focusCanvas();
  }

  async function apply() {
    const edits = [true, false].flatMap((saved): Edit[] => {
      const ids = runOrder.filter((id) => saving?.[id] === saved && nodes[id].saved !== saved);
      return ids.length ? [{ op: "update", ids, saved }] : [];
    });
    if (!edits.length || (await confirmAndEdit(session, ...edits))) setSaving(null);
  }

  return (
    <aside className="contents" aria-label="Contents">
      <header className="row">
        <strong className="grow">Contents</strong>
        <HTMLSelect
          minimal
          aria-label="Sort by"
          options={ORDERS}
          value={order}
          onChange={(event) => setOrder(event.target.value as SortOrder)}
        />
      </header>
      <InputGroup
        inputRef={input}
        size="small"
        leftIcon="search"
        placeholder="Search names and code"
        aria-label="Search names and code"
        value={search}
        onValueChange={setSearch}
        onKeyDown={onKeyDown}
      />
      {saving ? (
        <div className="contents-list">
          <Checkbox
            label="All listed"
            className="muted"
            checked={savable.every(isSaved)}
            indeterminate={savable.some(isSaved) && !savable.every(isSaved)}
            onChange={({ target }) =>
              setSaving({ ...saving, ...Object.fromEntries(savable.map((id) => [id, target.checked])) })
            }
          />
          {savable.map((id) => (
            <Checkbox
              key={id}
              label={nodes[id].name}
              checked={isSaved(id)}
              onChange={({ target }) => setSaving({ ...saving, [id]: target.checked })}
            />
          ))}
        </div>
      ) : (
        <div
          className="contents-list"
          role="listbox"
          aria-label="Nodes"
          aria-multiselectable
          tabIndex={0}
          onKeyDown={onKeyDown}
        >
          {entries.map(({ id, line, heading }) => (
            <Fragment key={id}>
              {heading && <h4 className="ellipsis">{heading}</h4>}
              <Row id={id} line={line} />
            </Fragment>
          ))}
          {!entries.length && <p className="muted">{search ? "No name or code has that." : "No nodes yet."}</p>}
        </div>
      )}
      {editable && (
        <footer className="row">
          {saving ? (
            <>
              <Button fill size="small" text="Cancel" onClick={() => setSaving(null)} />
              <Button fill size="small" intent="primary" text="Apply" onClick={apply} />
            </>
          ) : (
            <GuardedButton
              fill
              size="small"
              variant="minimal"
              icon="floppy-disk"
              text="Edit Saved Datasets"
              whyNot={!savable.length && "There is no node that you can save as a dataset."}
              onClick={() => setSaving({})}
            />
          )}
        </footer>
      )}
    </aside>
  );
}

/** The search field takes the focus for each search that is asked for, also one that opened Contents. */
function useSearchFocus() {
  const input = useRef<HTMLInputElement>(null);
  const searches = useUi((ui) => ui.searches);
  const served = useRef(searches);
  useEffect(() => {
    if (served.current === searches) return;
    served.current = searches;
    input.current?.focus();
    input.current?.select();
  }, [searches]);
  return input;
}

const Row = memo(function Row({ id, line }: { id: string; line?: string }) {
  const session = useSession();
  const row = useRef<HTMLDivElement>(null);
  const node = useWorkbook((state) => state.nodes[id]);
  const group = useWorkbook((state) =>
    state.groups.find((group) => group.id === state.nodes[makerId(state.nodes, id)]?.group),
  );
  const selected = useWorkbook((state) => state.selection.includes(id));
  useEffect(() => {
    if (selected && session.state.selection.length === 1) row.current?.scrollIntoView({ block: "nearest" });
  }, [selected, session]);
  if (!node) return null;

  function toggle() {
    const { selection } = session.state;
    session.select(selected ? selection.filter((other) => other !== id) : [...selection, id]);
  }

  return (
    <div
      ref={row}
      role="option"
      aria-label={node.name}
      aria-selected={selected}
      title={[node.name, NODE_KINDS[node.kind].label, group?.name].filter(Boolean).join(" · ")}
      onClick={(event) => (event.ctrlKey || event.metaKey || event.shiftKey ? toggle() : reveal(id))}
    >
      <div className="row">
        <Icon icon={NODE_KINDS[node.kind].icon} size={12} color={group?.color ?? "var(--muted)"} />
        <span className="grow ellipsis">{node.name}</span>
        {node.saved && <Icon icon="floppy-disk" size={10} color="var(--accent)" htmlTitle="Saved as a dataset" />}
        <NodeStatus brief id={id} />
      </div>
      {line && <div className="contents-line mono muted ellipsis">{line}</div>}
    </div>
  );
});
