import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { BLANK, isRank, isShift } from "../../nodes/steps/stepList";
import { SUMMARIES, WINDOW_FUNCTIONS } from "../../nodes/steps/wording";
import { showToast } from "../../ui/toast";
import { useSession, useWorkbook } from "../../workbook-state/context";
import { valuesBefore } from "../previews";
import {
  Action,
  Choice,
  ColumnField,
  ColumnsField,
  CountField,
  Entries,
  type FormProps,
  Line,
  OrderFields,
  TextField,
  useSurroundings,
  useTypedColumn,
  ValueTypeField,
  Word,
} from "./fields";
import { ValuesField } from "./rows";

interface Made<F> {
  function: F;
  column: string;
  name: string;
}

const needsColumn = (how: string) => how !== "count_rows" && !isRank(how);

function nameFor({ function: how, column }: Made<string>) {
  if (!needsColumn(how)) return how === "count_rows" ? "rows" : how;
  return column && `${how}_${column}`;
}

interface MadeProps<F extends string> {
  made: Made<F>;
  functions: Record<F, string>;
  set: (changes: Partial<Made<F>>) => void;
  children?: ReactNode;
}

/** The name follows the function and the column, until the user gives it another. */
function MadeFields<F extends string>({ made, functions, set, children }: MadeProps<F>) {
  const isNamed = made.name && made.name !== nameFor(made);
  const choose = (changes: Partial<Made<F>>) =>
    set({ ...changes, name: isNamed ? made.name : nameFor({ ...made, ...changes }) });
  return (
    <>
      <Choice label="Function" value={made.function} options={functions} onChange={(to) => choose({ function: to })} />
      {needsColumn(made.function) && (
        <ColumnField label="Column" value={made.column} onChange={(column) => choose({ column })} />
      )}
      {children}
      <Word>as</Word>
      <TextField label="Name" placeholder="Name" value={made.name} onChange={(name) => set({ name })} />
    </>
  );
}

const Groups = (field: { value: string[]; onChange: (value: string[]) => void }) => (
  <Line title="Group by">
    <ColumnsField {...field} label="Group by" placeholder="The whole table" />
  </Line>
);

export const AggregateForm = ({ step, set }: FormProps<"aggregate">) => (
  <>
    <Groups value={step.group_by} onChange={(group_by) => set({ group_by })} />
    <Line title="Compute">
      <Entries<typeof BLANK.measure>
        label="Column"
        blank={{ ...BLANK.measure, function: "sum", name: "" }}
        value={step.measures}
        onChange={(measures) => set({ measures })}
      >
        {(made, set) => <MadeFields made={made} functions={SUMMARIES} set={set} />}
      </Entries>
    </Line>
  </>
);

export const WindowForm = ({ step, set }: FormProps<"window">) => (
  <>
    <Groups value={step.partition_by} onChange={(partition_by) => set({ partition_by })} />
    <Line title="Order by">
      <OrderFields value={step.order_by} onChange={(order_by) => set({ order_by })} />
    </Line>
    <Line title="Compute">
      <Entries<typeof BLANK.windowed>
        label="Column"
        blank={{ ...BLANK.windowed, function: "sum", name: "" }}
        value={step.columns}
        onChange={(columns) => set({ columns })}
      >
        {(made, set) => (
          <MadeFields made={made} functions={WINDOW_FUNCTIONS} set={set}>
            {isShift(made.function) && (
              <>
                <CountField label="Rows away" value={made.offset} onChange={(offset) => set({ offset })} />
                <Word>away,</Word>
              </>
            )}
          </MadeFields>
        )}
      </Entries>
    </Line>
    {(step.frame !== "group" || step.columns.some((each) => !isRank(each.function) && !isShift(each.function))) && (
      <Line title="Over">
        <Choice
          label="Rows"
          value={step.frame}
          options={{ group: "The whole group", running: "All rows up to this one", moving: "This row and" }}
          onChange={(frame) => set({ frame })}
        />
        {step.frame === "moving" && (
          <>
            <CountField label="Rows before" value={step.preceding} onChange={(preceding) => set({ preceding })} />
            <Word>before it</Word>
          </>
        )}
      </Line>
    )}
  </>
);

export function PivotForm({ step, set }: FormProps<"pivot">) {
  const session = useSession();
  const { node } = useSurroundings();
  const typed = useTypedColumn();
  const cannotRun = useWorkbook((state) => state.info?.cannot_run);
  const finding = useMutation({
    mutationFn: (column: string) => valuesBefore(session, node.id, step.id, column),
    onSuccess({ values, isPartial }, column) {
      if (column === step.column) set({ values: [...new Set([...step.values, ...values])] });
      if (isPartial)
        showToast({ message: `${column} has more values than these first ${values.length}.`, intent: "warning" });
    },
  });
  return (
    <>
      <Groups value={step.group_by} onChange={(group_by) => set({ group_by })} />
      <Line title="Spread">
        <ColumnField label="Column" value={step.column} onChange={(column) => set(typed(column, step.type))} />
        <ValueTypeField column={step.column} value={step.type} onChange={(type) => set({ type })} />
      </Line>
      <Line title="Its values">
        <ValuesField label="Values" value={step.values} onChange={(values) => set({ values })} />
        <Action
          text="Find in the data"
          whyNot={cannotRun || (!step.column && "Choose the column first.")}
          loading={finding.isPending}
          onClick={() => finding.mutate(step.column)}
        />
      </Line>
      <Line title="Compute">
        <Choice label="Function" value={step.function} options={SUMMARIES} onChange={(to) => set({ function: to })} />
        {needsColumn(step.function) && <ColumnField label="Of" value={step.of} onChange={(of) => set({ of })} />}
      </Line>
    </>
  );
}
