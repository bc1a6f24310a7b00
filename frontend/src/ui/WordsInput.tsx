import { TagInput, type TagInputProps } from "@blueprintjs/core";
import { useState } from "react";

interface Props extends Pick<TagInputProps, "className" | "disabled" | "fill" | "placeholder"> {
  label: string;
  separator: RegExp;
  words: string[];
  onChange: (words: string[]) => void;
}

/** What is typed counts once the field is left. Blueprint's addOnBlur waits a frame, so a tap on Save would lose it. */
export function WordsInput({ label, words, onChange, ...props }: Props) {
  const [typed, setTyped] = useState("");
  function add(entered: string[]) {
    const added = entered.flatMap((word) => word.trim() || []);
    if (added.length) onChange([...words, ...added]);
    setTyped("");
  }
  return (
    <TagInput
      {...props}
      inputProps={{ "aria-label": label, onBlur: () => add(typed.split(props.separator)) }}
      tagProps={{ minimal: true }}
      inputValue={typed}
      onInputChange={({ currentTarget }) => setTyped(currentTarget.value)}
      // Blueprint draws no tag for an empty word, which could then be neither seen nor removed.
      values={words.map((word) => word || "(empty)")}
      onAdd={add}
      onRemove={(_, index) => onChange(words.filter((_, at) => at !== index))}
    />
  );
}
