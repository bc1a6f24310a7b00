import { BLANK, type Condition, isSearch } from "../../nodes/steps/stepList";
import { OPERATORS } from "../../nodes/steps/wording";
import { WordsInput } from "../../ui/WordsInput";
import { ExpressionField } from "./ExpressionField";
import {
  Choice,
  ColumnField,
  ColumnsField,
  CountField,
  Entries,
  type FormProps,
  Line,
  OrderFields,
  type Props,
  useSurroundings,
  useTypedColumn,
  ValueField,
  ValueTypeField,
  Word,
} from "./fields";

export const FilterForm = ({ step, set }: FormProps<"filter">) => (
  <Line title="Keep if">
    <Entries
      label="Condition"
      blank={BLANK.condition}
      value={step.conditions}
      onChange={(conditions) => set({ conditions })}
      beside={
        step.conditions.length > 1 && (
          <Choice
            label="Match"
            value={step.match}
            options={{ all: "All must hold", any: "One is enough" }}
            onChange={(match) => set({ match })}
          />
        )
      }
    >
      {(condition, set) => <ConditionFields condition={condition} set={set} />}
    </Entries>
  </Line>
);

const takesList = (operator: Condition["operator"]) => operator === "in" || operator === "not_in";

function ConditionFields({ condition, set }: { condition: Condition; set: (changes: Partial<Condition>) => void }) {
  const { column, operator, type, values, expression } = condition;
  const typed = useTypedColumn();
  // A field that was cleared holds an empty value, which nobody means to put in a list.
  const setOperator = (to: Condition["operator"]) =>
    set({ operator: to, values: takesList(to) && !takesList(operator) ? values.filter(Boolean) : values });
  const choice = <Choice label="Operator" value={operator} options={OPERATORS} onChange={setOperator} />;
  const valueAt = (at: number, label: string) => (
    <ValueField
      label={label}
      type={isSearch(operator) ? "text" : type}
      value={values[at] ?? ""}
      onChange={(value) => set({ values: at ? [values[0] ?? "", value] : [value, ...values.slice(1)] })}
    />
  );
  if (operator === "expression") {
    return (
      <>
        {choice}
        <ExpressionField
          label="Expression"
          example="arrival > departure"
          value={expression}
          onChange={(expression) => set({ expression })}
        />
      </>
    );
  }
  return (
    <>
      <ColumnField label="Column" value={column} onChange={(column) => set(typed(column, type))} />
      {choice}
      {operator !== "is_null" && operator !== "not_null" && (
        <>
          {!isSearch(operator) && <ValueTypeField column={column} value={type} onChange={(type) => set({ type })} />}
          {takesList(operator) ? (
            <ValuesField label="Values" value={values} onChange={(values) => set({ values })} />
          ) : (
            valueAt(0, "Value")
          )}
          {operator === "between" && <Word>and</Word>}
          {operator === "between" && valueAt(1, "Second value")}
        </>
      )}
    </>
  );
}

export const ValuesField = ({ label, value, onChange }: Props<string[]>) => (
  <WordsInput
    label={label}
    placeholder="Type one, and press Enter"
    separator={/[\r\n]+/}
    disabled={useSurroundings().readOnly}
    words={value}
    onChange={onChange}
  />
);

export const SortForm = ({ step, set }: FormProps<"sort">) => (
  <Line title="Sort by">
    <OrderFields value={step.order_by} onChange={(order_by) => set({ order_by })} />
  </Line>
);

export const DeduplicateForm = ({ step, set }: FormProps<"deduplicate">) => (
  <>
    <Line title="One row per">
      <ColumnsField label="Keys" placeholder="All columns" value={step.keys} onChange={(keys) => set({ keys })} />
    </Line>
    {step.keys.length > 0 && (
      <Line title="The first by">
        <OrderFields value={step.order_by} onChange={(order_by) => set({ order_by })} />
      </Line>
    )}
  </>
);

export const LimitForm = ({ step, set }: FormProps<"limit">) => (
  <Line title="Keep">
    <CountField label="Rows" value={step.count} onChange={(count) => set({ count })} />
    <Word>rows</Word>
  </Line>
);
