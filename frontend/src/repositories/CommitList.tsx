import { Button } from "@blueprintjs/core";
import { Link, useNavigate, useSearchParams } from "react-router";

import { api, data } from "../api/client";
import { Waiting } from "../table/Notice";
import { fullTime, relativeTime } from "../ui/time";
import { type Commit, type RepositoryView, useGitObject } from "./api";
import { commitUrl, shortId } from "./links";

export function Commits({ opened }: { opened: RepositoryView }) {
  const { id, at, tip } = opened;
  const [search, setSearch] = useSearchParams();
  const page = Math.max(parseInt(search.get("page") ?? "") || 1, 1);
  const log = useGitObject([id, tip, page], () =>
    data(api.GET("/api/repositories/{id}/commits", { params: { path: { id }, query: { at: tip, page } } })),
  );
  if (!log.data) return <Waiting error={log.error} retry={log.refetch} />;
  const turnTo = (to: number) => () => setSearch({ at, page: String(to) });
  return (
    <>
      <CommitList opened={opened} commits={log.data.commits} />
      {(page > 1 || log.data.has_more) && (
        <div className="row repository-sheet">
          <Button icon="chevron-left" text="Newer" disabled={page === 1} onClick={turnTo(page - 1)} />
          <Button endIcon="chevron-right" text="Older" disabled={!log.data.has_more} onClick={turnTo(page + 1)} />
        </div>
      )}
    </>
  );
}

export function CommitList({ opened: { id, at }, commits }: { opened: RepositoryView; commits: Commit[] }) {
  const navigate = useNavigate();
  return (
    <table className="list-table" aria-label="Commits">
      <thead>
        <tr>
          <th>Commit</th>
          <th style={{ width: 180 }}>Author</th>
          <th style={{ width: 110 }}>When</th>
          <th style={{ width: 80 }}>Id</th>
        </tr>
      </thead>
      <tbody>
        {commits.map((commit) => (
          <tr key={commit.id} onClick={() => navigate(commitUrl(id, commit.id, at))}>
            <td>
              <Link to={commitUrl(id, commit.id, at)} onClick={(event) => event.stopPropagation()}>
                {subjectOf(commit)}
              </Link>
            </td>
            <td>{commit.author}</td>
            <td className="muted">
              <When commit={commit} />
            </td>
            <td className="mono muted">{shortId(commit.id)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export const subjectOf = (commit: Commit) => commit.subject || "(no message)";
export const When = ({ commit }: { commit: Commit }) => (
  <time title={fullTime(commit.at)}>{relativeTime(commit.at)}</time>
);
