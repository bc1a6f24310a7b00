import { Button, Dialog, DialogBody, DialogFooter } from "@blueprintjs/core";

import { api } from "../api/client";
import { CodeDiff } from "../code/CodeDiff";
import { closeDialog } from "../ui/dialogs";
import type { WorkbookSession } from "../workbook-state/session";
import type { Node } from "../workbook-state/types";
import { type Template, wholeCode } from "./api";
import { parameterChanges, pinOf } from "./instance";

export function UpdateDialog({
  session,
  family,
  latest,
}: {
  session: WorkbookSession;
  family: Node[];
  latest: Template;
}) {
  const pin = pinOf(family[0]);
  const { steps } = latest.content;
  const pairs = [
    ...family.map((member) => {
      const before = pinOf(member).step;
      const after = steps.find(({ name }) => name === before.name);
      return { title: after ? member.name : `${member.name} is gone, and stays here as plain code`, before, after };
    }),
    ...steps
      .filter(({ name }) => !pin.step_names.includes(name))
      .map((after) => ({ title: `${after.name} is new`, before: undefined, after })),
  ].filter(({ before, after }) => wholeCode(before) !== wholeCode(after));
  const changes = parameterChanges(family, latest.content);

  async function update() {
    const body = { node: family[0].id, version: latest.version };
    const edited = await session.editBy((since) =>
      api.POST("/api/workbooks/{id}/template-updates", { params: session.params, body: { ...body, since } }),
    );
    if (edited) closeDialog();
  }

  return (
    <Dialog
      isOpen
      className="template-update"
      title={`${latest.title}: v${pin.version} to v${latest.version}`}
      onClose={closeDialog}
    >
      <DialogBody>
        {changes.length > 0 && (
          <ul>
            {changes.map((change, at) => (
              <li key={at}>{change}</li>
            ))}
          </ul>
        )}
        {pairs.map(({ title, before, after }) => (
          <section key={title}>
            <b>{title}</b>
            <CodeDiff before={wholeCode(before)} after={wholeCode(after)} language={(after ?? before)!.language} />
          </section>
        ))}
        {!pairs.length && <p className="muted">The code is the same.</p>}
      </DialogBody>
      <DialogFooter
        actions={
          <>
            <Button text="Cancel" onClick={closeDialog} />
            <Button intent="primary" text="Update" onClick={update} />
          </>
        }
      >
        <span className="muted">Values that still fit are kept.</span>
      </DialogFooter>
    </Dialog>
  );
}
