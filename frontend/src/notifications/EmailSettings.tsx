import { Callout, InputGroup, Switch } from "@blueprintjs/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, data, type Schemas } from "../api/client";
import { Failed } from "../api/Failed";
import { GuardedButton } from "../ui/GuardedButton";
import { showToast } from "../ui/toast";

export function EmailSettings() {
  const saved = useQuery({ queryKey: ["email"], queryFn: () => data(api.GET("/api/me/email")) });
  const [typed, setTyped] = useState<string>();
  const saving = useMutation({
    mutationFn: (body: Schemas["EmailChoice"]) => api.PUT("/api/me/email", { body }),
    async onSuccess() {
      await saved.refetch();
      setTyped(undefined);
      showToast({ message: "Saved.", icon: "tick" });
    },
  });
  if (!saved.data) return saved.error && <Failed error={saved.error} retry={saved.refetch} />;
  const { wanted, server_sends } = saved.data;
  const address = typed ?? saved.data.address;
  return (
    <>
      <form
        className="row email-form"
        onSubmit={(event) => {
          event.preventDefault();
          saving.mutate({ address, wanted });
        }}
      >
        <InputGroup
          className="grow"
          type="email"
          aria-label="Email address"
          placeholder="Your email address"
          value={address}
          onValueChange={setTyped}
        />
        <GuardedButton
          type="submit"
          text="Save"
          whyNot={address === saved.data.address && "The address has not changed."}
          loading={saving.isPending}
        />
      </form>
      <Switch
        label="Send my notifications by email too"
        checked={saving.isPending ? saving.variables.wanted : wanted}
        onChange={() => saving.mutate({ address, wanted: !wanted })}
      />
      {!server_sends && <Callout compact>This server sends no email until an admin names a mail server.</Callout>}
    </>
  );
}
