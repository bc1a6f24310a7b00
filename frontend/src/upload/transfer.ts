import { api, ApiError, data } from "../api/client";

const ATTEMPTS = 6;

function discardUpload(id: string) {
  // The server clears out any upload that this request misses.
  api.DELETE("/api/uploads/{upload_id}", { params: { path: { upload_id: id } }, keepalive: true }).catch(() => {});
}

/** Sends the file in chunks, and returns the upload's id. Aborting, even afterwards, removes it from the server. */
export async function sendFile(file: File, signal: AbortSignal, onProgress: (bytes: number) => void): Promise<string> {
  const { id, chunk_bytes } = await data(api.POST("/api/uploads", { body: { name: file.name, size: file.size } }));
  if (signal.aborted) discardUpload(id);
  signal.addEventListener("abort", () => discardUpload(id));
  for (let offset = 0; offset < file.size;) {
    const chunk = await file.slice(offset, offset + chunk_bytes).arrayBuffer();
    const { received } = await retrying(signal, () =>
      data(
        api.PUT("/api/uploads/{upload_id}/content", {
          params: { path: { upload_id: id }, query: { offset } },
          headers: { "Content-Type": "application/octet-stream" },
          body: "",
          bodySerializer: () => chunk,
          signal,
        }),
      ),
    );
    offset = received;
    onProgress(received);
  }
  return id;
}

async function retrying<T>(signal: AbortSignal, call: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await call();
    } catch (error) {
      const isFinal = signal.aborted || (error instanceof ApiError && error.status < 500);
      if (isFinal || attempt === ATTEMPTS) throw error;
      await new Promise((resolve) => setTimeout(resolve, 250 * 2 ** attempt));
    }
  }
}
