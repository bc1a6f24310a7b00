import { Button, Callout, NonIdealState } from "@blueprintjs/core";
import { useMutation, useQuery } from "@tanstack/react-query";

import { api, data } from "../api/client";
import { Waiting } from "../table/Notice";
import { GuardedButton } from "../ui/GuardedButton";
import { Refusal } from "../ui/Refusal";
import { countOf } from "../ui/time";
import { type RepositoryView, refreshRepository } from "./api";
import { DeleteBranch } from "./Branches";
import { Changes } from "./Changes";
import { CommitList } from "./CommitList";

const MAX_NAMED = 20;

export function Review({ opened }: { opened: RepositoryView }) {
  const { id, at, branches, mayEdit } = opened;
  const path = { id };
  // The review is not a live view, so that Merge never takes commits that the user has not seen.
  const query = useQuery({
    queryKey: ["git", id, "review", at],
    queryFn: () => data(api.GET("/api/repositories/{id}/review", { params: { path, query: { branch: at } } })),
    staleTime: Infinity,
    gcTime: 0,
  });
  const lookAgain = () => Promise.all([query.refetch(), refreshRepository(id)]);
  const merging = useMutation({
    mutationFn({ tip, into_tip }: { tip: string; into_tip: string }) {
      return api.POST("/api/repositories/{id}/merge", { params: { path }, body: { branch: at, tip, into_tip } });
    },
    onSuccess: lookAgain,
    meta: { showsItsOwnError: true },
  });
  const review = query.data;
  if (!review || query.error) return <Waiting error={query.error} retry={query.refetch} />;

  const { into, conflicts } = review;
  const named = (name: string) => branches.find((branch) => branch.name === name);
  const branch = named(at);
  const isOld = branch?.tip.id !== review.tip || named(into)?.tip.id !== review.into_tip;
  if (review.commit_count === 0 && branch?.tip.id === review.tip) {
    return (
      <NonIdealState
        icon="git-merge"
        title="Merged"
        description={`${into} has every commit of ${at}.`}
        action={mayEdit ? <DeleteBranch id={id} branch={branch} /> : undefined}
      />
    );
  }
  return (
    <div className="repository-sheet repository-stack">
      <div className="row">
        <h2 className="grow">
          Merge {at} into {into}
        </h2>
        <span className="muted">
          {countOf(review.commit_count, "commit")}
          {conflicts.length === 0 && (review.is_fast_forward ? " · fast-forward" : " · with a merge commit")}
        </span>
        <GuardedButton
          intent="primary"
          icon="git-merge"
          text="Merge"
          whyNot={
            (!mayEdit && "Merging needs the editor role.") ||
            (isOld && "A branch has moved since this review.") ||
            (conflicts.length > 0 && "The branches conflict.")
          }
          loading={merging.isPending}
          onClick={() => merging.mutate(review)}
        />
      </div>
      {isOld && !merging.isPending ? (
        <Callout compact intent="warning" role="alert">
          One of the two branches has changed since you opened this.{" "}
          <Button size="small" text="Review again" onClick={() => lookAgain().then(merging.reset)} />
        </Callout>
      ) : (
        <Refusal error={merging.error} />
      )}
      {conflicts.length > 0 && (
        <Callout compact intent="danger" role="alert" title={`Conflicts in ${countOf(conflicts.length, "file")}`}>
          Both branches changed the same parts of {conflicts.slice(0, MAX_NAMED).join(", ")}
          {conflicts.length > MAX_NAMED && " and others"}. Edit those parts until the branches agree, or in a clone
          merge {into} into {at} and push it.
        </Callout>
      )}
      <CommitList opened={opened} commits={review.commits} />
      {review.commit_count > review.commits.length && (
        <div className="muted">And {countOf(review.commit_count - review.commits.length, "earlier commit")}.</div>
      )}
      <Changes key={review.tip + review.into_tip} id={id} changes={review.changes} conflicts={conflicts} />
    </div>
  );
}
