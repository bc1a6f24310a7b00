import type { IconName } from "@blueprintjs/core";

import type { Schemas } from "../api/client";

export type Kind = Schemas["ConnectionEntry"]["kind"];

/** These are the parts of a connection's URL. For S3 the host is the bucket, and for HTTPS the path is all the rest. */
export interface Address {
  kind: Kind;
  host: string;
  port: string;
  user: string;
  path: string;
  sslmode: string;
  endpoint: string;
  key_id: string;
  region: string;
}
export type Part = Exclude<keyof Address, "kind">;

export interface Field {
  part: Part;
  label: string;
  example?: string;
  isNeeded?: boolean;
  isWide?: boolean;
}

interface Traits {
  label: string;
  icon: IconName;
  example: string;
  fields: Field[];
  /** A kind with no secret is a place on the server. */
  secret?: string;
  options?: Part[];
}

const database = (label: string, scheme: string, port: string): Traits => ({
  label,
  icon: "database",
  example: `${scheme}://user@host/database`,
  fields: [
    { part: "host", label: "Host", example: "db.example.com", isNeeded: true },
    { part: "port", label: "Port", example: port },
    { part: "path", label: "Database", isNeeded: true, isWide: true },
    { part: "user", label: "User", isNeeded: true },
  ],
  secret: "Password",
  options: ["sslmode"],
});

const onServer = (label: string, icon: IconName, scheme: string, what: string, example: string): Traits => ({
  label,
  icon,
  example: `${scheme}://${example}`,
  fields: [{ part: "path", label: `${what} on the server`, example, isNeeded: true, isWide: true }],
});

export const SOURCES: Record<Kind, Traits> = {
  postgresql: database("PostgreSQL", "postgresql", "5432"),
  mysql: database("MySQL or MariaDB", "mysql", "3306"),
  sqlite: onServer("SQLite", "floppy-disk", "sqlite", "File", "/srv/data/shop.sqlite3"),
  s3: {
    label: "S3",
    icon: "cloud",
    example: "s3://bucket/prefix?key_id=ID",
    fields: [
      { part: "host", label: "Bucket", isNeeded: true },
      { part: "path", label: "Prefix", example: "Optional" },
      { part: "endpoint", label: "Endpoint", example: "Empty for Amazon, or https://host" },
      { part: "region", label: "Region", example: "Optional" },
      { part: "key_id", label: "Access key ID", example: "Empty for a public bucket" },
    ],
    secret: "Secret access key",
    options: ["endpoint", "key_id", "region"],
  },
  https: {
    label: "HTTPS",
    icon: "globe-network",
    example: "https://example.com/data.csv",
    fields: [{ part: "user", label: "User", example: "Empty for a token, or a public file" }],
    secret: "Password or token",
  },
  file: onServer("Folder", "folder-close", "file", "Folder", "/srv/data"),
};

export const isOnServer = (kind: Kind) => !SOURCES[kind].secret;

const SCHEMES: Record<string, Kind> = { postgres: "postgresql", mariadb: "mysql" };
const NO_PARTS = { host: "", port: "", user: "", path: "", sslmode: "", endpoint: "", key_id: "", region: "" };

export const blank = (kind: Kind): Address => ({ kind, ...NO_PARTS });

const encodedPath = (path: string) => path.split("/").map(encodeURIComponent).join("/");

function decoded(text: string) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function urlOf(address: Address): string {
  const { kind, host, port, user, path } = address;
  if (!host && !user && !path) return "";
  if (isOnServer(kind)) return `${kind}://${encodedPath(path)}`;
  const name = host.trim().includes(":") ? `[${host.trim()}]` : host.trim();
  const start = `${kind}://${user && `${encodeURIComponent(user)}@`}${name}${port.trim() && `:${port.trim()}`}`;
  if (kind === "https") return start + path;
  const given = SOURCES[kind].options!.filter((part) => address[part].trim());
  // A query may hold colons and slashes, and an endpoint is easier to read with them.
  const query = given.map((part) => `${part}=${encodedPath(address[part].trim()).replaceAll("%3A", ":")}`).join("&");
  return start + (path && `/${encodedPath(path)}`) + (query && `?${query}`);
}

const SCHEME = /^(?:jdbc:)?([a-z\d]+)(?:\+\w+)?:\/\/(.*)$/is;
const PLACE = /^(?:\[(.*?)\]|([^:/?#]*))(?::([^/?#]*))?(\/[^?#]*)?(\?[^#]*)?/s;

/** People paste a database's password with any character unescaped, so there the login ends at the last @. */
function loginEnd(kind: Kind, rest: string) {
  const afterLogin = kind === "https" || kind === "s3" ? /[/?#]/ : /[?&](?:user|password)=/;
  return rest.split(afterLogin, 1)[0].lastIndexOf("@");
}

/** Takes a URL apart, however incomplete. `ignored` names the options that Flintbook does not take. */
export function readUrl(url: string): { address: Address; password?: string; ignored: string[] } | undefined {
  const [, written = "", rest] = SCHEME.exec(url.trim()) ?? [];
  const scheme = written.toLowerCase();
  const kind = Object.hasOwn(SCHEMES, scheme) ? SCHEMES[scheme] : (scheme as Kind);
  if (!Object.hasOwn(SOURCES, kind)) return;
  if (isOnServer(kind)) return { address: { ...blank(kind), path: decoded(rest) }, ignored: [] };
  const at = loginEnd(kind, rest);
  const [user, ...secret] = rest.slice(0, Math.max(at, 0)).split(":");
  const [, bracketed, host, port = "", path = "", query = ""] = PLACE.exec(rest.slice(at + 1))!;
  const address = { ...blank(kind), host: bracketed ?? host, port, user: decoded(user), path: path + query };
  let password = secret.length ? decoded(secret.join(":")) : undefined;
  const ignored: string[] = [];
  if (kind === "https") return { address, password, ignored };
  address.path = decoded(path.slice(1));
  for (const [name, value] of new URLSearchParams(query)) {
    if (name === "password") password = value;
    else if (name === "user" && kind !== "s3") address.user = value;
    else if (name === "sslmode" && !Object.hasOwn(TLS_MODES, value) && value !== "verify-full")
      ignored.push(`sslmode=${value}`);
    else if (SOURCES[kind].options!.includes(name as Part)) address[name as Part] = value;
    else ignored.push(name);
  }
  return { address, password, ignored };
}

export const TLS_MODES = {
  "": "Verify the server's certificate and name",
  "verify-ca": "Verify the certificate, but not the name",
  require: "Encrypt, but verify nothing",
  disable: "No encryption",
};

/** Suggests a name for the connection. */
export function nameFor({ kind, host, path }: Address) {
  const last = path.split("/").findLast(Boolean) ?? "";
  return kind === "s3" || kind === "https" ? host : kind === "sqlite" ? last.replace(/\.\w+$/, "") : last;
}
