import { useState } from "react";

import { type Address, blank, isOnServer, type Kind, readUrl, SOURCES, urlOf } from "./addresses";
import type { Connection } from "./api";

/** Holds a connection's form. The URL and the fields follow each other, and an untouched URL is sent as it was. */
export function useDraft(existing?: Connection) {
  const [url, setUrl] = useState(existing?.url ?? "");
  const [address, setAddress] = useState(() => readUrl(url)?.address ?? blank("postgresql"));
  const [certificate, setCertificate] = useState(existing?.certificate ?? "");
  // Null keeps the stored secret, and an empty text removes it.
  const [secret, setSecret] = useState<string | null>(null);
  // React does not control the secret's field, which is emptied by giving it another key.
  const [secretField, setSecretField] = useState(0);
  const [isSecretPasted, setSecretPasted] = useState(false);
  const [ignored, setIgnored] = useState<string[]>([]);

  function change(next: Address) {
    setAddress(next);
    setUrl(urlOf(next));
    setIgnored([]);
  }

  function replaceSecret(pasted?: string) {
    setSecret(pasted || null);
    setSecretPasted(!!pasted);
    setSecretField(secretField + 1);
  }

  const { kind } = address;
  const body = isOnServer(kind) ? { url, secret: "", certificate: "" } : { url, secret, certificate };
  const hasMoved = url.trim() !== existing?.url || body.certificate !== existing.certificate;
  const needsSecret = !!existing?.has_secret && hasMoved && body.secret === null;
  const lacking = SOURCES[kind].fields.find(({ part, isNeeded }) => isNeeded && !address[part].trim());
  return {
    body,
    address,
    certificate,
    setCertificate,
    secret,
    secretField,
    isSecretPasted,
    needsSecret,
    ignored,
    whyNot:
      (lacking && `Fill in ${lacking.label}.`) ||
      (!url.trim() && "Enter a URL.") ||
      (needsSecret && `Enter the ${SOURCES[kind].secret!.toLowerCase()} again, since the address has changed.`),
    setPart: (part: keyof Address, value: string) => change({ ...address, [part]: value }),
    setKind(next: Kind) {
      const areAlike = [kind, next].every((each) => SOURCES[each].options?.includes("sslmode"));
      change(areAlike ? { ...address, kind: next } : blank(next));
      if (!areAlike) replaceSecret();
    },
    setSecret(value: string | null) {
      setSecret(value);
      setSecretPasted(false);
    },
    /** A URL that was pasted is tidied. One that is being typed loses only its password. */
    setUrl(text: string, isTyped: boolean) {
      const read = readUrl(text);
      const isTidied = read && (!isTyped || read.password !== undefined);
      setUrl(isTidied ? urlOf(read.address) : text);
      setIgnored(isTidied ? read.ignored : []);
      if (read) setAddress(read.address);
      // A password that came with one URL must not go to the host of the next.
      if (read?.password || (isSecretPasted && !isTyped) || (read && read.address.kind !== kind))
        replaceSecret(read?.password);
    },
  };
}

export type Draft = ReturnType<typeof useDraft>;
