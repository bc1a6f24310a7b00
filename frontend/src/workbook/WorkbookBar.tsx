import { ButtonGroup, MenuDivider } from "@blueprintjs/core";

import { BranchMenu } from "../branches/BranchMenu";
import { SharedCodeNotices } from "../environments/SharedCodeNotices";
import { placeholderCount } from "../exchange/commands";
import { ExploreWorkbookItem } from "../resources/lineageLinks";
import { TopBar } from "../shell/TopBar";
import { MenuButton } from "../ui/MenuButton";
import { countOf } from "../ui/time";
import { useWorkbook } from "../workbook-state/context";
import { CommandButton, CommandItem } from "./commands/controls";
import type { CommandName } from "./commands/registry";
import { staleCount } from "./commands/running";
import { EnvironmentMenu } from "./side/EnvironmentMenu";
import { OutputMenu } from "./side/OutputMenu";

const COG: CommandName[] = [
  "runAll",
  "descriptions",
  "ansi",
  "acceleration",
  "exportPython",
  "exportJava",
  "downloadExport",
  "palette",
  "shortcuts",
];

export function WorkbookBar() {
  const info = useWorkbook((state) => state.info!);
  const hasStale = useWorkbook((state) => staleCount(state) > 0);
  const placeholders = useWorkbook(placeholderCount);
  const refusal = info.cannot_edit ?? info.cannot_run;
  return (
    <>
      <TopBar resourceId={info.id}>
        <OutputMenu />
        <BranchMenu>
          <CommandItem name="newBranch" />
        </BranchMenu>
        <EnvironmentMenu />
        {hasStale && !info.cannot_run && (
          <CommandButton name="runStale" size="small" variant="outlined" intent="warning" />
        )}
        <ButtonGroup size="small">
          <CommandButton name="runAll" intent="primary" text="Run all" />
          <MenuButton intent="primary" icon="caret-down" aria-label="More ways to run" whyNot={info.cannot_run}>
            <CommandItem name="runAll" />
            <CommandItem name="runSaved" />
            <CommandItem name="runStale" />
            <MenuDivider />
            <CommandItem name="cancelAll" />
          </MenuButton>
        </ButtonGroup>
        <MenuButton variant="minimal" icon="cog" aria-label="Workbook settings">
          <ExploreWorkbookItem workbook={info.id} branch={info.branch} />
          {COG.map((name) => (
            <CommandItem key={name} name={name} />
          ))}
        </MenuButton>
      </TopBar>
      {placeholders > 0 && !info.cannot_edit && (
        <div className="workbook-notice" role="note">
          {countOf(placeholders, "input")} without a dataset.
          <CommandButton name="bindInputs" size="small" variant="minimal" intent="primary" />
        </div>
      )}
      {refusal && (
        <div className="workbook-notice" role="note">
          <strong>{info.cannot_edit ? "Read-only." : "Running is off."}</strong> {refusal}
          {info.protected && info.cannot_edit !== info.cannot_run && ` ${info.cannot_run ?? ""} `}
          {info.protected && info.role !== "viewer" && (
            <CommandButton name="newBranch" size="small" variant="minimal" intent="primary" />
          )}
        </div>
      )}
      <SharedCodeNotices />
    </>
  );
}
