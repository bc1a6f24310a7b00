import { AnchorButton } from "@blueprintjs/core";
import { useQuery } from "@tanstack/react-query";

import { Waiting } from "../table/Notice";
import { PlotlyFigure } from "../table/Plotly";
import { figureQuery, type Job, plotUrl } from "./job";
import "./jobs.css";

type Props = { job: Pick<Job, "id" | "name" | "plots"> };

/** Each plot is as high as a parent that has a height. */
export function JobPlots({ job }: Props) {
  return (
    <div className={`job-plots ${job.plots.length > 1 ? "several" : ""}`}>
      {job.plots.map((format, index) => (
        <figure key={index}>
          <JobPlot job={job} index={index} />
          <AnchorButton
            size="small"
            icon="download"
            title={format === "plotly" ? "Download the figure as JSON" : "Download image"}
            href={plotUrl(job, index)}
            download={`${job.name}-${index + 1}.${format === "plotly" ? "json" : format}`}
          />
        </figure>
      ))}
    </div>
  );
}

function JobPlot({ job, index }: Props & { index: number }) {
  const isPlotly = job.plots[index] === "plotly";
  const figure = useQuery({ ...figureQuery(job.id, index), enabled: isPlotly });
  if (!isPlotly) return <img className="job-plot" src={plotUrl(job, index)} alt={`Plot ${index + 1} of ${job.name}`} />;
  if (!figure.data) return <Waiting error={figure.error} retry={figure.refetch} />;
  return <PlotlyFigure figure={figure.data} />;
}
