import { ArrowRight } from "lucide-react";
import type { ReactNode } from "react";
import type { Approval, Review } from "../api/types";
import { FileName, FileState, Tally } from "../diff/FileName";
import { Patch } from "../diff/Patch";
import { count } from "../format";
import { Exact } from "../parts/Exact";
import { usePhone } from "../parts/hooks";
import { countFiles, idOf, listsAllFiles, originOf } from "../review/versions";
import { reviewLink } from "../router";

/** A change of up to this many files and bytes is shown whole. Of a larger one, this many files are named. */
const small = { files: 2, bytes: 1200 };
const named = 6;

/** Sums up what a gate covers, and leads to its review. */
export function Changes({ approval, reviews }: { approval: Approval; reviews: Review[] }): ReactNode {
  const { run_id, task_id, request_id, diff = "" } = approval;
  const linkTo = (file?: string): string => reviewLink(run_id, task_id, { approval: request_id, file });
  const [first, ...others] = reviews;
  // On a phone even a small diff would push the answer buttons off the screen.
  const phone = usePhone();
  const fits =
    !phone &&
    first &&
    others.length === 0 &&
    first.totals.files <= small.files &&
    listsAllFiles(first) &&
    first.files.every(({ status }) => status !== "undone") &&
    first.files.reduce((sum, { size }) => sum + size, 0) <= small.bytes;
  return (
    <>
      {reviews.map((review) => {
        const { repo, commit, totals, files } = review;
        // What only the history has is the easiest to miss.
        const listed = files
          .toSorted((a, b) => Number(b.status === "undone") - Number(a.status === "undone"))
          .slice(0, named);
        const unnamed = totals.files - countFiles(listed);
        return (
          <div key={repo + commit} className="changes">
            <a className="summary" href={linkTo()}>
              <span className="grow">
                <strong>{count(totals.files, "file")}</strong> in {count(totals.commits, "commit")}
                {others.length > 0 && <Exact text={` of ${originOf(review, reviews)}`} />}
              </span>
              <Tally {...totals} />
              <span className="lead">
                Review
                <ArrowRight />
              </span>
            </a>
            {!fits && (
              <ul aria-label="Files">
                {listed.map((file) => (
                  <li key={file.offset}>
                    <a href={linkTo(idOf({ ...file, origin: originOf(review, reviews) }))}>
                      <FileName {...file} />
                      <FileState status={file.status} />
                      {file.binary ? <small>binary</small> : <Tally {...file} />}
                    </a>
                  </li>
                ))}
                {unnamed > 0 && (
                  <li>
                    <a className="muted" href={linkTo()}>
                      and {unnamed.toLocaleString("en")} more
                    </a>
                  </li>
                )}
              </ul>
            )}
          </div>
        );
      })}
      {fits && <Patch text={diff} />}
    </>
  );
}
