import { NonIdealState, SegmentedControl } from "@blueprintjs/core";
import { useState } from "react";

import { DraftFrame } from "../editor/DraftFrame";
import { type Judged, VerdictIcon } from "../jobs/TestOutcome";
import type { NodeTest } from "../nodes/testText";
import { GuardedButton, NEEDS_EDITOR } from "../ui/GuardedButton";
import { useSession, useWorkbook } from "../workbook-state/context";
import { newId, type Node, whyNotTryEdit } from "../workbook-state/types";
import { choose, editTests, runTests, useTests, useVerdicts } from "./state";
import { slotsOf, titleOf } from "./tables";
import "./tests.css";
import { TestTable } from "./TestTable";

const MAX_NAME_LENGTH = 200;
const TOOL = { size: "small", variant: "minimal" } as const;

function freeName(wanted: string, tests: NodeTest[]) {
  const names = tests.map((_, at) => `${wanted.slice(0, MAX_NAME_LENGTH - 3)} ${at + 2}`);
  return [wanted, ...names].find((name) => tests.every((test) => test.name !== name))!;
}

function useAdding(node: string) {
  const session = useSession();
  return async ({ name, inputs, expected }: Omit<NodeTest, "id">) => {
    const id = newId();
    choose(node, id);
    await editTests(session, node, (tests) => [...tests, { id, name: freeName(name, tests), inputs, expected }]);
  };
}

const useWhyNotRun = () => useWorkbook((state) => state.info?.role === "viewer" && NEEDS_EDITOR);

export function TestsTab({ node }: { node: Node }) {
  const session = useSession();
  const { tests, open } = useTests(node.id);
  const verdicts = useVerdicts(node.id);
  const verdictOf = ({ id }: NodeTest) => verdicts.find((each) => each.id === id);
  const [whyNotEdit, whyNotRun, add] = [useWorkbook(whyNotTryEdit), useWhyNotRun(), useAdding(node.id)];
  const adding = {
    icon: "plus",
    whyNot: whyNotEdit,
    onClick: () => add({ name: "test", inputs: {}, expected: {} }),
  } as const;
  const running = verdicts.flatMap(({ verdict, job }) => (verdict === "running" && job) || []);
  return (
    <DraftFrame id={node.id} field="tests" language="text">
      {!open ? (
        <NonIdealState
          description="A test gives the node a few rows for each input, and says which rows it must make of them."
          action={<GuardedButton {...adding} intent="primary" text="Add test" />}
        />
      ) : (
        <div className="tests">
          <div className="tests-side">
            <div className="row">
              {running.length ? (
                <GuardedButton
                  {...TOOL}
                  icon="stop"
                  text="Cancel"
                  whyNot={whyNotRun}
                  onClick={() => session.cancel(running)}
                />
              ) : (
                <GuardedButton
                  {...TOOL}
                  icon="play"
                  text="Run all"
                  whyNot={whyNotRun}
                  onClick={() => runTests(session, node.id)}
                />
              )}
              <GuardedButton {...TOOL} {...adding} title="Add test" />
            </div>
            <nav aria-label="Tests">
              {tests.map((test) => (
                <button
                  key={test.id}
                  className="row"
                  title={test.name}
                  aria-current={test === open}
                  data-verdict={verdictOf(test)?.verdict ?? "not_run"}
                  onClick={() => choose(node.id, test.id)}
                >
                  <VerdictIcon verdict={verdictOf(test)?.verdict ?? "not_run"} />
                  <span className="ellipsis">{test.name}</span>
                </button>
              ))}
            </nav>
          </div>
          <OpenTest key={open.id} node={node} test={open} verdict={verdictOf(open)} />
        </div>
      )}
    </DraftFrame>
  );
}

function OpenTest({ node, test, verdict }: { node: Node; test: NodeTest; verdict: Judged | undefined }) {
  const session = useSession();
  const slots = slotsOf(
    useWorkbook((state) => state.nodes),
    node,
    test,
  ).map((slot) => ({ ...slot, key: `${slot.side} ${slot.name}` }));
  const [wanted, setWanted] = useState<string>();
  const slot = slots.find(({ key }) => key === wanted) ?? slots[0];
  const [whyNotEdit, whyNotRun, add] = [useWorkbook(whyNotTryEdit), useWhyNotRun(), useAdding(node.id)];
  const [typed, setTyped] = useState<string>();

  async function rename(name: string | undefined) {
    if (name && name !== test.name)
      await editTests(session, node.id, (tests) =>
        tests.map((each) => (each.id === test.id ? { ...each, name } : each)),
      );
    setTyped(undefined);
  }

  return (
    <div className="test-open">
      <header className="row">
        <input
          className="grow ellipsis"
          aria-label="Name of the test"
          readOnly={Boolean(whyNotEdit)}
          maxLength={MAX_NAME_LENGTH}
          value={typed ?? test.name}
          onChange={({ target }) => setTyped(target.value)}
          onBlur={() => rename(typed?.trim())}
          onKeyDown={({ key, currentTarget }) => {
            if (key === "Enter") currentTarget.blur();
            if (key === "Escape") setTyped(undefined);
          }}
        />
        <GuardedButton
          {...TOOL}
          icon="play"
          text="Run test"
          whyNot={whyNotRun}
          onClick={() => runTests(session, node.id, test.id)}
        />
        <GuardedButton
          {...TOOL}
          icon="duplicate"
          title="Duplicate test"
          whyNot={whyNotEdit}
          onClick={() => add(test)}
        />
        <GuardedButton
          {...TOOL}
          icon="trash"
          title="Delete test"
          whyNot={whyNotEdit}
          onClick={() => editTests(session, node.id, (tests) => tests.filter(({ id }) => id !== test.id))}
        />
      </header>
      <SegmentedControl
        size="small"
        aria-label="Table"
        options={slots.map((each) => ({ value: each.key, label: titleOf(each) + (each.source ? "" : " (unused)") }))}
        value={slot.key}
        onValueChange={setWanted}
      />
      <TestTable key={slot.key} node={node.id} test={test} slot={slot} verdict={verdict} />
    </div>
  );
}
