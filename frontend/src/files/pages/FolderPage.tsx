import { Button, NonIdealState } from "@blueprintjs/core";
import { useParams } from "react-router";

import { Failed } from "../../api/Failed";
import { dropTarget } from "../../resources/changes/dragging";
import { KINDS, urlOf } from "../../resources/kinds";
import { canEdit, type Resource, useResource } from "../../resources/useResource";
import { Page } from "../../shell/Page";
import { Browser } from "../browser/Browser";
import { NewMenu, openNewConnection } from "../browser/NewMenu";

export function FolderPage() {
  const { id } = useParams();
  const { data: folder, error, refetch } = useResource(id);
  return (
    <Page resourceId={id}>
      {error ? <Failed error={error} retry={refetch} /> : folder && <Contents key={folder.id} folder={folder} />}
    </Page>
  );
}

function Contents({ folder }: { folder: Resource }) {
  const parent = folder.ancestors.at(-1);
  const editable = canEdit(folder);
  return (
    <div className="folder-contents" {...(editable && dropTarget(folder, { filesOnly: true }))}>
      <Browser
        heading={folder.name}
        query={{ place: folder.id }}
        up={parent && urlOf(parent)}
        empty={
          <NonIdealState
            icon="folder-open"
            title="This folder is empty"
            description={editable ? "Drop files here to upload them, or choose New." : undefined}
            action={
              editable ? (
                <Button
                  icon={KINDS.connection.icon}
                  text="Connect to a database or storage"
                  onClick={() => openNewConnection(folder.id)}
                />
              ) : undefined
            }
          />
        }
      >
        {editable && <NewMenu folderId={folder.id} />}
      </Browser>
    </div>
  );
}
