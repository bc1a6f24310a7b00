import { Button, Icon } from "@blueprintjs/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, data } from "../../api/client";
import { traitsOf } from "../../nodes/kinds";
import { keyOf, makerId, readersOf, useOutputs } from "../../nodes/outputs";
import { useSession, useWorkbook } from "../../workbook-state/context";
import { mayTryEdit, type Node } from "../../workbook-state/types";
import { deleteNodes } from "../commands/actions";
import { addOutputs, showOutputs } from "./addOutputs";
import "./outputs.css";

const MAY_NAME_TABLES: Record<string, RegExp> = { python: /\{|\bdict\b/, r: /\blist\b/ };
// Code that computes its names shows them only in the error of a run.
const RETURNED_OTHERS = /^This node returned (“.*”), but has no such output/;
const RETURNED_WITHOUT = /^This node returned nothing named “(.*)”/;
const RETURNED_MANY = /^Only a table can be saved as a dataset, but this node returned a (dict|list)\./;

const quoted = (names: string[]) => names.map((name) => `“${name}”`).join(", ");

/** Where a node's code and its outputs disagree, this offers to make the outputs fit. */
export function OutputOffer({ id }: { id: string }) {
  const maker = useWorkbook((state) => state.nodes[makerId(state.nodes, id)]);
  const mayEdit = useWorkbook(mayTryEdit);
  // A child that takes the dict as an object wants it whole.
  const isReadWhole = useWorkbook(({ nodes }) =>
    readersOf(nodes, id).some(({ inputs }) => inputs.some(({ source, type }) => source === id && type === "object")),
  );
  return mayEdit && traitsOf(maker).isFunction && (maker.saved || !isReadWhole) && <Offer node={maker} />;
}

function Offer({ node }: { node: Node }) {
  const session = useSession();
  const outputs = useOutputs(node.id);
  const names = useReturnedNames(node);
  const state = useWorkbook((workbook) => workbook.states[node.id]);
  const error = (!state?.job_is_old && state?.job?.failure?.message) || "";
  const refused = RETURNED_OTHERS.exec(error)?.[1].slice(1, -1).split("”, “");
  const extra = (names ?? refused ?? []).filter((name) => outputs.every((output) => keyOf(output) !== name));
  const lacking = outputs.filter((output) =>
    names ? !names.includes(keyOf(output)) : RETURNED_WITHOUT.exec(error)?.[1] === keyOf(output),
  );
  const sentences = [
    extra.length > 0 && `The code returns ${quoted(extra)}, which can be saved as outputs.`,
    lacking.length > 0 && `The code does not return ${quoted(lacking.map(keyOf))}.`,
  ].filter(Boolean);
  if (!sentences.length && !RETURNED_MANY.test(error)) return null;
  const text = sentences.join(" ") || "To save several tables, add an output for each.";
  const action = { size: "small", variant: "minimal", intent: "primary" } as const;
  const which = (all: string[]) => (all.length === 1 ? `the output ${all[0]}` : `${all.length} outputs`);
  const remove = () =>
    deleteNodes(
      session,
      lacking.map(({ id }) => id),
    );

  return (
    <div className="node-banner output-offer row" role="note" aria-label="Outputs to change">
      <Icon icon="fork" size={12} />
      <span className="ellipsis" title={text}>
        {text}
      </span>
      {extra.length === 1 && lacking.length === 1 && (
        <Button
          {...action}
          text={`Rename ${lacking[0].name} to ${extra[0]}`}
          onClick={() => session.edit({ op: "rename", id: lacking[0].id, name: extra[0] })}
        />
      )}
      {extra.length > 0 && (
        <Button {...action} text={`Add ${which(extra)}`} onClick={() => addOutputs(session, node, extra)} />
      )}
      {lacking.length > 0 && (
        <Button {...action} text={`Remove ${which(lacking.map(({ name }) => name))}`} onClick={remove} />
      )}
      {!sentences.length && <Button {...action} text="Add output…" onClick={() => showOutputs(node.id)} />}
    </div>
  );
}

function useReturnedNames({ id, kind, name, code }: Node) {
  const { params } = useSession();
  const enabled = MAY_NAME_TABLES[kind].test(code);
  const { data: found } = useQuery({
    queryKey: ["returned names", params, id, name, code],
    queryFn: () => data(api.POST("/api/workbooks/{id}/returned-names", { params, body: { id, text: code } })),
    enabled,
    placeholderData: keepPreviousData,
    staleTime: Infinity,
    gcTime: 0,
    retry: false,
  });
  return enabled ? found?.names : null;
}
