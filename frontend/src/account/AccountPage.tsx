import "./account.css";

import { AnchorButton, Button, Callout, HTMLTable, InputGroup } from "@blueprintjs/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useSearchParams } from "react-router";

import { api, data, type Schemas } from "../api/client";
import { Failed } from "../api/Failed";
import { useMe } from "../api/me";
import { EmailSettings } from "../notifications/EmailSettings";
import { Page } from "../shell/Page";
import { GuardedButton } from "../ui/GuardedButton";
import { relativeTime } from "../ui/time";

export function AccountPage() {
  const me = useMe();
  const [parameters] = useSearchParams();
  return (
    <Page title="Account">
      <div className="account">
        <h1>{me.full_name || me.username}</h1>
        <p className="muted">
          Signed in as {me.username}
          {me.is_superuser && ", an admin"}. {me.groups.length > 0 && `Groups: ${me.groups.join(", ")}.`}
        </p>
        <h2>Password</h2>
        {parameters.has("password") && (
          <Callout compact intent="success">
            Your password has been changed.
          </Callout>
        )}
        <p className="muted">A new password signs you out everywhere else.</p>
        <AnchorButton href="/password" icon="key" text={me.has_password ? "Change password" : "Choose a password"} />
        <h2>Email</h2>
        <EmailSettings />
        <h2>API tokens</h2>
        <p className="muted">
          A script that sends <code className="mono">Authorization: Bearer TOKEN</code> acts with your rights.
        </p>
        <Tokens />
      </div>
    </Page>
  );
}

function Tokens() {
  const [name, setName] = useState("");
  // A new token's secret stays on the page until that token is revoked.
  const [fresh, setFresh] = useState<(Schemas["TokenSecret"] & { name: string })[]>([]);
  const forget = (id: number) => setFresh((all) => all.filter((token) => token.id !== id));
  const tokens = useQuery({ queryKey: ["tokens"], queryFn: () => data(api.GET("/api/tokens")) });
  const creating = useMutation({
    mutationFn: (name: string) => data(api.POST("/api/tokens", { body: { name } })),
    onSuccess(made, name) {
      forget(made.id);
      setFresh((all) => [...all, { ...made, name }]);
      setName("");
      return tokens.refetch();
    },
  });
  const revoking = useMutation({
    mutationFn: (id: number) => api.DELETE("/api/tokens/{token_id}", { params: { path: { token_id: id } } }),
    onSuccess(_, id) {
      forget(id);
      return tokens.refetch();
    },
  });
  return (
    <>
      <form
        className="row"
        onSubmit={(event) => {
          event.preventDefault();
          creating.mutate(name.trim());
        }}
      >
        <InputGroup
          className="grow"
          placeholder="What is it for?"
          maxLength={100}
          value={name}
          onValueChange={setName}
        />
        <GuardedButton type="submit" text="Create token" whyNot={!name.trim() && "Say what the token is for."} />
      </form>
      {fresh.map(({ id, name, secret }) => (
        <Callout key={id} compact intent="success">
          <p>
            Copy the token for <b>{name}</b> now. It is not shown again.
          </p>
          <InputGroup
            readOnly
            autoFocus
            aria-label="New token"
            value={secret}
            onFocus={(event) => event.target.select()}
          />
        </Callout>
      ))}
      {tokens.error && <Failed error={tokens.error} retry={tokens.refetch} />}
      {!!tokens.data?.length && (
        <HTMLTable compact>
          <thead>
            <tr>
              <th>Name</th>
              <th>Created</th>
              <th colSpan={2}>Last used</th>
            </tr>
          </thead>
          <tbody>
            {tokens.data.map((token) => (
              <tr key={token.id}>
                <td>{token.name}</td>
                <td>{relativeTime(token.created_at)}</td>
                <td>{token.last_used_at ? relativeTime(token.last_used_at) : "never"}</td>
                <td>
                  <Button
                    variant="minimal"
                    size="small"
                    intent="danger"
                    text="Revoke"
                    onClick={() => revoking.mutate(token.id)}
                  />
                </td>
              </tr>
            ))}
          </tbody>
        </HTMLTable>
      )}
    </>
  );
}
