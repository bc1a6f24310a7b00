import { MenuDivider, MenuItem } from "@blueprintjs/core";
import { Fragment } from "react";

import { type Step, STEP_KINDS } from "../nodes/steps/stepList";

const KINDS = Object.keys(STEP_KINDS) as Step["kind"][];

/** Shows a menu item for each kind of step, by group. */
export const KindItems = ({ onPick }: { onPick: (kind: Step["kind"]) => void }) =>
  KINDS.map((kind, at) => {
    const { label, icon, group } = STEP_KINDS[kind];
    return (
      <Fragment key={kind}>
        {group !== STEP_KINDS[KINDS[at - 1]]?.group && <MenuDivider title={group} />}
        <MenuItem icon={icon} text={label} onClick={() => onPick(kind)} />
      </Fragment>
    );
  });
