/** Runs the task now, or once more after the run that is under way, however often it is asked meanwhile. */
export function coalesced(task: () => Promise<void>, pauseMs = 0): () => void {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      await task();
      await new Promise((resume) => setTimeout(resume, pauseMs));
    }
    running = false;
  };
}
