const NAMES = new Set(["pipeline.py", "pipeline.sql", "pipeline.r", "workbook.yml", "flintbook.yml"]);
// A request holds 16 MB, and Base64 adds a third.
const MAX_BYTES = 11_000_000;

export const pathOf = (file: File) => file.webkitRelativePath || file.name;

/** Returns a zip, or those of a folder's files that belong to an export. */
export function worthSending(files: File[]): File[] {
  const isZip = files.length === 1 && /\.zip$/i.test(files[0].name);
  const wanted = isZip ? files : files.filter((file) => NAMES.has(file.name.toLowerCase()));
  if (!wanted.length) throw new Error("There is no pipeline.py, pipeline.sql or pipeline.R in it.");
  if (wanted.reduce((sum, file) => sum + file.size, 0) > MAX_BYTES) {
    throw new Error(`It is over 11 MB. ${isZip ? "Unpack it, and choose" : "Choose"} the export's own folder.`);
  }
  return wanted;
}

export async function encoded(file: File) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  return { path: pathOf(file), content: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")) };
}
