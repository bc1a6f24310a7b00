import { Button, ButtonGroup, Classes, EditableText, Icon, Menu, MenuItem, Switch, Tag } from "@blueprintjs/core";
import { useState } from "react";
import { Link } from "react-router";

import { EngineTag, IncrementTag } from "../../jobs/JobTags";
import { NODE_KINDS } from "../../nodes/kinds";
import { NodeStatus } from "../../nodes/NodeStatus";
import { isSavable } from "../../nodes/outputs";
import { urlOf } from "../../resources/kinds";
import { GuardedButton } from "../../ui/GuardedButton";
import { Popover } from "../../ui/Popover";
import { useSession, useWorkbook } from "../../workbook-state/context";
import { isActive, type Node } from "../../workbook-state/types";
import { useUi } from "../../workbook-state/ui";
import { renameNode } from "../commands/actions";
import { confirmAndEdit } from "../confirmAndEdit";
import { WriteMode } from "../modes/WriteMode";
import { NodeMenuItems } from "../NodeMenu";

const SAVING_HELP =
  "Each run writes the whole result to a dataset in the output folder. Whoever can view that dataset sees its rows, even without access to the inputs.";

export function NodeHeader({ node }: { node: Node }) {
  const session = useSession();
  const { id, kind } = node;
  const cannotEdit = useWorkbook((state) => state.info?.cannot_edit);
  const dataset = useWorkbook((state) => state.states[id]?.dataset);
  const job = useWorkbook((state) => state.states[id]?.job);
  const mayBeSaved = useWorkbook((state) => isSavable(state.nodes, id));
  const fullScreen = useUi((ui) => ui.fullScreen);
  const branch =
    dataset?.branch && dataset.branch !== "master" ? `?${new URLSearchParams({ branch: dataset.branch })}` : "";

  return (
    <header className="node-header row">
      <Name node={node} disabled={Boolean(cannotEdit)} />
      <Tag minimal>{NODE_KINDS[kind].label}</Tag>
      <div className="grow row">
        <NodeStatus id={id} />
        {job && <EngineTag job={job} />}
        {job && <IncrementTag job={job} dataset={dataset?.id} />}
      </div>
      {mayBeSaved && (
        <span title={cannotEdit ?? SAVING_HELP}>
          <Switch
            label="Save as dataset"
            checked={node.saved}
            disabled={Boolean(cannotEdit)}
            onChange={() => confirmAndEdit(session, { op: "update", ids: [id], saved: !node.saved })}
          />
        </span>
      )}
      <WriteMode node={node} />
      {dataset && (
        <Link
          className={`${Classes.BUTTON} ${Classes.MINIMAL} ${Classes.SMALL}`}
          title="Open Dataset"
          to={urlOf({ ...dataset, kind: "dataset" }) + branch}
        >
          <Icon icon="th" size={14} />
          <span>Open Dataset</span>
        </Link>
      )}
      {!NODE_KINDS[kind].isImport && <RunButtons id={id} />}
      <Popover
        animation="minimal"
        arrow={false}
        placement="bottom-end"
        content={
          <Menu>
            <NodeMenuItems ids={[id]} />
          </Menu>
        }
      >
        <Button size="small" variant="minimal" icon="more" title="Actions" />
      </Popover>
      <Button
        size="small"
        variant="minimal"
        icon={fullScreen ? "minimize" : "maximize"}
        title={fullScreen ? "Leave full screen" : "Full screen"}
        onClick={() => {
          session.select([id]);
          useUi.setState({ fullScreen: !fullScreen });
        }}
      />
    </header>
  );
}

function Name({ node: { id, name }, disabled }: { node: Node; disabled: boolean }) {
  const session = useSession();
  const [typed, setTyped] = useState<string>();
  async function rename(wanted: string) {
    await renameNode(session, id, wanted);
    setTyped(undefined);
  }
  return (
    <h2 title={disabled ? name : "Rename"}>
      <EditableText
        selectAllOnFocus
        minWidth={20}
        maxLength={200}
        disabled={disabled}
        customInputAttributes={{ "aria-label": "Name of the node", spellCheck: false }}
        value={typed ?? name}
        onChange={setTyped}
        onCancel={() => setTyped(undefined)}
        onConfirm={rename}
      />
    </h2>
  );
}

function RunButtons({ id }: { id: string }) {
  const session = useSession();
  const job = useWorkbook((state) => state.states[id]?.job);
  const cannotRun = useWorkbook((state) => state.info?.cannot_run);
  const more = (
    <Menu>
      <MenuItem icon="play" text="Run this node" onClick={() => session.run("nodes", [id])} />
      <MenuItem icon="fast-backward" text="Run with ancestors" onClick={() => session.run("ancestors", [id])} />
      <MenuItem icon="fast-forward" text="Run all downstream" onClick={() => session.run("downstream", [id])} />
    </Menu>
  );
  return (
    <ButtonGroup size="small" className="node-run">
      {job && isActive(job) ? (
        <Button icon="stop" text="Cancel" disabled={job.canceling} onClick={() => session.cancel([job.id])} />
      ) : (
        <GuardedButton
          intent="primary"
          icon="play"
          text="Run"
          whyNot={cannotRun}
          onClick={() => session.run("nodes", [id])}
        />
      )}
      <Popover animation="minimal" arrow={false} placement="bottom-end" content={more} disabled={!!cannotRun}>
        <GuardedButton
          intent={isActive(job) ? "none" : "primary"}
          icon="caret-down"
          title="More ways to run"
          whyNot={cannotRun}
        />
      </Popover>
    </ButtonGroup>
  );
}
