import { useEffect, useEffectEvent, useRef } from "react";

import { BLANK, bringsColumns, type StepOf } from "../../nodes/steps/stepList";
import { JOINS } from "../../nodes/steps/wording";
import {
  Action,
  Choice,
  ColumnField,
  ColumnsField,
  Entries,
  find,
  type FormProps,
  InputField,
  Line,
  TextField,
  useSurroundings,
  Word,
} from "./fields";

type UnionColumn = StepOf<"union">["columns"][number];

export function JoinForm({ step, set }: FormProps<"join">) {
  const { node, incoming, other } = useSurroundings();
  const keys = step.how === "cross" ? [] : step.keys;
  const all = other
    ?.filter(({ name }) => keys.every(({ right }) => right.toLowerCase() !== name.toLowerCase()))
    .map(({ name }) => ({ column: name, to: find(incoming, name) ? `${step.input}_${name}` : "" }));
  return (
    <>
      <Line title="With">
        <InputField label="Input" node={node} value={step.input} onChange={(input) => set({ input })} />
        <Choice label="Kind of join" value={step.how} options={JOINS} onChange={(how) => set({ how })} />
      </Line>
      {step.how !== "cross" && (
        <Line title="Where">
          <Entries label="Key" blank={BLANK.key} value={step.keys} onChange={(keys) => set({ keys })}>
            {({ left, right }, set) => (
              <>
                <ColumnField
                  label="Column"
                  value={left}
                  onChange={(left) => set({ left, right: right || (find(other, left)?.name ?? "") })}
                />
                <Word>= its</Word>
                <ColumnField ofOther label="Column of the input" value={right} onChange={(right) => set({ right })} />
              </>
            )}
          </Entries>
        </Line>
      )}
      {bringsColumns(step) && (
        <Line title={step.columns.length ? "Take" : "Take all, or"}>
          <Entries
            label="Column"
            blank={BLANK.renaming}
            value={step.columns}
            onChange={(columns) => set({ columns })}
            beside={
              all &&
              !step.columns.length && <Action text="List all, with free names" onClick={() => set({ columns: all })} />
            }
          >
            {({ column, to }, set) => (
              <>
                <ColumnField ofOther label="Column" value={column} onChange={(column) => set({ column })} />
                <Word>as</Word>
                <TextField
                  label="New name"
                  placeholder={column || "The same name"}
                  value={to}
                  onChange={(to) => set({ to })}
                />
              </>
            )}
          </Entries>
        </Line>
      )}
    </>
  );
}

export function UnionForm({ step, set }: FormProps<"union">) {
  const { node, incoming, other } = useSurroundings();
  const known = [...(incoming ?? []), ...(other ?? []).filter(({ name }) => !find(incoming, name))];
  const sided = (name: string): UnionColumn => {
    const [left, right] = [find(incoming, name), find(other, name)];
    return { name, found_in: left && other && !right ? "left" : right && incoming && !left ? "right" : "both" };
  };
  const takeAll = () => set({ columns: known.map(({ name }) => sided(name)) });

  // The columns of an input that was just chosen arrive a moment later.
  const awaited = useRef("");
  const onColumns = useEffectEvent(() => {
    if (awaited.current !== step.input || !incoming || !other) return;
    awaited.current = "";
    if (!step.columns.length) takeAll();
  });
  useEffect(() => onColumns(), [step.input, incoming, other]);

  const only = (side: string) => step.columns.filter(({ found_in }) => found_in === side).map(({ name }) => name);
  return (
    <>
      <Line title="Add rows of">
        <InputField
          label="Input"
          node={node}
          value={step.input}
          onChange={(input) => {
            awaited.current = input;
            set({ input });
          }}
        />
        {incoming && other && <Action text="Match all columns by name" onClick={takeAll} />}
      </Line>
      <Line title="Keep">
        <ColumnsField
          label="Columns"
          known={known}
          value={step.columns.map(({ name }) => name)}
          onChange={(names) =>
            set({ columns: names.map((name) => step.columns.find((c) => c.name === name) ?? sided(name)) })
          }
        />
      </Line>
      {only("both").length < step.columns.length && (
        <Line title="Null">
          {only("left").length > 0 && <Word>In its rows: {only("left").join(", ")}.</Word>}
          {only("right").length > 0 && <Word>In the rows so far: {only("right").join(", ")}.</Word>}
        </Line>
      )}
    </>
  );
}
