import { useState } from "react";

import { goToLine } from "../editor/requests";
import { JobLog } from "../jobs/JobLog";
import { TestOutcome, VerdictIcon, VERDICTS } from "../jobs/TestOutcome";
import { TabbedPane } from "../results/TabbedPane";
import { Notice } from "../table/Notice";
import { useSession } from "../workbook-state/context";
import type { Node } from "../workbook-state/types";
import { useTests, useVerdicts } from "./state";

const TABS = [
  { id: "result" as const, title: "Test result" },
  { id: "logs" as const, title: "Logs" },
];

/** The open test's result takes the place of the node's own while the Tests tab is shown. */
export function TestResult({ node }: { node: Node }) {
  const session = useSession();
  const [tab, setTab] = useState<"result" | "logs">("result");
  const { open } = useTests(node.id);
  const test = useVerdicts(node.id).find(({ id }) => id === open?.id);
  const verdict = test?.verdict ?? "not_run";
  return (
    <TabbedPane label="Result" tabs={TABS} tab={tab} onChange={setTab}>
      {!open ? (
        <Notice>It has no tests.</Notice>
      ) : tab === "result" ? (
        <div className="test-result">
          <div className="row" role="status" aria-label="Verdict">
            <VerdictIcon verdict={verdict} />
            <b>{VERDICTS[verdict].text}</b>
          </div>
          {test && <TestOutcome test={test} onGo={goToLine} />}
        </div>
      ) : test?.job ? (
        <JobLog job={{ id: test.job, source: session.id, name: test.name }} />
      ) : (
        <Notice>What it prints appears here when the test runs.</Notice>
      )}
    </TabbedPane>
  );
}
