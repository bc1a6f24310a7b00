import { Button, Tag } from "@blueprintjs/core";
import { Link, useNavigate } from "react-router";

import { api } from "../api/client";
import { openDialog } from "../ui/dialogs";
import { type Branch, type RepositoryView, refreshRepository } from "./api";
import { subjectOf, When } from "./CommitList";
import { Confirm } from "./Confirm";
import { branchesUrl, commitUrl, repositoryUrl, reviewUrl } from "./links";

export function Branches({ opened }: { opened: RepositoryView }) {
  const { id, branches, defaultBranch, mayEdit } = opened;
  return (
    <table className="list-table repository-branches" aria-label="Branches">
      <thead>
        <tr>
          <th style={{ width: "30%" }}>Branch</th>
          <th>Latest commit</th>
          <th style={{ width: 160 }}>Author</th>
          <th style={{ width: 110 }}>When</th>
          <th style={{ width: 220 }} />
        </tr>
      </thead>
      <tbody>
        {branches.map((branch) => (
          <tr key={branch.name}>
            <td title={branch.name}>
              <Link to={repositoryUrl(id, branch.name)}>{branch.name}</Link>{" "}
              {branch.name === defaultBranch && <Tag minimal>Default</Tag>}
            </td>
            <td>
              <Link to={commitUrl(id, branch.tip.id, branch.name)}>{subjectOf(branch.tip)}</Link>
            </td>
            <td>{branch.tip.author}</td>
            <td className="muted">
              <When commit={branch.tip} />
            </td>
            <td>
              {branch.name !== defaultBranch && (
                <div className="row">
                  <Link to={reviewUrl(id, branch.name)}>Review</Link>
                  {mayEdit && <DeleteBranch id={id} branch={branch} />}
                </div>
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function DeleteBranch({ id, branch: { name, tip } }: { id: string; branch: Branch }) {
  const navigate = useNavigate();
  async function remove() {
    const body = { branch: name, tip: tip.id };
    await api.POST("/api/repositories/{id}/delete-branch", { params: { path: { id } }, body });
    await refreshRepository(id);
    await navigate(branchesUrl(id));
  }
  const ask = () =>
    openDialog(
      <Confirm text="Delete" intent="danger" act={remove}>
        Delete <strong>{name}</strong>, with the commits that no other branch has?
      </Confirm>,
    );
  return <Button variant="minimal" size="small" icon="trash" text="Delete branch…" onClick={ask} />;
}
