import { BLANK, takesFormat } from "../../nodes/steps/stepList";
import { ExpressionField } from "./ExpressionField";
import {
  Action,
  Choice,
  ColumnField,
  ColumnsField,
  CountField,
  Entries,
  type FormProps,
  Line,
  type Props,
  TextField,
  useSurroundings,
  useTypedColumn,
  ValueField,
  ValueTypeField,
  Word,
} from "./fields";

const TYPES = "string int bigint double decimal boolean date timestamp tinyint smallint float timestamp_ntz binary";

export function SelectForm({ step, set }: FormProps<"select">) {
  const rest = useSurroundings().incoming?.filter(({ name }) => !step.columns.includes(name)) ?? [];
  return (
    <Line title="Keep">
      <ColumnsField
        label="Columns"
        placeholder="Columns, in the order that you want"
        value={step.columns}
        onChange={(columns) => set({ columns })}
      />
      {rest.length > 0 && (
        <Action
          text="Add the rest"
          onClick={() => set({ columns: [...step.columns, ...rest.map(({ name }) => name)] })}
        />
      )}
    </Line>
  );
}

export const DropForm = ({ step, set }: FormProps<"drop">) => (
  <Line title="Drop">
    <ColumnsField label="Columns" value={step.columns} onChange={(columns) => set({ columns })} />
  </Line>
);

export const RenameForm = ({ step, set }: FormProps<"rename">) => (
  <Line title="Rename">
    <Entries label="Column" blank={BLANK.renaming} value={step.renamings} onChange={(renamings) => set({ renamings })}>
      {({ column, to }, set) => (
        <>
          <ColumnField label="Column" value={column} onChange={(column) => set({ column })} />
          <Word>to</Word>
          <TextField label="New name" placeholder="New name" value={to} onChange={(to) => set({ to })} />
        </>
      )}
    </Entries>
  </Line>
);

export const CastForm = ({ step, set }: FormProps<"cast">) => (
  <>
    <Line title="Cast">
      <Entries label="Column" blank={BLANK.cast} value={step.casts} onChange={(casts) => set({ casts })}>
        {({ column, type, format }, set) => (
          <>
            <ColumnField label="Column" value={column} onChange={(column) => set({ column })} />
            <Word>to</Word>
            <TypeField label="Type" value={type} onChange={(type) => set({ type })} />
            {takesFormat(type) && (
              <TextField
                label="Format"
                placeholder="Format, as in dd/MM/yyyy"
                value={format}
                onChange={(format) => set({ format })}
              />
            )}
          </>
        )}
      </Entries>
    </Line>
    <Line title="Misfits">
      <Choice
        label="Values that do not fit"
        value={step.lenient ? "null" : "fail"}
        options={{ fail: "Fail the run, if ANSI mode is on", null: "Become null" }}
        onChange={(fate) => set({ lenient: fate === "null" })}
      />
    </Line>
  </>
);

function TypeField({ label, value, onChange }: Props<string>) {
  const [, precision, scale] = /^decimal\((.*), (.*)\)$/.exec(value) ?? /^decimal\((\d+),(\d+)\)$/.exec(value) ?? [];
  const isDecimal = precision !== undefined;
  const chosen = isDecimal ? "decimal" : value;
  // The space keeps the precision and the scale apart while one holds a comma of its own.
  const setDigits = (...both: (number | string)[]) =>
    onChange(`decimal(${both.join(both.every((each) => /^\d+$/.test(String(each))) ? "," : ", ")})`);
  const types = Object.fromEntries([chosen, ...TYPES.split(" ")].map((type) => [type, type || "Choose…"]));
  return (
    <>
      <Choice
        label={label}
        value={chosen}
        options={types}
        onChange={(type) => onChange(type === "decimal" ? "decimal(18,2)" : type)}
      />
      {isDecimal && (
        <>
          <CountField label="Digits" value={precision} onChange={(to) => setDigits(to, scale)} />
          <Word>digits,</Word>
          <CountField label="Decimals" value={scale} onChange={(to) => setDigits(precision, to)} />
          <Word>decimals</Word>
        </>
      )}
    </>
  );
}

export function ComputeForm({ step, set }: FormProps<"compute">) {
  const name = { value: step.name, onChange: (name: string) => set({ name }) };
  return (
    <>
      <Line title="Column">
        <Choice
          label="Result"
          value={step.replace ? "replace" : "add"}
          options={{ add: "Add a new one", replace: "Replace" }}
          onChange={(result) => set({ replace: result === "replace" })}
        />
        {step.replace ? (
          <ColumnField label="Column" {...name} />
        ) : (
          <TextField label="Name" placeholder="Name" {...name} />
        )}
      </Line>
      <Line title="Value">
        <ExpressionField
          label="Expression"
          example="Spark SQL, such as round(price * 1.2, 2)"
          value={step.expression}
          onChange={(expression) => set({ expression })}
        />
      </Line>
    </>
  );
}

export function FillForm({ step, set }: FormProps<"fill">) {
  const typed = useTypedColumn();
  return (
    <Line title="Nulls in">
      <Entries label="Column" blank={BLANK.fill} value={step.fills} onChange={(fills) => set({ fills })}>
        {({ column, type, value }, set) => (
          <>
            <ColumnField label="Column" value={column} onChange={(column) => set(typed(column, type))} />
            <Word>become</Word>
            <ValueTypeField column={column} value={type} onChange={(type) => set({ type })} />
            <ValueField label="Value" type={type} value={value} onChange={(value) => set({ value })} />
          </>
        )}
      </Entries>
    </Line>
  );
}
