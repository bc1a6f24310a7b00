import { Button, FormGroup, HTMLSelect, TextArea } from "@blueprintjs/core";
import { useId, useRef, useState } from "react";

import { GuardedButton, type WhyNot } from "../ui/GuardedButton";
import { isOnServer, type Kind, SOURCES, TLS_MODES } from "./addresses";
import { TextField } from "./Field";
import type { Draft } from "./useDraft";

// A password manager would offer the user's own sign-in here, or keep the source's secret as that.
const UNMANAGED = { "data-1p-ignore": "", "data-lpignore": "true", "data-bwignore": "", "data-form-type": "other" };

export function KindChoice({ draft, whyNotOnServer }: { draft: Draft; whyNotOnServer: WhyNot }) {
  return (
    <div className="connection-kinds" role="group" aria-label="Kind">
      {(Object.keys(SOURCES) as Kind[]).map((kind) => (
        <GuardedButton
          key={kind}
          variant="outlined"
          icon={SOURCES[kind].icon}
          text={SOURCES[kind].label}
          intent={kind === draft.address.kind ? "primary" : "none"}
          active={kind === draft.address.kind}
          aria-pressed={kind === draft.address.kind}
          whyNot={isOnServer(kind) && whyNotOnServer}
          onClick={() => kind !== draft.address.kind && draft.setKind(kind)}
        />
      ))}
    </div>
  );
}

export function AddressFields({ draft, hasSecret }: { draft: Draft; hasSecret: boolean }) {
  const { address, ignored } = draft;
  const { example, fields, secret } = SOURCES[address.kind];
  return (
    <div className="connection-fields">
      <TextField
        isWide
        autoFocus
        label="URL"
        className="connection-code"
        placeholder={example}
        intent={ignored.length ? "warning" : "none"}
        hint={
          ignored.length
            ? `Left out, since Flintbook has no such option: ${ignored.join(", ")}.`
            : address.kind !== "https" && "Paste one, or fill in the fields below."
        }
        value={draft.body.url}
        onChange={({ target, nativeEvent }) => {
          const { inputType, data } = nativeEvent as InputEvent;
          draft.setUrl(target.value, data?.length === 1 || !!inputType?.startsWith("delete"));
        }}
      />
      {fields.map(({ part, label, example, isWide }) => (
        <TextField
          key={part}
          label={label}
          isWide={isWide}
          placeholder={example}
          value={address[part]}
          onValueChange={(value) => draft.setPart(part, value)}
          {...UNMANAGED}
        />
      ))}
      {secret && <Secret label={secret} draft={draft} hasSecret={hasSecret} />}
      {secret && <Tls draft={draft} />}
    </div>
  );
}

/** The field is masked by style, since a browser stores a password field. React never writes the secret into it. */
function Secret({ label, draft, hasSecret }: { label: string; draft: Draft; hasSecret: boolean }) {
  const { secret, needsSecret, isSecretPasted } = draft;
  const stored = secret === "" ? "It will be removed" : needsSecret ? "" : "Stored. Type to replace it";
  const remove = <Button size="small" variant="minimal" text="Remove" onClick={() => draft.setSecret("")} />;
  return (
    <TextField
      key={draft.secretField}
      label={label}
      className="connection-secret"
      placeholder={isSecretPasted ? "Taken from the URL" : hasSecret ? stored : ""}
      intent={needsSecret ? "warning" : "none"}
      hint={needsSecret ? "The address has changed, so enter it again." : "It is encrypted, and never shown again."}
      rightElement={hasSecret && secret === null ? remove : undefined}
      onValueChange={(value) => draft.setSecret(value || null)}
      {...UNMANAGED}
    />
  );
}

function Tls({ draft }: { draft: Draft }) {
  const id = useId();
  const chooser = useRef<HTMLInputElement>(null);
  const [isOpen, setOpen] = useState(!!draft.certificate);
  const { kind, sslmode } = draft.address;
  const isUnverified = sslmode === "require" || sslmode === "disable";
  const modes =
    sslmode === "verify-full" ? { ...TLS_MODES, "verify-full": "Verify both, also on this machine" } : TLS_MODES;
  return (
    <>
      {SOURCES[kind].options?.includes("sslmode") && (
        <FormGroup
          label="TLS"
          labelFor={`${id}mode`}
          className="is-wide"
          intent={isUnverified ? "warning" : "none"}
          helperText={isUnverified && "Someone on the network could then get the password and the data."}
        >
          <HTMLSelect
            fill
            id={`${id}mode`}
            options={Object.entries(modes).map(([value, label]) => ({ value, label }))}
            value={sslmode}
            onChange={(event) => draft.setPart("sslmode", event.target.value)}
          />
        </FormGroup>
      )}
      {isOpen ? (
        <FormGroup
          label="Certificate of the authority"
          labelFor={id}
          className="is-wide"
          helperText={
            <>
              It is trusted in place of the usual authorities. Paste it, or{" "}
              <button type="button" className="connection-link" onClick={() => chooser.current?.click()}>
                choose a PEM file
              </button>
              .
            </>
          }
        >
          <TextArea
            fill
            id={id}
            rows={3}
            className="mono"
            spellCheck={false}
            placeholder="-----BEGIN CERTIFICATE-----"
            value={draft.certificate}
            onChange={(event) => draft.setCertificate(event.target.value)}
          />
          <input
            ref={chooser}
            type="file"
            hidden
            onChange={({ target }) => target.files?.[0]?.text().then(draft.setCertificate)}
          />
        </FormGroup>
      ) : (
        <div className="is-wide">
          <Button size="small" variant="minimal" icon="plus" text="Add a certificate" onClick={() => setOpen(true)} />
        </div>
      )}
    </>
  );
}
