import { Bot, ChevronsDownUp, ChevronsUpDown } from "lucide-react";
import { memo, type ReactNode } from "react";
import type { Task } from "../api/types";
import { count, forBrowser } from "../format";
import { Name } from "../parts/Name";
import { mostTelling, stateOf, StatusIcon, toneOf } from "../parts/Status";
import { Elapsed } from "../parts/Time";
import type { Item } from "./fold";
import { nodeSize } from "./geometry";

interface Props {
  item: Item;
  left: number;
  top: number;
  chosen: boolean;
  linkTo: (task: string) => string;
  onToggle: (family: string) => void;
}

/** A task that is made from a list is named by a number, so its values say what it is. */
const valuesOf = (task: Task): string => Object.values(task.matrix ?? {}).join(", ");

function captionOf(task: Task): string {
  const state = stateOf(task);
  const plain = state === "running" || state === "completed";
  return valuesOf(task) || (plain && task.device_name) || state;
}

function captionOfFamily({ name, tasks }: Item, telling: Task): string {
  const members = tasks.filter((task) => task.name !== name);
  const alike = members.filter((task) => stateOf(task) === stateOf(telling)).length;
  return alike > 0 && alike < members.length
    ? `${alike} of ${members.length} ${stateOf(telling)}`
    : count(members.length, "task");
}

export const TaskNode = memo(function TaskNode({ item, left, top, chosen, linkTo, onToggle }: Props): ReactNode {
  const { name, family, folded } = item;
  const task = mostTelling(item.tasks);
  if (!task) return null;
  const label = `${folded ? "Unfold" : "Fold"} ${family}`;
  return (
    <div
      className="node"
      style={{ left, top, ...nodeSize }}
      data-tone={toneOf(stateOf(task))}
      data-chosen={chosen}
      data-folded={folded}
    >
      <a
        href={linkTo(task.name)}
        aria-current={chosen}
        title={forBrowser(task.reason) || valuesOf(task) || name}
        draggable={false}
      >
        <StatusIcon state={stateOf(task)} />
        <strong>
          <Name text={name} group={task.group} />
          {task.agent && <Bot className="muted" />}
        </strong>
        <small className="clip">{folded ? captionOfFamily(item, task) : captionOf(task)}</small>
        <small>{!folded && <Elapsed of={task} />}</small>
      </a>
      {family && (
        <button className="quiet" aria-label={label} title={label} onClick={() => onToggle(family)}>
          {folded ? <ChevronsUpDown /> : <ChevronsDownUp />}
        </button>
      )}
    </div>
  );
});
