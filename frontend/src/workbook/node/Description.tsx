import { TextEditor } from "../../editor/TextEditor";
import { Markdown } from "../../ui/Markdown";
import { useWorkbook } from "../../workbook-state/context";
import { shownText } from "../../workbook-state/types";

export function Description({ id }: { id: string }) {
  const text = useWorkbook((state) => shownText(state, id, "description"));
  const canEdit = useWorkbook((state) => !state.info?.cannot_edit);
  return (
    <div className="node-description">
      {canEdit && <TextEditor id={id} field="description" language="markdown" />}
      {(text || !canEdit) && (
        <article aria-label="Formatted description">
          {text ? <Markdown>{text}</Markdown> : <span className="muted">It has no description.</span>}
        </article>
      )}
    </div>
  );
}
