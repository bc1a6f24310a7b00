import { Callout } from "@blueprintjs/core";

import { isFailing, type Judged, TestOutcome, VerdictIcon, VERDICTS } from "../jobs/TestOutcome";
import { countOf } from "../ui/time";
import type { Review } from "./review";

/** Says how the merged graph's tests stand, and which of the target's tests the merge changes or removes. */
export function TestsSummary({ review: { tests = [], weakened_tests = [] } }: { review: Review }) {
  const count = (wanted: (test: Judged) => boolean) => tests.filter(wanted).length;
  const [passed, failing] = [count(({ verdict }) => verdict === "passed"), count(isFailing)];
  return (
    <>
      {tests.length > 0 && (
        <p className="muted" role="status" aria-label="Tests">
          {passed} of {countOf(tests.length, "test")} passed{failing > 0 && `, and ${failing} failed`}.
        </p>
      )}
      {weakened_tests.length > 0 && (
        <Callout
          compact
          intent="warning"
          icon={null}
          className="merge-weakened"
          role="status"
          aria-label="Changed tests"
        >
          {weakened_tests.map((line, at) => (
            <div key={at}>{line}</div>
          ))}
        </Callout>
      )}
    </>
  );
}

export function MergeTests({ tests }: { tests: Judged[] }) {
  return (
    <section className="merge-tests" aria-label="Tests">
      <h3>Tests</h3>
      {tests.map((test) => (
        <div key={test.id} role="group" aria-label={test.name} data-verdict={test.verdict}>
          <div className="row">
            <VerdictIcon verdict={test.verdict} />
            <b className="ellipsis">{test.name}</b>
            <span className="muted">{VERDICTS[test.verdict].text}</span>
          </div>
          {isFailing(test) && <TestOutcome test={test} />}
        </div>
      ))}
    </section>
  );
}
