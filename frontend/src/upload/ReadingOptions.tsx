import { Button, HTMLSelect, InputGroup, Tag } from "@blueprintjs/core";
import { useState } from "react";
import type { Answers, Options } from "./answers";

type Option = Exclude<keyof Options, "types" | "nulls">;

const LABELS: Record<Option, string> = {
  member: "File",
  sheet: "Sheet",
  records: "Rows",
  encoding: "Encoding",
  delimiter: "Separator",
  quote: "Quotes",
  header_line: "Header line",
  header_rows: "Header rows",
  footer_rows: "Footer rows",
  decimal: "Decimal mark",
  date_order: "Date order",
  century_start: "Two-digit years from",
  nanoseconds: "Nanoseconds",
};
const CHOICES: Partial<Record<Option, string[]>> = {
  delimiter: ["comma", "semicolon", "tab", "pipe", "space"],
  quote: ["double", "backslash", "none"],
  decimal: ["point", "comma"],
  date_order: ["dmy", "mdy", "ymd"],
};

function optionsFor(name: string): Option[] {
  if (/\.(parquet|pq)$/i.test(name)) return [];
  if (/\.(jsonl?|ndjson)(\.gz)?$/i.test(name)) return ["encoding", "records"];
  const shared: Option[] = ["header_line", "header_rows", "footer_rows", "decimal", "date_order", "century_start"];
  return /\.xls[xm]?$/i.test(name) ? shared : ["encoding", "delimiter", "quote", ...shared];
}

/** Shows the answers so far, each of which can be taken back, and fields to overrule what was detected. */
export function ReadingOptions({ fileName, answers }: { fileName: string; answers: Answers }) {
  const [isOpen, setOpen] = useState(false);
  const offered = optionsFor(fileName);
  const fields = isOpen ? offered : [];
  const answered = (Object.keys(LABELS) as Option[]).filter(
    (option) => answers.options[option] && !fields.includes(option),
  );
  return (
    <div className="row upload-options">
      {offered.length > 0 && (
        <Button
          size="small"
          variant="minimal"
          icon="settings"
          text="Reading options"
          active={isOpen}
          onClick={() => setOpen(!isOpen)}
        />
      )}
      {answered.map((option) => (
        <Tag key={option} minimal onRemove={() => answers.setOption(option, "")}>
          {LABELS[option]}: {answers.options[option]}
        </Tag>
      ))}
      {fields.map((option) => (
        <label key={option} className="row muted">
          {LABELS[option]}
          <Field option={option} value={String(answers.options[option] ?? "")} onChange={answers.setOption} />
        </label>
      ))}
    </div>
  );
}

function Field({ option, value, onChange }: { option: Option; value: string; onChange: Answers["setOption"] }) {
  const choices = CHOICES[option];
  if (choices) {
    const options = [{ value: "", label: "auto" }, ...choices];
    return (
      <HTMLSelect minimal value={value} options={options} onChange={(event) => onChange(option, event.target.value)} />
    );
  }
  return (
    <InputGroup
      key={value}
      size="small"
      defaultValue={value}
      placeholder={option === "encoding" ? "UTF-8" : "auto"}
      onBlur={({ target }) => target.value.trim() !== value && onChange(option, target.value.trim())}
      onKeyDown={(event) => event.key === "Enter" && event.currentTarget.blur()}
    />
  );
}
