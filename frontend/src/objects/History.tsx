import { Button } from "@blueprintjs/core";
import { useInfiniteQuery, useMutation } from "@tanstack/react-query";
import { Link } from "react-router";

import { api } from "../api/client";
import { livePage } from "../api/liveQuery";
import { Waiting } from "../table/Notice";
import { fullTime, relativeTime } from "../ui/time";
import { canEdit, edit, labelOf, OBJECTS, type ObjectType, objectUrl, undo } from "./api";
import { Value } from "./inputs";

const VERBS: Record<string, string> = {
  create: "created",
  modify: "edited",
  delete: "deleted",
  reset: "reset",
  undo: "undid an edit of",
};
const LINK_VERBS: Record<string, string> = { ...VERBS, create: "linked", delete: "unlinked" };

interface Props {
  id: string;
  /** A link type's history has no object type. */
  type?: ObjectType;
  objectKey?: string;
}

export function History({ id, type, objectKey: key }: Props) {
  const history = useInfiniteQuery({
    queryKey: [OBJECTS, "history", id, key],
    queryFn: (page) =>
      livePage(
        page,
        api.GET("/api/ontology/{id}/history", { params: { path: { id }, query: { key, before: page.pageParam } } }),
      ),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: ({ edits, more }) => (more ? edits.at(-1)!.position : undefined),
  });
  const restoring = useMutation({
    mutationFn: (key: string) => edit(type!, [{ operation: "reset", key }], "Reset to the source."),
  });
  if (!history.data) return <Waiting error={history.error} retry={history.refetch} />;
  const edits = history.data.pages.flatMap((page) => page.edits);
  if (!edits.length) return <span className="muted">No edits yet.</span>;
  return (
    <ol className="objects-history" aria-label="Edit history">
      {edits.map((line) => (
        <li key={line.position}>
          <div className="row">
            <span className="grow ellipsis">
              <b>{line.author}</b> {(type ? VERBS : LINK_VERBS)[line.operation]}{" "}
              {!type ? (
                line.keys.join(" and ")
              ) : key === undefined ? (
                <Link to={objectUrl(id, line.keys[0])}>{line.keys[0]}</Link>
              ) : (
                "it"
              )}
              {line.action && line.operation !== "undo" && <span className="muted"> with {line.action}</span>}
            </span>
            {line.can_undo ? (
              <Button
                variant="minimal"
                size="small"
                icon="undo"
                text="Undo"
                title="Undo all that was submitted with it"
                onClick={() => undo(line.submission)}
              />
            ) : (
              line.deleted &&
              type &&
              canEdit(type) && (
                <Button
                  variant="minimal"
                  size="small"
                  text="Reset to source"
                  onClick={() => restoring.mutate(line.keys[0])}
                />
              )
            )}
            <time className="muted" title={fullTime(line.at)}>
              {relativeTime(line.at)}
            </time>
          </div>
          {type &&
            Object.entries(line.after).map(([column, text]) => (
              <div key={column} className="objects-change">
                <span className="muted">{labelOf(type, column)}: </span>
                {column in line.before && (
                  <>
                    <Value text={line.before[column]} /> →{" "}
                  </>
                )}
                <Value text={text} />
              </div>
            ))}
        </li>
      ))}
      {history.hasNextPage && (
        <Button variant="minimal" text="Show older edits" onClick={() => history.fetchNextPage()} />
      )}
    </ol>
  );
}
