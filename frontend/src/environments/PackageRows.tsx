import { Button, InputGroup } from "@blueprintjs/core";

import { type Language, LANGUAGES, type Row } from "./packages";

interface Props {
  language: Language;
  rows: Row[];
  onChange: (rows: Row[]) => void;
}

/** The last row is always empty, so that a package is added by typing it. */
export function PackageRows({ language, rows, onChange }: Props) {
  const title = `${LANGUAGES[language]} packages`;
  const shown = [...rows, { name: "", version: "" }];
  return (
    <section aria-label={title}>
      <h4>{title}</h4>
      {shown.map((row, index) => {
        const isNew = index === rows.length;
        const set = (fields: Partial<Row>) => onChange(rows.toSpliced(index, 1, { ...row, ...fields }));
        return (
          <div key={index} className="environment-package">
            <InputGroup
              size="small"
              aria-label="Package"
              placeholder={isNew ? "Add a package" : ""}
              spellCheck={false}
              value={row.name}
              onValueChange={(name) => set({ name })}
            />
            <InputGroup
              size="small"
              aria-label="Version"
              placeholder={isNew ? "1.2.0 or >=1.2,<2.0" : "Automatic"}
              value={row.version}
              onValueChange={(version) => set({ version })}
            />
            {!isNew && (
              <Button
                size="small"
                variant="minimal"
                icon="cross"
                aria-label={`Remove ${row.name}`}
                onClick={() => onChange(rows.toSpliced(index, 1))}
              />
            )}
          </div>
        );
      })}
    </section>
  );
}
