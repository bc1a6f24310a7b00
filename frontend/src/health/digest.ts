/** These are the days on which a digest is sent, as cron's day of the week. */
export const DAYS: Record<string, string> = {
  "": "Never",
  "*": "Every day",
  "1-5": "Monday to Friday",
  "1": "Every Monday",
};

/** Returns null for a cron expression that the form can't show. */
export function parseDigest(cron: string): { days: string; time: string } | null {
  if (!cron) return { days: "", time: "08:00" };
  const [, minute, hour, days] = /^(\d+) (\d+) \* \* (\S+)$/.exec(cron) ?? [];
  return Object.hasOwn(DAYS, days) ? { days, time: `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}` } : null;
}

export function cronOf({ days, time }: { days: string; time: string }): string {
  const [hour, minute = 0] = time.split(":").map(Number);
  return days && `${minute} ${hour} * * ${days}`;
}

export function digestInWords(cron: string, zone: string): string {
  const digest = parseDigest(cron);
  if (!digest) return `Digest at ${cron} (${zone})`;
  return digest.days ? `Digest: ${DAYS[digest.days]} at ${digest.time} (${zone})` : "No digest";
}
