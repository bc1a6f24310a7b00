import { Button, HTMLSelect } from "@blueprintjs/core";

import { ColumnList, useColumns } from "../../editor/ColumnList";
import { inputTypeChoice } from "../../nodes/inputTypes";
import { traitsOf } from "../../nodes/kinds";
import { NodeStatus } from "../../nodes/NodeStatus";
import { resultOf } from "../../nodes/result";
import { useSession, useWorkbook } from "../../workbook-state/context";
import type { Edge, Node } from "../../workbook-state/types";
import { reveal } from "../../workbook-state/ui";
import { CommandButton } from "../commands/controls";
import { InputRows, NewRowsNote } from "../modes/InputRows";
import { OutsideSwitch } from "../modes/Outside";

export function Inputs({ node }: { node: Node }) {
  const session = useSession();
  const nodes = useWorkbook((state) => state.nodes);
  const readOnly = useWorkbook((state) => Boolean(state.info?.cannot_edit));
  const columns = useColumns(node.inputs.map((edge) => edge.source));
  const states = useWorkbook((state) => state.states);
  const { id } = node;
  const { isQuery, hasSteps } = traitsOf(node);
  // Raw files can arrive in no other way than as a transform input.
  const holdsFiles = (source: string) => states[source] && resultOf(nodes[source], states[source]).kind === "files";

  return (
    <div className="node-sheet">
      {node.inputs.map(({ alias, source, type }, at) => (
        <section key={alias} className="node-input" aria-label={`Input ${alias}`}>
          <div className="row">
            <Button
              size="small"
              variant="minimal"
              className="mono"
              ellipsizeText
              text={alias}
              title={`Go to ${nodes[source].name}`}
              onClick={() => reveal(source)}
            />
            <div className="grow">
              <NodeStatus id={source} />
            </div>
            <InputRows node={node} edge={node.inputs[at]} />
            <HTMLSelect
              minimal
              aria-label={`Type of ${alias}`}
              {...inputTypeChoice(node.kind, holdsFiles(source) ? "transform" : type)}
              disabled={readOnly || Boolean(node.template) || isQuery || holdsFiles(source)}
              onChange={({ target }) =>
                session.edit({ op: "set_input_type", id, alias, type: target.value as Edge["type"] })
              }
            />
            <Button
              size="small"
              variant="minimal"
              icon="cross"
              title={`Remove ${alias}`}
              disabled={readOnly}
              onClick={() => session.edit({ op: "disconnect", source, target: id })}
            />
          </div>
          <NewRowsNote node={node} edge={node.inputs[at]} />
          {columns?.[source] && <ColumnList columns={columns[source]} />}
        </section>
      ))}
      {!node.inputs.length && (
        <span className="muted">
          No inputs. Add one here, or{" "}
          {hasSteps ? "choose one in the steps" : `type a node's name as a ${isQuery ? "table" : "parameter"}`}.
        </span>
      )}
      <CommandButton name="connect" ids={[id]} size="small" />
      <OutsideSwitch node={node} />
    </div>
  );
}
