import { Button, Tag } from "@blueprintjs/core";
import { useInfiniteQuery, useMutation } from "@tanstack/react-query";
import { Link } from "react-router";

import { api } from "../api/client";
import { livePage } from "../api/liveQuery";
import { openDialog } from "../ui/dialogs";
import { formatCount } from "../ui/time";
import { errorMessage } from "../ui/toast";
import { type Found, OBJECTS, type ObjectType, objectUrl } from "./api";
import { LinkObjectsDialog } from "./EditDialogs";
import { type End, setLinks } from "./links";

export function Linked({ type, object, end }: { type: ObjectType; object: Found; end: End }) {
  const { link, side, other } = end;
  const linked = useInfiniteQuery({
    queryKey: [OBJECTS, "linked", end.id, object.key],
    queryFn: (page) =>
      livePage(
        page,
        api.GET("/api/link-types/{id}/objects", {
          params: { path: { id: link.id }, query: { side, key: object.key, offset: page.pageParam } },
        }),
      ),
    initialPageParam: 0,
    getNextPageParam: ({ objects, total }, _pages, offset) =>
      offset + objects.length < total ? offset + objects.length : undefined,
  });
  const unlinking = useMutation({ mutationFn: (found: Found) => setLinks(end, [object], [found], false) });
  const pages = linked.data?.pages;
  return (
    <section aria-label={`Linked ${other.name}`}>
      <h4 className="row">
        {other.name}
        {pages && <Tag minimal round children={formatCount(pages[0].total)} />}
        <Link to={`/link-types/${link.id}`} className="objects-link-name grow ellipsis">
          {link.name}
        </Link>
        {link.can_edit && (
          <Button
            variant="minimal"
            size="small"
            icon="link"
            text="Link"
            onClick={() => openDialog(<LinkObjectsDialog type={type} objects={[object]} end={end} linked />)}
          />
        )}
      </h4>
      {linked.error && <span role="alert">{errorMessage(linked.error)}</span>}
      {pages
        ?.flatMap((page) => page.objects)
        .map((found) => (
          <div key={found.key} className="objects-linked row">
            <Link to={objectUrl(other.id, found.key)} className="ellipsis">
              {found.title}
            </Link>
            <span className="muted grow ellipsis">{found.key !== found.title && found.key}</span>
            {link.can_edit && (
              <Button
                variant="minimal"
                size="small"
                icon="unlink"
                title="Unlink"
                aria-label={`Unlink ${found.key}`}
                onClick={() => unlinking.mutate(found)}
              />
            )}
          </div>
        ))}
      {linked.hasNextPage && (
        <Button variant="minimal" size="small" text="Show more" onClick={() => linked.fetchNextPage()} />
      )}
    </section>
  );
}
