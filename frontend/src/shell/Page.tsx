import { Icon, type IconName } from "@blueprintjs/core";
import type { ReactNode } from "react";
import { NavLink } from "react-router";

import { useMe } from "../api/me";
import { PauseBanner } from "./PauseBanner";
import { TopBar } from "./TopBar";

const navigation = (homeId: string): { to: string; label: string; icon: IconName }[] => [
  { to: "/", label: "Home", icon: "home" },
  { to: "/projects", label: "Projects", icon: "projects" },
  { to: `/folders/${homeId}`, label: "My files", icon: "folder-close" },
  { to: "/shared", label: "Shared with me", icon: "people" },
  { to: "/recent", label: "Recent", icon: "history" },
  { to: "/objects", label: "Objects", icon: "box" },
  { to: "/lineage", label: "Data Lineage", icon: "graph" },
  { to: "/health", label: "Data Health", icon: "pulse" },
  { to: "/builds", label: "Builds", icon: "build" },
  { to: "/schedules", label: "Schedules", icon: "calendar" },
  { to: "/trash", label: "Trash", icon: "trash" },
];

interface Props {
  title?: string;
  resourceId?: string;
  actions?: ReactNode;
  children: ReactNode;
}

/** Frames a screen that is not an editor with the top bar and the navigation. */
export function Page({ title, resourceId, actions, children }: Props) {
  return (
    <div className="shell-page">
      <TopBar title={title} resourceId={resourceId}>
        {actions}
      </TopBar>
      <nav className="shell-nav" aria-label="Main">
        {navigation(useMe().home_id).map(({ to, label, icon }) => (
          <NavLink key={to} to={to} className="row" title={label}>
            <Icon icon={icon} size={14} />
            {label}
          </NavLink>
        ))}
      </nav>
      <main>
        <PauseBanner />
        {children}
      </main>
    </div>
  );
}
