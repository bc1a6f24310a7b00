import { Button, Callout, HTMLSelect, Icon, Spinner, Tag } from "@blueprintjs/core";
import { useState } from "react";

import { Notice, Waiting } from "../table/Notice";
import { countOf, formatCount } from "../ui/time";
import { type Diff, isShared, type Kind, KINDS, useDiff } from "./api";
import { ColumnChanges, SchemaChanges } from "./Columns";
import "./diff.css";
import { Samples } from "./Samples";

interface Props {
  before: string | null;
  after: string | null;
}

/** Shows what differs between two transactions. Null stands for no data. */
export const DataDiff = ({ before, after }: Props) => (
  <section className="diff" aria-label="Data diff">
    <Comparison key={`${before} ${after}`} before={before} after={after} />
  </section>
);

function Comparison({ before, after }: Props) {
  const [chosenKey, setKey] = useState<string[] | null>(null);
  const [chosenKind, setKind] = useState<Kind>();
  const { data: diff, error, refetch, isPlaceholderData: isOld } = useDiff(before, after, chosenKey);
  if (error) return <Waiting error={error} retry={() => (chosenKey ? setKey(null) : refetch())} />;
  if (!diff) {
    return (
      <Notice>
        <Spinner size={20} /> Comparing every row…
      </Notice>
    );
  }
  const noun = diff.of_files ? "file" : "row";
  if (!before && !after) return <p className="muted">Neither side has data.</p>;
  if (diff.identical) {
    return (
      <p className="row">
        <Icon icon="tick-circle" intent="success" /> Identical: the same {countOf(diff.rows_after, noun)}.
      </p>
    );
  }

  const differing = KINDS.filter((kind) => diff[kind].count > 0);
  const kind = differing.find((kind) => kind === chosenKind) ?? differing[0];
  const canMatch = diff.columns.some(isShared) && diff.rows_before > 0 && diff.rows_after > 0;
  return (
    <>
      <header className="row">
        <b>
          {formatCount(diff.rows_before)} → {countOf(diff.rows_after, noun)}
        </b>
        <span className="grow" />
        {isOld && <Spinner size={14} aria-label="Comparing" />}
        {canMatch && !diff.of_files && (
          <KeyPicker diff={diff} value={chosenKey ?? diff.key} suggested={!chosenKey} onChange={setKey} />
        )}
      </header>
      <div className="diff-body" aria-busy={isOld}>
        {before && after && <SchemaChanges diff={diff} />}
        <KeyWarnings diff={diff} />
        <div className="row" role="group" aria-label="Rows">
          {KINDS.filter((each) => each !== "changed" || diff.key.length > 0).map((each) => (
            <Button
              key={each}
              className={`diff-count ${each}`}
              variant="outlined"
              active={each === kind}
              aria-pressed={each === kind}
              disabled={!diff[each].count}
              onClick={() => setKind(each)}
            >
              <b>{formatCount(diff[each].count)}</b> {each}
            </Button>
          ))}
          <span className="muted">{formatCount(diff.unchanged)} unchanged</span>
        </div>
        {kind === "changed" && <ColumnChanges diff={diff} />}
        {kind && <Samples diff={diff} kind={kind} />}
        {!kind && canMatch && <p className="muted">The columns on both sides hold the same {noun}s, order aside.</p>}
      </div>
    </>
  );
}

interface KeyProps {
  diff: Diff;
  value: string[];
  suggested: boolean;
  onChange: (key: string[]) => void;
}

function KeyPicker({ diff, value, suggested, onChange }: KeyProps) {
  const others = diff.columns.filter((column) => isShared(column) && !value.includes(column.name));
  return (
    <div className="row diff-key" role="group" aria-label="Key">
      <span className="muted">
        {value.length === 0 ? "No key: whole rows are compared" : suggested ? "Suggested key" : "Key"}
      </span>
      {value.map((name) => (
        <Tag key={name} minimal onRemove={() => onChange(value.filter((other) => other !== name))} children={name} />
      ))}
      <HTMLSelect
        minimal
        aria-label="Add a key column"
        value=""
        options={[{ value: "", label: "Add a column" }, ...others.map(({ name }, at) => ({ value: at, label: name }))]}
        onChange={(event) => onChange([...value, others[Number(event.target.value)]!.name])}
      />
    </div>
  );
}

function KeyWarnings({ diff }: { diff: Diff }) {
  const hasNulls = diff.null_keys_before + diff.null_keys_after > 0;
  if (!diff.repeated_keys && !hasNulls) return null;
  return (
    <Callout compact intent="warning" role="note">
      {diff.repeated_keys > 0 && (
        <>
          The key is not unique: {countOf(diff.repeated_keys, "value")} of it {diff.repeated_keys > 1 ? "are" : "is"} in
          several rows. Such rows can't be paired, so those that differ count as added or removed.
          <ul>
            {diff.repeated_key_samples.map(({ key, rows_before, rows_after }, at) => (
              <li key={at}>
                <span className="mono">{key.map((cell) => cell ?? "null").join(", ")}</span>:{" "}
                {countOf(rows_before, "row")} before, {formatCount(rows_after)} after
              </li>
            ))}
          </ul>
        </>
      )}
      {hasNulls &&
        `The key holds a null in ${countOf(diff.null_keys_before, "row")} before and ` +
          `${formatCount(diff.null_keys_after)} after. A null is matched with a null.`}
    </Callout>
  );
}
