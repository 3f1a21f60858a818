import { useState, type ReactNode } from "react";
import type { Run } from "../api/types";
import { duration } from "../format";
import { useNow } from "../parts/hooks";
import { Rows } from "../parts/Rows";
import { stateOf, StatusIcon, toneOf } from "../parts/Status";
import { Elapsed } from "../parts/Time";
import { taskLink } from "../router";

export function Timeline({ run, chosen }: { run: Run; chosen?: string }): ReactNode {
  const [filter, setFilter] = useState("");
  const now = useNow(run.ended_at ? 0 : 1000);
  const start = Date.parse(run.started_at);
  const span = Math.max((run.ended_at ? Date.parse(run.ended_at) : now) - start, 1);
  const at = (time?: string): number => (time ? Math.min((100 * (Date.parse(time) - start)) / span, 100) : 100);
  const tasks = run.tasks.filter((task) => task.status === filter || task.name.includes(filter));

  function row(index: number): ReactNode {
    const task = tasks[index];
    return (
      task && (
        <a className="lane" href={taskLink(run.id, task.name)} aria-current={task.name === chosen}>
          <span className="name">
            <StatusIcon state={stateOf(task)} />
            <span className="clip">{task.name}</span>
          </span>
          <small className="clip roomy">{task.device_name}</small>
          <span className="track">
            {task.started_at ? (
              <i
                className={toneOf(stateOf(task))}
                style={{ left: `${at(task.started_at)}%`, width: `${at(task.ended_at) - at(task.started_at)}%` }}
              />
            ) : (
              <small className="clip">{task.reason}</small>
            )}
          </span>
          <small className="end">
            <Elapsed of={task} />
          </small>
        </a>
      )
    );
  }
  return (
    <div className="timeline">
      <div className="lane axis">
        <input
          type="search"
          aria-label="Filter tasks by name or status"
          placeholder="Name or status"
          value={filter}
          onChange={(e) => setFilter(e.target.value)}
        />
        <small className="roomy">Device</small>
        <span className="track">
          <small>0</small>
          <small className="roomy">{duration(span / 2)}</small>
          <small>{duration(span)}</small>
        </span>
      </div>
      <Rows label="Timeline of tasks" className="lanes" count={tasks.length} rowHeight={36} row={row} />
    </div>
  );
}
