import { Button } from "@blueprintjs/core";
import type { Schemas } from "../api/client";
import type { Answers } from "./answers";

/** Asks which of several ways to read a file is meant. */
export const Question = ({ question, answers }: { question: Schemas["UploadQuestion"]; answers: Answers }) => (
  <div className="upload-question" role="group" aria-label="Question">
    <p>{question.message}</p>
    {question.choices.map(({ value, label }) => (
      <Button
        key={value}
        text={label}
        alignText="start"
        ellipsizeText
        onClick={() => answers.setOption(question.option, value)}
      />
    ))}
  </div>
);
