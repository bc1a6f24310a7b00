/** Up and Down step through earlier commands. What was being typed comes back at the end. */
export class Recall {
  private stepsBack = 0;
  private typed = "";

  /** Returns the text to show, or undefined where the history ends. */
  step(history: string[], current: string, direction: 1 | -1): string | undefined {
    const earlier = history.filter((text, index) => text !== history[index - 1]);
    const wanted = this.stepsBack + direction;
    if (wanted < 0 || wanted > earlier.length) return undefined;
    if (this.stepsBack === 0) this.typed = current;
    this.stepsBack = wanted;
    return wanted ? earlier.at(-wanted) : this.typed;
  }

  reset() {
    this.stepsBack = 0;
  }
}
