import { useState, type ReactNode } from "react";
import { useRoute } from "../api/queries";
import type { ChangedFile, Review } from "../api/types";
import { count } from "../format";
import { DiffView, Tally } from "../parts/DiffView";
import { Exact } from "../parts/Exact";
import { Loaded, More } from "../parts/Page";

const pageSize = 100;

interface Props {
  approval: string;
  review: Review;
}

/** Lists the commits and the files of a line of work. Each file opens to its whole diff. */
export function Changes({ approval, review }: Props): ReactNode {
  const [shown, setShown] = useState(pageSize);
  const { repo, task, totals } = review;
  const more = (): void => setShown(shown * 10);
  return (
    <figure className="listing changes">
      <figcaption>
        <span>
          <Exact text={`${repo}, up to ${task}`} />: {count(totals.commits, "commit")}, {count(totals.files, "file")}
        </span>
        <Tally {...totals} />
      </figcaption>
      {shown === pageSize ? (
        <Entries approval={approval} review={review} shown={shown} more={more} />
      ) : (
        <AllEntries approval={approval} review={review} shown={shown} more={more} />
      )}
    </figure>
  );
}

type EntriesProps = Props & { shown: number; more: () => void };

function AllEntries(props: EntriesProps): ReactNode {
  const { data } = useRoute("GET /api/permissions/{request_id}/changes", { request_id: props.approval });
  return <Entries {...props} review={data?.find(({ commit }) => commit === props.review.commit) ?? props.review} />;
}

function Entries({ approval, review, shown, more }: EntriesProps): ReactNode {
  const [commits, files] = [review.commits.slice(0, shown), review.files.slice(0, shown)];
  const hasNextPage = commits.length < review.totals.commits || files.length < review.totals.files;
  return (
    <>
      <ul aria-label="Commits">
        {commits.map(({ id, subject, author }) => (
          <li key={id} className="entry">
            <code className="muted">{id.slice(0, 8)}</code>
            <span className="grow prose">
              <Exact text={subject} />
            </span>
            <small className="roomy">
              <Exact text={author} />
            </small>
          </li>
        ))}
      </ul>
      <ul aria-label="Files">
        {files.map((file) => (
          <File key={file.offset} approval={approval} review={review} file={file} />
        ))}
      </ul>
      <More pages={{ hasNextPage, fetchNextPage: more }} />
    </>
  );
}

function File(props: Props & { file: ChangedFile }): ReactNode {
  const { path, from, status, binary } = props.file;
  const [open, setOpen] = useState(false);
  return (
    <li>
      <details onToggle={(e) => setOpen(e.currentTarget.open)}>
        <summary className="entry">
          <code className="grow prose">
            <Exact text={from ? `${from} → ${path}` : path} />
          </code>
          <small className={status === "undone" ? "warn" : undefined}>
            {status === "undone" ? "only in an earlier commit" : status}
          </small>
          {binary ? <small>binary</small> : <Tally {...props.file} />}
        </summary>
        {open && <FileDiff {...props} />}
      </details>
    </li>
  );
}

function FileDiff({ approval, review, file }: Props & { file: ChangedFile }): ReactNode {
  const request = { request_id: approval, commit: review.commit, path: [file.path] };
  return (
    <Loaded query={useRoute("GET /api/permissions/{request_id}/diff", request)}>
      {(text) => <DiffView text={text} />}
    </Loaded>
  );
}
