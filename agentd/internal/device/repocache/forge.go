package repocache

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/forge"
)

// WithForge calls use with the remote's forge, which it reaches with the remote's secret.
func (remote Remote) WithForge(ctx context.Context, kind proto.ForgeKind, use func(forge.Forge) error) error {
	project, err := proto.ParseProject(remote.URL, kind)
	if err != nil {
		return fmt.Errorf("its address %w", err)
	}
	u, err := remote.parse()
	if err != nil {
		return err
	}
	if _, password, err := remote.Login.password(u); err != nil || password == "" {
		return errors.Join(err, errors.New("it needs a token as its secret"))
	}
	return remote.Reach.overHTTP(ctx, func(transport http.RoundTripper) error {
		f, err := forge.New(project, forge.Login{Secret: remote.Login.Secret}, transport)
		if err != nil {
			return err
		}
		return use(f)
	})
}

// Tip fetches one of the remote's branches, and returns where it is. That is empty if there is no such branch.
func (r Repo) Tip(ctx context.Context, remote Remote, branch string) (tip proto.CommitID, err error) {
	remote.Ref, remote.Depth = "", 0
	err = r.connect(ctx, remote, func(f *fetcher) error {
		err := f.fetch(ctx, commits.Branches+branch)
		tip = f.listed[commits.Branches+branch]
		return err
	})
	if err != nil {
		return "", fmt.Errorf("cannot fetch %s of %s: %w", branch, remote.URL, err)
	}
	return tip, nil
}
