package client

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto"
)

// Send uploads the repository's commit with its tags, its submodules and its files in Git LFS, and completes
// its Source, from which a [Submission] can then start. It sends only what this token has not sent before.
func (c *Client) Send(ctx context.Context, r *Repository) error {
	top, err := survey(ctx, r.git, r.Source.Commit, "")
	if err != nil {
		return err
	}
	if r.For != nil && (top.usesLFS || len(top.members) > 0) {
		verdict, err := c.validate(ctx, *r.For)
		if err != nil {
			return err
		}
		top.leaveOut(verdict.NoSubmodules, verdict.NoLFS)
	}
	r.Lacking = top.lacking()
	if err := r.include(ctx, top); err != nil {
		return err
	}
	s := sender{Client: c, lineage: r.Source.Lineage}
	if err := s.sendMember(ctx, top); err != nil {
		return err
	}
	outline, _ := json.Marshal(top.outline())
	r.Source.Outline = fmt.Sprintf("%x", sha256.Sum256(outline))
	return s.put(ctx, r.Source.Outline, bytes.NewReader(outline))
}

// validate asks the gateway, since a workflow's Workspace may be a saved one.
func (c *Client) validate(ctx context.Context, s Submission) (proto.Validation, error) {
	if s.Saved != "" {
		saved, err := c.Resource(ctx, proto.Ref{Kind: proto.KindWorkflow, Atespace: s.Atespace, Name: s.Saved})
		if err != nil {
			return proto.Validation{}, err
		}
		saved.Params, saved.Status = nil, nil
		s.Workflow, _ = json.Marshal(saved)
	}
	return call[proto.Validation](ctx, c, request{method: http.MethodPost, path: "/api/validate", query: queryOf("atespace", s.Atespace), body: s.Workflow, repeatable: true})
}

// sender sends the parts of one source.
type sender struct {
	*Client
	lineage string
	asked   bool
}

func (s *sender) known(ctx context.Context, of proto.KnownSource) (proto.KnownSource, error) {
	of.Further, s.asked = s.asked, true
	return call[proto.KnownSource](ctx, s.Client, request{method: http.MethodPost, path: route("/api/sources/%s/known", s.lineage), body: of, repeatable: true})
}

func (s *sender) sendMember(ctx context.Context, m *member) error {
	if m.LeftOut {
		return nil
	}
	if err := s.sendCommit(ctx, m.git, m.Commit); err != nil {
		return err
	}
	for _, tip := range m.beyond {
		if err := s.sendCommit(ctx, m.git, tip, m.Commit); err != nil {
			return err
		}
	}
	for _, inner := range m.members {
		if err := s.sendMember(ctx, inner); err != nil {
			return err
		}
	}
	return s.sendContents(ctx, m.store, m.pointers)
}

// sendCommit sends what is new since a recent commit that the gateway has, and since those just sent.
func (s *sender) sendCommit(ctx context.Context, git commits.Git, id proto.CommitID, sent ...proto.CommitID) error {
	recent, err := git.IDs(ctx, "rev-list", "--max-count=200", string(id))
	if err != nil {
		return err
	}
	known, err := s.known(ctx, proto.KnownSource{Commits: recent})
	if err != nil || slices.Contains(known.Commits, id) {
		return err
	}
	bundle, err := os.CreateTemp("", "axcrew-*.bundle")
	if err != nil {
		return err
	}
	defer os.Remove(bundle.Name())
	defer bundle.Close()
	unrelated := func(id proto.CommitID) bool { return !slices.Contains(recent, id) }
	if err := git.Bundle(ctx, bundle, id, append(slices.DeleteFunc(known.Commits, unrelated), sent...)); err != nil {
		return err
	}
	return s.put(ctx, string(id), bundle)
}

func (s *sender) sendContents(ctx context.Context, store commits.Store, pointers []commits.Pointer) error {
	const askedAtOnce = 1000
	for batch := range slices.Chunk(pointers, askedAtOnce) {
		asked := proto.KnownSource{Commits: []proto.CommitID{}}
		for _, p := range batch {
			asked.Contents = append(asked.Contents, p.OID)
		}
		known, err := s.known(ctx, asked)
		if err != nil {
			return err
		}
		for _, p := range batch {
			if slices.Contains(known.Contents, p.OID) {
				continue
			}
			file, err := store.Open(p)
			if err != nil {
				return err
			}
			if err := errors.Join(s.put(ctx, p.OID, file), file.Close()); err != nil {
				return fmt.Errorf("cannot send %s: %w", file.Name(), err)
			}
		}
	}
	return nil
}

func (s *sender) put(ctx context.Context, name string, content io.ReaderAt) error {
	hash := sha256.New()
	size, err := io.Copy(hash, io.NewSectionReader(content, 0, proto.MaxObjectBytes+1))
	if err != nil {
		return err
	}
	address := s.address(route("/api/sources/%s/%s", s.lineage, name), queryOf("sha256", fmt.Sprintf("%x", hash.Sum(nil))))
	return s.stream(ctx, http.MethodPut, address, io.NewSectionReader(content, 0, size), func(*http.Response) error { return nil })
}
