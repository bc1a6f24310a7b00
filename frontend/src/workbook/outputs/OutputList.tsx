import { Button, EditableText, InputGroup } from "@blueprintjs/core";
import { type FormEvent, useRef, useState } from "react";

import { useFocusRequest } from "../../editor/requests";
import { keyOf, useOutputs } from "../../nodes/outputs";
import { GuardedButton } from "../../ui/GuardedButton";
import { useSession, useWorkbook } from "../../workbook-state/context";
import { type Node, whyNotTryEdit } from "../../workbook-state/types";
import { reveal } from "../../workbook-state/ui";
import { deleteNodes, renameNode } from "../commands/actions";
import { addOutputs } from "./addOutputs";
import { OutputFacts } from "./OutputFacts";

const EXAMPLES: Record<string, string> = {
  python: 'return {"good": good, "rejects": rejects}',
  r: "list(good = good, rejects = rejects)",
};

export function OutputList({ node }: { node: Node }) {
  const session = useSession();
  const outputs = useOutputs(node.id);
  const cannotEdit = useWorkbook(whyNotTryEdit);
  const [name, setName] = useState("");
  const field = useRef<HTMLInputElement>(null);
  useFocusRequest(node.id, () => field.current?.focus());

  async function add(event: FormEvent) {
    event.preventDefault();
    if (await addOutputs(session, node, [name.trim()])) setName((typed) => (typed === name ? "" : typed));
  }

  return (
    <div className="node-sheet output-list">
      {outputs.map((output) => (
        <Row key={output.id} output={output} cannotEdit={cannotEdit} />
      ))}
      {!outputs.length && (
        <span className="muted">
          To save several tables from one run, add an output for each, and return them by name:{" "}
          <code className="mono">{EXAMPLES[node.kind]}</code>
        </span>
      )}
      <form className="row" onSubmit={add}>
        <InputGroup
          inputRef={field}
          size="small"
          aria-label="Name of a new output"
          placeholder="Name of a new output"
          spellCheck={false}
          disabled={Boolean(cannotEdit)}
          value={name}
          onValueChange={setName}
        />
        <GuardedButton
          type="submit"
          size="small"
          icon="plus"
          text="Add"
          whyNot={cannotEdit || (!name.trim() && "Enter a name.")}
        />
      </form>
    </div>
  );
}

function Row({ output, cannotEdit }: { output: Node; cannotEdit: ReturnType<typeof whyNotTryEdit> }) {
  const session = useSession();
  const { id, name } = output;
  const [typed, setTyped] = useState<string>();
  return (
    <section className="node-input row" aria-label={`Output ${name}`}>
      <span className="mono ellipsis" title={cannotEdit ? name : `Rename ${name}`}>
        <EditableText
          selectAllOnFocus
          minWidth={20}
          disabled={Boolean(cannotEdit)}
          customInputAttributes={{ "aria-label": "Name of the output", spellCheck: false }}
          value={typed ?? name}
          onChange={setTyped}
          onCancel={() => setTyped(undefined)}
          onConfirm={(wanted) => renameNode(session, id, wanted).then(() => setTyped(undefined))}
        />
      </span>
      <span className="grow muted ellipsis">{output.returned_as && `returned as “${keyOf(output)}”`}</span>
      <OutputFacts id={id} />
      <Button size="small" variant="minimal" icon="arrow-right" title={`Go to ${name}`} onClick={() => reveal(id)} />
      <GuardedButton
        size="small"
        variant="minimal"
        icon="cross"
        title={`Remove ${name}`}
        whyNot={cannotEdit}
        onClick={() => deleteNodes(session, [id])}
      />
    </section>
  );
}
