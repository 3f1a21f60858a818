package forge

import (
	"context"
	"fmt"
	"net/http"

	"github.com/axcrew/axcrew/proto"
)

// Propose opens a run's pull request for a branch, or returns the one that is open. If that is
// another run's or a person's, it puts this run's description in. It can be repeated after any error.
func Propose(ctx context.Context, f Forge, run proto.RunID, branch string, pull proto.PullRequest) (Topic, error) {
	pull.Title, pull.Body = Defuse(fmt.Sprintf("%.150s", proto.Glance(pull.Title))), Signed(run, "", pull.Body)
	open, err := f.PullFrom(ctx, branch)
	if err != nil {
		return open, err
	}
	if open.Number != 0 {
		if signer, _ := Signature(open.Body); signer != run {
			err = f.EditPull(ctx, open.Number, replaceSigned(open.Body, pull.Body))
		}
		return open, err
	}
	if pull.Base == "" {
		repo, err := f.Describe(ctx)
		if err != nil {
			return open, err
		}
		pull.Base = repo.DefaultBranch
	}
	opened, err := f.OpenPull(ctx, branch, pull)
	if Has(err, http.StatusConflict, http.StatusUnprocessableEntity) { // an earlier try may have got there meanwhile
		if open, _ = f.PullFrom(ctx, branch); open.Number != 0 {
			return open, nil
		}
	}
	return opened, err
}
