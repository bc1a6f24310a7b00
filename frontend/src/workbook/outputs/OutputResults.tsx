import { Button, HTMLSelect } from "@blueprintjs/core";
import { useState } from "react";

import { makerId, useOutputs } from "../../nodes/outputs";
import { ExploreDatasetButton } from "../../resources/lineageLinks";
import { Results } from "../../results/Results";
import { useSession, useWorkbook } from "../../workbook-state/context";
import type { Node } from "../../workbook-state/types";
import { reveal } from "../../workbook-state/ui";
import "./outputs.css";

const MAX_BUTTONS = 5;

/** Shows an output's result, or a maker's outputs one at a time. A node with no outputs shows its own result. */
export function OutputResults({ node }: { node: Node }) {
  const { branch } = useSession();
  const maker = useWorkbook((state) => makerId(state.nodes, node.id));
  const outputs = useOutputs(maker);
  const [picked, pick] = useState(node.id);
  // A link from a dataset that an output took over leads to the maker, so that output is shown first.
  const shown = outputs.find(({ id }) => id === picked) ?? outputs.find((each) => each.dataset_of) ?? outputs.at(0);
  const dataset = useWorkbook((state) => state.states[shown?.id ?? ""]?.dataset?.id);
  if (!shown) return <Results node={node} />;
  const show = (id: string) => (maker === node.id ? pick(id) : reveal(id));
  return (
    <div className="node-pane">
      <div className="output-bar row">
        <div className="grow row" role="group" aria-label="Shown output">
          {outputs.length > MAX_BUTTONS ? (
            <HTMLSelect
              minimal
              aria-label="Output"
              value={shown.id}
              options={outputs.map(({ id, name }) => ({ value: id, label: name }))}
              onChange={({ target }) => show(target.value)}
            />
          ) : (
            outputs.map(({ id, name }) => (
              <Button
                key={id}
                size="small"
                variant="minimal"
                ellipsizeText
                text={name}
                active={id === shown.id}
                aria-pressed={id === shown.id}
                onClick={() => show(id)}
              />
            ))
          )}
        </div>
        {dataset && <ExploreDatasetButton id={dataset} branch={branch} />}
      </div>
      <Results key={shown.id} node={shown} />
    </div>
  );
}
