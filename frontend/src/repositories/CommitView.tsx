import { Button } from "@blueprintjs/core";
import { Link, useNavigate } from "react-router";

import { api, data } from "../api/client";
import { Waiting } from "../table/Notice";
import { openDialog } from "../ui/dialogs";
import { type RepositoryView, refreshRepository, useGitObject } from "./api";
import { Changes } from "./Changes";
import { subjectOf, When } from "./CommitList";
import { Confirm } from "./Confirm";
import { commitUrl, repositoryUrl, shortId } from "./links";

export function CommitView({
  opened: { id, at, tip, mayEdit },
  commitId,
}: {
  opened: RepositoryView;
  commitId: string;
}) {
  const navigate = useNavigate();
  const params = { path: { id, commit: commitId } };
  const query = useGitObject([id, commitId], () =>
    data(api.GET("/api/repositories/{id}/commits/{commit}", { params })),
  );
  if (!query.data) return <Waiting error={query.error} retry={query.refetch} />;
  const { commit, changes } = query.data;
  const isOnBranch = at !== tip;

  async function revert() {
    const body = { branch: at, tip };
    const made = await data(api.POST("/api/repositories/{id}/commits/{commit}/revert", { params, body }));
    await refreshRepository(id);
    await navigate(commitUrl(id, made.id, at));
  }
  const askToRevert = () =>
    openDialog(
      <Confirm text="Revert" intent="primary" act={revert}>
        Add a commit to <strong>{at}</strong> that undoes <strong>{subjectOf(commit)}</strong>?
      </Confirm>,
    );

  return (
    <div className="repository-sheet repository-stack">
      <div className="row">
        <h2 className="grow">{subjectOf(commit)}</h2>
        <Button icon="folder-open" text="Browse files" onClick={() => navigate(repositoryUrl(id, commit.id))} />
        {mayEdit && isOnBranch && <Button icon="undo" text="Revert…" onClick={askToRevert} />}
      </div>
      {commit.body && <div className="repository-message">{commit.body}</div>}
      <div className="muted">
        {commit.author} · <When commit={commit} /> · <span className="mono">{commit.id}</span>
        {commit.parents.length > 0 && " · after"}
        {commit.parents.map((parent) => (
          <Link key={parent} className="mono" to={commitUrl(id, parent, at)}>
            {` ${shortId(parent)}`}
          </Link>
        ))}
      </div>
      <Changes id={id} changes={changes} />
    </div>
  );
}
