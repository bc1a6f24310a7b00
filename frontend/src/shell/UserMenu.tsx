import { Button, Menu, MenuDivider, MenuItem } from "@blueprintjs/core";
import { useRef } from "react";
import { useNavigate } from "react-router";

import { csrfToken } from "../api/client";
import { useMe } from "../api/me";
import { Popover } from "../ui/Popover";
import { setTheme, type Theme, useTheme } from "../ui/theme";

const THEMES: [Theme, string][] = [
  ["system", "Follow the system"],
  ["light", "Light"],
  ["dark", "Dark"],
];

export function UserMenu() {
  const me = useMe();
  const current = useTheme();
  const navigate = useNavigate();
  const signOut = useRef<HTMLFormElement>(null);
  const menu = (
    <Menu>
      <MenuDivider title={me.full_name || me.username} />
      <MenuItem icon="user" text="Account" onClick={() => navigate("/account")} />
      {me.is_staff && <MenuItem icon="cog" text="Administration" href="/admin/" />}
      <MenuDivider title="Theme" />
      {THEMES.map(([theme, label]) => (
        <MenuItem
          key={theme}
          icon={theme === current ? "tick" : "blank"}
          text={label}
          onClick={() => setTheme(theme)}
        />
      ))}
      <MenuDivider />
      <MenuItem icon="log-out" text="Sign out" onClick={() => signOut.current?.submit()} />
    </Menu>
  );
  return (
    <>
      <Popover content={menu} placement="bottom-end" animation="minimal" arrow={false}>
        <Button variant="minimal" aria-label="User menu" className="user-menu">
          <span className="user-initial">{[...me.username][0]}</span>
        </Button>
      </Popover>
      <form ref={signOut} method="post" action="/sign-out" hidden>
        <input type="hidden" name="csrfmiddlewaretoken" value={csrfToken()} />
      </form>
    </>
  );
}
