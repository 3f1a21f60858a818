import { useEffect, useRef, type ReactNode } from "react";
import type { Run } from "../api/types";
import { duration, forBrowser } from "../format";
import { useNow } from "../parts/hooks";
import { Name } from "../parts/Name";
import { Rows, type RowsHandle } from "../parts/Rows";
import { stateOf, StatusIcon, toneOf } from "../parts/Status";
import { Elapsed } from "../parts/Time";
import { useTyped } from "../parts/typed";

/** What each view of a run's tasks is given. */
export interface TasksProps {
  run: Run;
  chosen?: string;
  linkTo: (task: string) => string;
}

export function Timeline({ run, chosen, linkTo }: TasksProps): ReactNode {
  const [filter, setFilter] = useTyped("filter");
  const rows = useRef<RowsHandle>(null);
  const now = useNow(run.ended_at ? 0 : 1000);
  const start = Date.parse(run.started_at);
  const span = Math.max((run.ended_at ? Date.parse(run.ended_at) : now) - start, 1);
  const at = (time?: string): number => (time ? Math.min((100 * (Date.parse(time) - start)) / span, 100) : 100);
  const tasks = run.tasks.filter((task) => stateOf(task) === filter || task.name.includes(filter));
  const place = tasks.findIndex(({ name }) => name === chosen);
  useEffect(() => rows.current?.keepInView(place), [place]);

  function row(index: number): ReactNode {
    const task = tasks[index];
    return (
      task && (
        <a className="lane" href={linkTo(task.name)} aria-current={task.name === chosen}>
          <span className="name">
            <StatusIcon state={stateOf(task)} />
            <Name text={task.name} group={task.group} />
          </span>
          <small className="clip device">{task.device_name}</small>
          <span className="track">
            {task.started_at && !task.retry_at ? (
              <i
                className={toneOf(stateOf(task))}
                style={{ left: `${at(task.started_at)}%`, width: `${at(task.ended_at) - at(task.started_at)}%` }}
              />
            ) : (
              <small className="clip">{forBrowser(task.reason)}</small>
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
        <small className="device">Device</small>
        <span className="track">
          <small>0</small>
          <small className="device">{duration(span / 2)}</small>
          <small>{duration(span)}</small>
        </span>
      </div>
      <Rows ref={rows} label="Timeline of tasks" className="lanes" count={tasks.length} rowHeight={36} row={row} />
    </div>
  );
}
