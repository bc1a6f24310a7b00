export function StateDot({ word, tone }: { word: string; tone: string }) {
  return (
    <span className="state-dot" style={{ "--tone": `var(--${tone})` } as React.CSSProperties}>
      {word}
    </span>
  );
}
